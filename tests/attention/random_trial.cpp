#include <algorithm>
#include <cmath>
#include <numeric>

#include "attention/trial.hpp"
#include "math/integers.hpp"

namespace tilewave::test {
namespace {

template <class T>
T one_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

std::int64_t up_to(std::mt19937& random, std::int64_t most) { return random() % (most + 1); }

/// Most are next to a multiple of some tile's side.
std::int64_t random_length(std::mt19937& random) {
  if (random() % 4 == 0) return 1 + up_to(random, 8);
  const std::int64_t side = one_of(random, {8, 16, 48, 64, 80, 128, 176, 192});
  return random() % 4 == 0 ? 1 + up_to(random, 400) : side * (1 + up_to(random, 2)) + up_to(random, 2) - 1;
}

Values noise(const Dims& shape, DType type, std::mt19937& random) {
  Values values{shape, std::vector<double>(Layout::contiguous(type, shape).element_count())};
  std::normal_distribution<double> normal;
  for (double& value : values.data) value = rounded(normal(random), type);
  return values;
}

Values random_mask(const AttentionTrial& trial, DType type, std::mt19937& random) {
  Dims shape{trial.batch, trial.heads, trial.queries, trial.keys};
  for (int axis = 0; axis < 4; ++axis) {
    if ((trial.mask_broadcasts >> axis & 1) != 0) shape[axis] = 1;
  }
  const bool is_boolean = type == DType::boolean;
  Values mask = noise(shape, is_boolean ? DType::float32 : type, random);
  const std::int64_t height = one_of(random, {50, 128, 400});
  const std::int64_t width = one_of(random, {30, 128, 200});
  std::vector<unsigned> kinds(31);
  for (unsigned& kind : kinds) kind = trial.pattern == Pattern::blocks ? random() % 5 : 0;
  for (std::int64_t index = 0; index < std::ssize(mask.data); ++index) {
    const std::int64_t row = index / shape[3];
    const std::int64_t block = row / shape[2] * 11 + row % shape[2] / height * 5 + index % shape[3] / width;
    const unsigned kind = kinds[block % kinds.size()];
    const bool is_hidden = kind == 0 ? random() % 3 == 0 : kind % 2 == 0;
    double& entry = mask.data[index];
    entry = is_boolean ? !is_hidden : is_hidden ? -HUGE_VAL : kind == 0 ? entry : 0;
  }
  return mask;
}

Values random_lengths(std::int64_t count, std::int64_t most, std::mt19937& random) {
  Values lengths{{count}};
  for (std::int64_t i = 0; i < count; ++i)
    lengths.data.push_back(i == 0 ? most : random() % 8 == 0 ? 0 : up_to(random, most));
  return lengths;
}

/// Returns the number of tokens. A few at each end belong to no sequence.
std::int64_t set_offsets(Values& offsets, std::int64_t count, std::int64_t most, std::mt19937& random) {
  offsets = {{count + 1}, {1.0 * up_to(random, 1)}};
  for (const double length : random_lengths(count, most, random).data)
    offsets.data.push_back(offsets.data.back() + length);
  return static_cast<std::int64_t>(offsets.data.back()) + up_to(random, 2);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const AttentionTrial& trial) {
  const auto optional = [&](const char* name, const auto& value) {
    if (value) out << ", " << name << ' ' << *value;
  };
  out << trial.type << " form " << static_cast<int>(trial.form) << ", batch " << trial.batch << ", heads "
      << trial.heads << '/' << trial.kv_heads << ", " << trial.queries << " by " << trial.keys << ", dims "
      << trial.key_dim << '/' << trial.value_dim << ", causal " << static_cast<int>(trial.options.causal);
  optional("left", trial.options.window_left);
  optional("right", trial.options.window_right);
  optional("scale", trial.options.scale);
  optional("softcap", trial.options.softcap);
  optional("sinks", trial.sinks_type);
  optional("mask", trial.mask_type);
  if (trial.mask_type)
    out << " pattern " << static_cast<int>(trial.pattern) << " broadcast " << trial.mask_broadcasts;
  if (trial.form == Form::paged) out << ", pages of " << trial.page_size;
  out << (trial.has_lengths ? ", lengths" : "") << ", " << trial.index_type << ", arrangements ";
  for (const Arrangement each : {trial.q, trial.k, trial.v, trial.mask, trial.out})
    out << static_cast<int>(each);
  return out << ", seed " << trial.seed;
}

AttentionTrial random_signature(std::mt19937& random) {
  AttentionTrial trial{
      .type = one_of(random, {DType::float16, DType::bfloat16, DType::float32}),
      .form = one_of(random, {Form::dense, Form::dense, Form::dense, Form::packed, Form::paged})};
  const auto dim = [&] {
    return one_of(random, {1, 3, 8, 17, 32, 40, 64, 64, 72, 80, 96, 128, 128, 192, 256, 512});
  };
  trial.key_dim = dim();
  trial.value_dim = random() % 4 == 0 ? dim() : trial.key_dim;
  if (trial.form == Form::dense && random() % 2 == 0)
    trial.mask_type = one_of(random, {DType::boolean, DType::boolean, DType::float32, trial.type});
  if (random() % 4 == 0) trial.options.softcap = one_of(random, {0.5, 3.0, 50.0});
  return trial;
}

AttentionTrial varied(AttentionTrial trial, std::mt19937& random, double work) {
  do {
    trial.batch = 1 + up_to(random, 3);
    trial.kv_heads = 1 + up_to(random, 2);
    trial.heads = trial.kv_heads * one_of(random, {1, 1, 1, 2, 3, 4, 8});
    trial.queries = random() % 5 == 0 ? 1 : random_length(random);
    trial.keys =
        one_of(random, {trial.queries, random_length(random), random_length(random), up_to(random, 3000)});
  } while (1.0 * trial.batch * trial.heads * trial.queries * trial.keys *
               (trial.key_dim + trial.value_dim + 30) >
           work);

  trial.options = {
      .causal = one_of(random, {Causal::none, Causal::none, Causal::bottom_right, Causal::top_left}),
      .softcap = trial.options.softcap};
  if (random() % 3 == 0) trial.options.window_left = random_length(random) - 1;
  if (random() % 4 == 0) trial.options.window_right = random_length(random) - 1;
  if (random() % 4 == 0) trial.options.scale = one_of(random, {0.0, -0.2, 0.05, 0.3});
  trial.pattern = one_of(random, {Pattern::noise, Pattern::blocks});
  trial.mask_broadcasts = one_of(random, {0U, 2U, 3U, 6U, static_cast<unsigned>(random() % 16)});
  trial.sinks_type = one_of<std::optional<DType>>(random, {{}, {}, {}, {}, DType::float32, trial.type});
  trial.has_lengths = random() % 3 == 0;
  trial.has_lse = random() % 2 == 0;
  trial.index_type = one_of(random, {DType::int32, DType::int64});
  trial.page_size = one_of(random, {1, 7, 16, 16, 24, 64, 256});
  const int arrangements = one_of(random, {1, 3, 6});
  for (Arrangement* each : {&trial.q, &trial.k, &trial.v, &trial.mask, &trial.out})
    *each = static_cast<Arrangement>(random() % arrangements);
  trial.seed = random();
  return trial;
}

AttentionValues values_of(const AttentionTrial& trial) {
  std::mt19937 random(trial.seed);
  AttentionValues values{.is_mask_boolean = trial.mask_type == DType::boolean, .options = trial.options};
  Dims queries{trial.batch, trial.heads, trial.queries};
  Dims keys{trial.batch, trial.kv_heads, trial.keys};
  if (trial.form == Form::packed) {
    queries = {set_offsets(values.q_offsets, trial.batch, trial.queries, random), trial.heads};
    keys = {set_offsets(values.kv_offsets, trial.batch, trial.keys, random), trial.kv_heads};
  } else if (trial.form == Form::paged) {
    const std::int64_t pages = ceil_div(trial.keys, trial.page_size);
    keys = {trial.batch * pages + 1, trial.kv_heads, trial.page_size};
    values.page_table = {{trial.batch, pages}, std::vector<double>(trial.batch * pages)};
    std::iota(values.page_table.data.begin(), values.page_table.data.end(), 1);
    std::ranges::shuffle(values.page_table.data, random);
  }
  if (trial.form == Form::paged || (trial.form == Form::dense && trial.has_lengths))
    values.kv_lengths = random_lengths(trial.batch, trial.keys, random);

  const auto rows_of = [&](Dims shape, std::int64_t dim) {
    shape.push_back(dim);
    return noise(shape, trial.type, random);
  };
  values.q = rows_of(queries, trial.key_dim);
  values.k = rows_of(keys, trial.key_dim);
  values.v = rows_of(keys, trial.value_dim);
  if (trial.mask_type) values.mask = random_mask(trial, *trial.mask_type, random);
  if (trial.sinks_type) values.sinks = noise({trial.heads}, *trial.sinks_type, random);
  return values;
}

}  // namespace tilewave::test
