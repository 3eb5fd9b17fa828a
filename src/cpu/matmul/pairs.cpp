// Products of bfloat16 factors with AVX-512's instruction that multiplies and adds two along the depth at
// once.
#include "cpu/matmul/sliced_product.hpp"

#ifdef __x86_64__

#include <immintrin.h>

#include <array>
#include <utility>

#include "cpu/matmul/products.hpp"
#include "plan/matmul/cpu_plan.hpp"

namespace tilewave::cpu::matmul {
namespace {

using matmul_plan::pair_rows;

constexpr int pairs_in_square = square_side / 2;

/// No sum of factors that can be sliced is subnormal, so the instruction rounds as a cast does.
template <int Rows, int Vectors>
[[gnu::target("avx512bf16,avx512bw"), gnu::always_inline]] inline void store(
    const SlicedProduct& product, const __m512 (&sums)[Rows][Vectors], std::int64_t at,
    std::int64_t columns) {
  const std::uint64_t inside = (std::uint64_t{1} << columns) - 1;
  const std::int64_t pitch = product.c_row;
  if (std::uint16_t* rounded = product.rounded) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i, at += pitch) {
      const __m512bh row = _mm512_cvtne2ps_pbh(sums[i][Vectors - 1], sums[i][0]);
      _mm512_mask_storeu_epi16(rounded + at, inside, reinterpret_cast<__m512i>(row));
    }
    return;
  }
  const bool adds = product.adds;
  float* c = product.c + at;
#pragma GCC unroll 16
  for (int i = 0; i < Rows; ++i, c += pitch) {
#pragma GCC unroll 2
    for (int j = 0; j < Vectors; ++j) {
      const auto mask = static_cast<__mmask16>(inside >> 16 * j);
      float* run = c + std::ptrdiff_t{16} * j;
      _mm512_mask_storeu_ps(run, mask, adds ? sums[i][j] + _mm512_maskz_loadu_ps(mask, run) : sums[i][j]);
    }
  }
}

/// The rows from `row` on, which lie in one square of a, against all of b. They stay in the L1 cache
/// meanwhile.
template <int Rows, int Vectors>
[[gnu::target("avx512bf16,avx512bw")]] void multiply_rows(const SlicedProduct& product, std::int64_t row,
                                                          std::int64_t column, std::int64_t end) {
  const std::int64_t pairs = ceil_div<std::int64_t>(product.depth, 2);
  const Slice* first_a = product.a + row / square_side * ceil_div(product.depth, square_side);
  for (; column < end; column += square_side) {
    const Slice* a = first_a;
    const Slice* b = product.b + column / square_side * ceil_div(product.b_depth, square_side);
    __m512 sums[Rows][Vectors];
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = _mm512_setzero_ps();
    for (std::int64_t left = pairs; left > 0; left -= pairs_in_square, ++a, ++b) {
      const std::int64_t count = std::min<std::int64_t>(left, pairs_in_square);
      if (product.lookahead->is_busy()) product.lookahead->advance(count * 2 * Rows * Vectors * 16);
      const Pair* lefts = reinterpret_cast<const Pair*>(a) + row % square_side * pairs_in_square;
      std::int64_t pair = 0;
      do {
        __m512bh right[Vectors];
#pragma GCC unroll 2
        for (int j = 0; j < Vectors; ++j)
          right[j] = reinterpret_cast<__m512bh>(_mm512_load_si512(b->tiles[j][pair]));
#pragma GCC unroll 16
        for (int i = 0; i < Rows; ++i) {
          const auto both = reinterpret_cast<__m512bh>(
              _mm512_set1_epi32(static_cast<int>(lefts[i * pairs_in_square + pair])));
#pragma GCC unroll 2
          for (int j = 0; j < Vectors; ++j) sums[i][j] = _mm512_dpbf16_ps(sums[i][j], both, right[j]);
        }
      } while (++pair < count);
    }

    store(product, sums, row * product.c_row + column, std::min(square_side, end - column));
  }
}

template <int Vectors, int... Row>
constexpr auto kernels_of(std::integer_sequence<int, Row...> /*rows*/) {
  return std::array{multiply_rows<Row + 1, Vectors>...};
}

void multiply_pairs(const SlicedProduct& product) {
  static constexpr auto wide = kernels_of<2>(std::make_integer_sequence<int, pair_rows>());
  static constexpr auto narrow = kernels_of<1>(std::make_integer_sequence<int, pair_rows>());
  const std::int64_t wide_columns =
      std::min(product.columns, (product.columns + 15) / square_side * square_side);
  for (std::int64_t row = 0; row < product.rows;) {
    cut_rows(std::min(product.rows - row, square_side), pair_rows,
             [&](std::int64_t /*first*/, std::int64_t height, std::int64_t count) {
               for (; count > 0; --count, row += height) {
                 if (wide_columns > 0) wide[height - 1](product, row, 0, wide_columns);
                 if (wide_columns < product.columns)
                   narrow[height - 1](product, row, wide_columns, product.columns);
               }
             });
  }
}

}  // namespace

SlicedKernel find_pairs_kernel() { return __builtin_cpu_supports("avx512bf16") ? multiply_pairs : nullptr; }

}  // namespace tilewave::cpu::matmul

#else

tilewave::cpu::matmul::SlicedKernel tilewave::cpu::matmul::find_pairs_kernel() { return nullptr; }

#endif
