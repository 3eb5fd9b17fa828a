// A program that never repeats a shape must not grow.
#include <malloc.h>

#include "cuda/small_kernels.hpp"
#include "faults/jobs.hpp"
#include "support/sanitizers.hpp"
#include "tilewave/tilewave.hpp"

namespace tilewave::test {
namespace {

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

class ManyShapes : public DeviceTest {
 protected:
  /// `call(x, out)` gets float32 matrices of zeros, and no two calls get the same pair of layouts.
  template <class Call>
  static void expect_flat_memory(const Call& call) {
    SKIP_WITH_SANITIZER_HEAP("the heap cannot be measured");
    constexpr int enough_to_fill_caches = 5000;
    // An emulated launch takes as long as fifty real ones.
    const int count = !device().is_cpu() && is_emulated() ? 7000 : 100'000;
    const DeviceArray<float> x(std::vector<float>(1 << 21), device());
    const DeviceArray<float> out(1 << 12, device());
    const std::int64_t at_start = heap_bytes();
    std::int64_t when_full = 0;
    for (int shape = 0; shape < count; ++shape) {
      if (shape == enough_to_fill_caches) when_full = heap_bytes();
      // A GPU compiles a kernel for each length of a transform.
      const Dims extents{2 + shape % 2, device().is_cpu() ? 2 + shape / 2 % 40 : 16};
      call(strided_view(x.data(), extents, {256 + 4 * shape, 1}, device()),
           view(out.data(), extents, device()));
    }
    synchronize(device());
    EXPECT_LT(heap_bytes() - when_full, 256 << 10);
    EXPECT_LT(when_full - at_start, 256 << 20);
    EXPECT_TRUE(all_work(staged(small_jobs(), device())));
  }
};

TEST_P(ManyShapes, OfTransforms) {
  expect_flat_memory([](const View& x, const View& out) { fft::dct(x, out); });
}

TEST_P(ManyShapes, OfElementwiseOperations) {
  expect_flat_memory([](const View& x, const View& out) { add(x, 1, out); });
}

TEST_P(ManyShapes, OfProducts) {
  expect_flat_memory([](const View& x, const View& out) {
    const std::int64_t rows = x.shape[0];
    matmul(view(static_cast<const float*>(x.data), {rows, rows}, x.device), x, out);
  });
}

TEST_P(ManyShapes, OfAttention) {
  expect_flat_memory([](const View& x, const View& out) { attention(x, x, x, out); });
}

TEST_P(ManyShapes, OfGraphs) {
  expect_flat_memory([](const View& x, const View& out) {
    const Value value = Graph().input(x);
    FusedPlan({value * value + 1})({x.data}, {out.data});
  });
}

TEST_ON_EACH_DEVICE(ManyShapes);

TEST(ManyGpuKernels, AreUnloaded) {
  SKIP_WITHOUT_GPU();
  cuda::KernelSource source = small_kernel("");
  const std::weak_ptr<const cuda::Kernel> first = cuda::Kernel::load(source, 0);
  EXPECT_FALSE(first.expired());
  // These are different kernels that need only one compilation.
  for (source.shared_bytes_per_multiprocessor = 1; source.shared_bytes_per_multiprocessor <= 2048;
       ++source.shared_bytes_per_multiprocessor) {
    cuda::Kernel::load(source, 0);
  }
  EXPECT_TRUE(first.expired());
}

}  // namespace
}  // namespace tilewave::test
