#include "cpu/transfer.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "elementwise/samples.hpp"
#include "elementwise/targets.hpp"

namespace tilewave::test {
namespace {

TEST(Transfer, CastsEveryPairOfTypesExactly) {
  for (const DType from : all_types()) {
    const Elements x = cast_inputs(from);
    for (const DType to : all_types()) {
      const Elements expected = x.cast_to(to);
      on_every_target([&] {
        Elements actual(to, x.size());
        cpu::Transfer(from, to).read(x.data(), size_of(from), actual.data(), x.size());
        EXPECT_TRUE(same(actual, expected, {x}));
      });
    }
  }
}

void check_stride(DType from, DType to, std::int64_t stride, std::int64_t count) {
  const Elements x = random_values(from, count, 1);
  std::vector<std::byte> memory(std::abs(stride) * (count - 1) + size_of(from));
  std::byte* first = memory.data() + (stride < 0 ? memory.size() - size_of(from) : 0);
  for (std::int64_t i = 0; i < count; ++i)
    std::copy_n(x.data() + i * size_of(from), size_of(from), first + i * stride);
  Elements held(from);
  for (std::int64_t i = 0; i < count; ++i) held.push_copy(x, stride == 0 ? count - 1 : i);
  Elements expected = held.cast_to(to);
  expected.push_rounded(0);  // The element after the last must stay as it is.

  on_every_target([&] {
    Elements actual(to, count + 1);
    cpu::Transfer(from, to).read(first, stride, actual.data(), count);
    EXPECT_TRUE(same(actual, expected)) << "stride " << stride << ", count " << count;
  });
}

TEST(Transfer, ReadsAnyStrideAndCount) {
  for (const DType from : {DType::uint8, DType::int16, DType::float32, DType::float64, DType::complex128}) {
    const int size = size_of(from);
    for (const int stride : {size, -size, 0, 2 * size, 3 * size, 4 * size, 7 * size, size + 1}) {
      for (const int count : {1, 7, 33, 63, 64, 65, 256, 300, 777}) {
        check_stride(from, from, stride, count);
        check_stride(from, DType::complex64, stride, count);
      }
    }
  }
}

}  // namespace
}  // namespace tilewave::test
