#include "faults/jobs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "core/text.hpp"
#include "tilewave/tilewave.hpp"

namespace tilewave::test {
namespace {

using std::numbers::pi;

std::vector<float> noise(int count) {
  std::minstd_rand random(count + 1);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

/// Where each row of a transform's input has its only 1.
std::int64_t impulse_of(int row, int length) { return (length / 3 + 7 * row) % length; }

double dot(const float* a, const float* b, int count, int b_stride = 1) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += double{a[i]} * b[i * b_stride];
  return sum;
}

}  // namespace

Job fft_job(int rows, int length) {
  Job job{text("fft of ", rows, " x ", length), {std::vector<float>(2 * rows * length)}};
  for (int row = 0; row < rows; ++row) {
    job.inputs[0][2 * (row * length + impulse_of(row, length))] = 1;
    for (int bin = 0; bin < length; ++bin) {
      const double angle = -2 * pi * static_cast<double>(bin * impulse_of(row, length) % length) / length;
      job.expected.insert(job.expected.end(), {std::cos(angle), std::sin(angle)});
    }
  }
  job.call = [shape = Dims{rows, length}](const Places& at, const Context& context) {
    fft::fft(at.input(0, shape, DType::complex64), at.output(shape, DType::complex64), {}, context);
  };
  return job;
}

Job dct_job(int rows, int length) {
  Job job{text("dct of ", rows, " x ", length), {std::vector<float>(rows * length)}};
  for (int row = 0; row < rows; ++row) {
    const std::int64_t impulse = impulse_of(row, length);
    job.inputs[0][row * length + impulse] = 1;
    for (int bin = 0; bin < length; ++bin)
      job.expected.push_back(2 * std::cos(pi * bin * (static_cast<double>(impulse) + 0.5) / length));
  }
  job.call = [shape = Dims{rows, length}](const Places& at, const Context& context) {
    fft::dct(at.input(0, shape), at.output(shape), {}, context);
  };
  return job;
}

Job add_job(int rows, int columns) {
  Job job{text("add of ", rows, " x ", columns), {noise(rows * columns), noise(columns)}};
  for (int i = 0; i < rows * columns; ++i)
    job.expected.push_back(job.inputs[0][i] + job.inputs[1][i % columns]);
  job.call = [=](const Places& at, const Context& context) {
    add(at.input(0, {rows, columns}), at.input(1, {columns}), at.output({rows, columns}), context);
  };
  return job;
}

Job reverse_job(int count) {
  Job job{text("reversal of ", count), {noise(count)}};
  job.expected.assign(job.inputs[0].rbegin(), job.inputs[0].rend());
  job.call = [=](const Places& at, const Context& context) {
    copy_bytes(at.out, at.device, at.inputs[0], at.device, count * sizeof(float), context.stream);
    astype(strided_view(at.out + count - 1, {count}, {-1}, at.device), at.output({count}), context);
  };
  return job;
}

Job matmul_job(int rows, int columns, int depth) {
  Job job{text("matmul of ", rows, " x ", columns, " x ", depth),
          {noise(rows * depth), noise(depth * columns)}};
  for (int i = 0; i < rows * columns; ++i)
    job.expected.push_back(
        dot(&job.inputs[0][i / columns * depth], &job.inputs[1][i % columns], depth, columns));
  job.call = [=](const Places& at, const Context& context) {
    matmul(at.input(0, {rows, depth}), at.input(1, {depth, columns}), at.output({rows, columns}), {},
           context);
  };
  return job;
}

Job attention_job(int heads, int queries, int keys, int dimension) {
  const Dims of_queries{heads, queries, dimension};
  const Dims of_keys{1, keys, dimension};
  Job job{text("attention of ", of_queries, " over ", of_keys),
          {noise(heads * queries * dimension), noise(keys * dimension), noise(keys * dimension + 1)}};
  std::vector<float> weights(keys);
  for (int query = 0; query < heads * queries; ++query) {
    double total = 0;
    for (int key = 0; key < keys; ++key) {
      const double score = dot(&job.inputs[0][query * dimension], &job.inputs[1][key * dimension], dimension);
      total += weights[key] = static_cast<float>(std::exp(score / std::sqrt(dimension)));
    }
    for (int i = 0; i < dimension; ++i)
      job.expected.push_back(dot(weights.data(), &job.inputs[2][i], keys, dimension) / total);
  }
  job.call = [=](const Places& at, const Context& context) {
    attention(at.input(0, of_queries), at.input(1, of_keys), at.input(2, of_keys), at.output(of_queries), {},
              context);
  };
  return job;
}

Job convolution_job(int rows, int length, int taps) {
  const int kept = length - taps + 1;
  Job job{text("convolution of ", rows, " x ", length, " with ", taps), {noise(rows * length), noise(taps)}};
  for (int i = 0; i < rows * kept; ++i)
    job.expected.push_back(
        dot(&job.inputs[0][i / kept * length + i % kept], &job.inputs[1].back(), taps, -1));
  job.call = [=](const Places& at, const Context& context) {
    signal::fftconvolve(at.input(0, {rows, length}), at.input(1, {1, taps}), at.output({rows, kept}),
                        {signal::Mode::valid}, context);
  };
  return job;
}

Job resynthesis_job(int rows, int length) {
  Job job{text("resynthesis of ", rows, " x ", length), {noise(rows * length), noise(16)}};
  job.expected.assign(job.inputs[0].begin(), job.inputs[0].end());
  job.call = [=](const Places& at, const Context& context) {
    Graph graph;
    const Value x = graph.input(at.input(0, {rows, length}));
    const Value window = graph.input(at.input(1, {16})) + 2;
    const Value signal =
        signal::istft(signal::stft(x, window, {16}), window, {.n_fft = 16, .length = length});
    FusedPlan({signal}, {at.output({rows, length})})({at.inputs[0], at.inputs[1]}, {at.out}, context);
  };
  return job;
}

std::vector<Job> small_jobs(int batch) {
  return {fft_job(batch, 83),
          dct_job(batch, 34),
          add_job(batch, 37),
          reverse_job(64 * batch),
          matmul_job(batch + 30, 19, 23),
          attention_job(batch, 20, 50, 32),
          attention_job(batch, 1, 600, 32),
          convolution_job(batch, 50, 9),
          resynthesis_job(batch, 40)};
}

std::vector<Job> large_jobs() {
  return {fft_job(40, 1000),
          fft_job(1, 1 << 16),
          fft_job(1, 40009),
          dct_job(100, 640),
          add_job(500, 601),
          reverse_job(300'000),
          matmul_job(150, 170, 130),
          attention_job(4, 100, 200, 32),
          attention_job(2, 1, 20'000, 32),
          convolution_job(4, 30'000, 20),
          resynthesis_job(4, 20'000)};
}

StagedJob::StagedJob(Job job, Device device)
    : job_(std::move(job)), out_(job_.expected.size(), device), places_{{}, out_.data(), device} {
  for (const std::vector<float>& values : job_.inputs)
    places_.inputs.push_back(inputs_.emplace_back(values, device).data());
  spoil_result();
}

void StagedJob::spoil_result() const {
  const std::vector<float> nans(out_.size(), std::numeric_limits<float>::quiet_NaN());
  copy_bytes(out_.data(), out_.device(), nans.data(), Device::cpu(), nans.size() * sizeof(float));
}

testing::AssertionResult StagedJob::has_right_result(void* stream) const {
  synchronize(out_.device(), stream);
  const std::vector<float> result = out_.to_vector();
  spoil_result();
  const auto is_near = [](float actual, double expected) { return std::abs(actual - expected) < 1e-4; };
  const auto [actual, expected] = std::ranges::mismatch(result, job_.expected, is_near);
  if (actual == result.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << job_.name << " gave " << *actual << " for " << *expected << " at "
                                     << actual - result.begin();
}

std::vector<StagedJob> staged(std::vector<Job> jobs, Device device) {
  std::vector<StagedJob> all;
  all.reserve(jobs.size());
  for (Job& job : jobs) all.emplace_back(std::move(job), device);
  return all;
}

testing::AssertionResult all_work(const std::vector<StagedJob>& jobs) {
  for (const StagedJob& job : jobs) {
    if (testing::AssertionResult result = job.works(); !result) return result;
  }
  return testing::AssertionSuccess();
}

}  // namespace tilewave::test
