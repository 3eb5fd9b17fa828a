// The kernels of batches that fill a GPU, run on a few rows so that the reference is quick.
#include "core/parallel.hpp"
#include "cuda/launch/fft/program.hpp"
#include "cuda/runtime/device.hpp"
#include "fft/check.hpp"
#include "math/integers.hpp"
#include "support/fft_schedules.hpp"

namespace tilewave::test {
namespace {

using fft::Kind;
using GpuFftFullBatch = GpuTest;

struct Rows {
  Kind kind;
  std::int64_t n;
  std::int64_t columns = 1;
  DType precision = DType::float32;
};

void expect_correct_in_full_batch(const Rows& rows) {
  const GpuDescription& gpu = cuda::describe_device(0);
  const Dims samples{2 + 600 / rows.n, rows.n, rows.columns};
  FftJob job = schedule_of(rows.kind, rows.n, gpu, rows.precision, rows.columns).jobs[0];
  const Sweep sweep = sweeps_over(rows.kind, samples, {1}, rows.precision)[0];
  job.problem = sweep.problem;
  const cuda::FftProgram program(schedule_fft(job, gpu), 0);
  SCOPED_TRACE(program.schedule().describe());

  TestArray x(sweep.source.dtype, sweep.source.shape, Device::cuda());
  x.randomise(rows.n);
  const TestArray out(sweep.target.dtype, sweep.target.shape, Device::cuda());
  program.run(static_cast<const std::byte*>(x.view().data), static_cast<std::byte*>(out.view().data), {});
  EXPECT_LT(relative_error(out.values(), expected_values(rows.kind, sweep.source.shape, x.values(),
                                                         {.n = rows.n, .axis = 1})),
            tolerance_of(rows.precision));
}

void expect_all_correct(const std::vector<Rows>& cases) {
  parallel_for(std::ssize(cases), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) expect_correct_in_full_batch(cases[i]);
  });
}

TEST_F(GpuFftFullBatch, IsRightInEachKindOfKernel) {
  expect_all_correct({{Kind::fft, 15625},
                      {Kind::rfft, 48000},
                      {Kind::irfft, 16384},
                      {Kind::rfft, 2 * 10007},
                      {Kind::rfft, 131072},
                      {Kind::ifft, 1080, 21},
                      {Kind::idct, 4096}});
}

TEST_F(GpuFftFullBatch, IsRightAtRandomLengths) {
  if (is_emulated()) GTEST_SKIP() << "too many kernels for the emulator";
  std::mt19937 random(1);
  std::vector<Rows> cases;
  for (int i = 0; i < 48; ++i) {
    auto n = static_cast<std::int64_t>(std::exp2(std::uniform_real_distribution(1.0, 17.0)(random)));
    while (i % 3 != 0 && largest_prime_factor(n) > 13) ++n;
    cases.push_back({all_kinds[i % 4], n, i % 7 == 0 ? 5 : 1, i % 5 == 0 ? DType::float64 : DType::float32});
  }
  expect_all_correct(cases);
}

}  // namespace
}  // namespace tilewave::test
