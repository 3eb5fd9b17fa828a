#include "elementwise/arrangements.hpp"

#include <algorithm>
#include <cctype>
#include <random>

#include "core/text.hpp"
#include "plan/elementwise/traits.hpp"

namespace tilewave::test {
namespace {

using enum DType;
using enum Operation;
constexpr std::nullopt_t cast = std::nullopt;

class Drawer {
 public:
  Arrangement arrangement() {
    const Dims shape = draw_shape();
    const DType type = pick({uint8, uint8, int16, float16, float32, float32, int64, complex64, complex128});
    const DType wider = type == uint8 ? int16 : type == float16 ? float32 : type;
    const auto input = [&](DType input_type) { return storage(input_type, shape.size(), false); };
    const auto out = [&](DType out_type) { return storage(out_type, shape.size(), true); };
    const int kind = below(is_complex(type) ? 5 : 6);
    if (kind < 2) return {cast, shape, out(pick({type, uint8, bfloat16, float32, float64})), {input(type)}};
    if (kind < 4) return {subtract, shape, out(wider), {input(type), input(wider)}};
    if (kind < 5) return {where, shape, out(type), {input(boolean), input(type), input(type)}};
    return {less, shape, out(boolean), {input(type), input(type)}};
  }

 private:
  int below(int end) { return static_cast<int>(random_() % end); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

  Dims draw_shape() {
    for (;;) {
      Dims shape;
      double count = 1;
      for (int rank = pick({1, 2, 2, 2, 3, 3, 4, 6}); rank > 0; --rank) {
        shape.push_back(pick({1 + below(5), 1 + below(20), 16 << below(5), 1 + below(300), 1 + below(5000)}));
        count *= static_cast<double>(shape[shape.size() - 1]);
      }
      if (count < 60000) return shape;
    }
  }

  Storage storage(DType type, int rank, bool is_out) {
    std::string axes = std::string("abcdef").substr(0, rank);
    if (below(is_out ? 4 : 2) == 0) std::ranges::shuffle(axes, random_);
    Storage result{type};
    for (const char axis : axes) {
      if (is_out || below(5) > 0)
        result.order += static_cast<char>(below(8) == 0 ? std::toupper(axis) : axis);
    }
    const int unit = below(12) == 0 ? 1 : size_of(type);
    result.offset = below(3) == 0 ? unit * below(16) : 0;
    result.padding = below(4) == 0 ? unit * below(20) : 0;
    result.spread = below(8) == 0 ? 2 + below(4) : 1;
    return result;
  }

  std::mt19937 random_{1};
};

}  // namespace

std::pair<Layout, std::int64_t> Storage::layout(const Dims& shape, Device device) const {
  Layout result{type, shape, shape, device};
  std::ranges::fill(result.byte_strides, 0);
  std::int64_t first = offset;
  std::int64_t stride = size_of(type) * spread;
  for (auto letter = order.rbegin(); letter != order.rend(); ++letter) {
    const int axis = std::tolower(*letter) - 'a';
    const bool backwards = std::isupper(*letter) != 0;
    result.byte_strides[axis] = backwards ? -stride : stride;
    if (backwards) first += (shape[axis] - 1) * stride;
    stride = stride * shape[axis] + (letter == order.rbegin() ? padding : 0);
  }
  return {result, first};
}

std::string Arrangement::name() const {
  std::string result = text(operation ? elementwise::traits_of(*operation).name : "astype", " of ", shape);
  const auto append = [&](const Storage& storage) {
    result += text(" {", storage.type, ", \"", storage.order, "\", ", storage.offset, ", ", storage.padding,
                   ", ", storage.spread, "}");
  };
  append(out);
  std::ranges::for_each(inputs, append);
  return result;
}

elementwise::Problem Arrangement::problem(Device device) const {
  std::vector<Layout> layouts;
  std::vector<DType> types;
  for (const Storage& input : inputs) {
    layouts.push_back(input.layout(shape, device).first);
    types.push_back(input.type);
  }
  const std::vector<elementwise::Operand> operands(layouts.begin(), layouts.end());
  const elementwise::Expression expression =
      operation ? operation_expression(*operation, signature_of(*operation, operands), types)
                : elementwise::cast_expression(types[0], out.type);
  return make_problem(expression, operands, out.layout(shape, device).first);
}

std::vector<Arrangement> chosen_arrangements() {
  // clang-format off
  return {
      {subtract, {5003},       {float32, "a"},     {{float32, "a"}, {float16, "a"}},         "dense, dense"},
      {subtract, {5003},       {uint8, "a", 5},    {{uint8, "a", 2}, {uint8, "A", 3}},       "realigned"},
      {subtract, {70, 96},     {bfloat16, "ab"},   {{bfloat16, "ab"}, {bfloat16, "b"}},      "dense, dense once"},
      {subtract, {70, 1001},   {float16, "ab"},    {{float16, "ab"}, {float16, "b"}},        "dense, dense once"},
      {subtract, {3, 5, 64},   {float16, "abc"},   {{float16, "abc"}, {float16, "b"}},       "dense, constant"},
      {subtract, {3, 20, 49},  {float16, "abc"},   {{float16, "abc"}, {float16, "b"}},       "gathered across two axes"},
      {subtract, {2001, 3},    {float32, "ab", 4}, {{uint8, "ab"}, {float32, "b"}},          "two axes once"},
      {less,     {50, 272},    {boolean, "ab"},    {{float32, "a"}, {float32, "b"}},         "constant, dense once"},
      {subtract, {136, 200},   {float16, "ab"},    {{float16, "ab"}, {float16, "ba"}},       "dense, staged"},
      {subtract, {131, 203},   {int16, "ab"},      {{int16, "Ba", 2}, {uint8, "bA", 1}},     "staged, staged"},
      {subtract, {40, 3, 5, 36}, {float32, "abcd"}, {{float32, "cdba"}, {float32, "dacb"}},  "outer axes first"},
      {cast,     {5003},       {float16, "a", 1},  {{float32, "a"}},                         ""},
      {cast,     {300, 277},   {uint8, "ab"},      {{uint8, "ba"}},                          "8 realigned runs"},
      {cast,     {2, 1504, 3}, {float16, "acb"},   {{uint8, "abc"}},                         "staged"},
      {cast,     {2, 3, 1501}, {uint8, "acb", 1},  {{float32, "abc"}},                       "staged across two axes"},
      {cast,     {1500, 3},    {float32, "ba"},    {{uint8, "aB", 0, 1}},                    "staged"},
      {cast,     {90, 6, 7},   {float64, "acb"},   {{float64, "abc"}},                       "gathered"},
      {cast,     {40, 33},     {complex128, "ab", 3, 5, 2}, {{float64, "ba", 1}},            "runs of 1"},
      {where,    {4, 3, 5, 24}, {int32, "abcd", 0, 4}, {{boolean, "bd"}, {int32, "cabd"}, {int32, ""}}, "constant once"},
  };
  // clang-format on
}

std::vector<Arrangement> random_arrangements(int count) {
  Drawer drawer;
  std::vector<Arrangement> arrangements(count);
  std::ranges::generate(arrangements, [&] { return drawer.arrangement(); });
  return arrangements;
}

}  // namespace tilewave::test
