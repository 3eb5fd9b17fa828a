#include "cpu/matmul/sliced_product.hpp"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/lasting.hpp"
#include "cpu/matmul/amx_loop.hpp"

namespace tilewave::cpu::matmul {
namespace {

/// The instructions are spelled out, because GCC's intrinsics do not tell it that they touch memory.
class Amx {
 public:
  Amx() {
    // Palette 1, with eight tiles of 16 rows of 64 bytes.
    alignas(64) static constexpr struct {
      std::uint8_t palette[16] = {1};
      std::uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } shapes;
    asm volatile("ldtilecfg %0" : : "m"(shapes));
  }
  Amx(const Amx&) = delete;
  Amx& operator=(const Amx&) = delete;
  /// Spares the operating system 8 KiB at every switch of threads.
  ~Amx() { asm volatile("tilerelease"); }

  template <int Tile>
  static void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(Tile));
  }

  /// A tile of b is hinted to be read once, so that a stays in the L1 cache.
  template <int Tile>
  static void load(const void* rows) {
    constexpr std::int64_t stride = 64;
    if constexpr (Tile < 6) {
      asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(rows), "r"(stride), "i"(Tile) : "memory");
    } else {
      asm volatile("tileloaddt1 (%0,%1), %%tmm%c2" : : "r"(rows), "r"(stride), "i"(Tile) : "memory");
    }
  }

  template <int Sums, int A, int B>
  static void multiply() {
    asm volatile("tdpbf16ps %%tmm%c0, %%tmm%c1, %%tmm%c2" : : "i"(B), "i"(A), "i"(Sums));
  }

  template <int Tile>
  static void store(float* rows, std::int64_t pitch) {  // NOLINT(readability-non-const-parameter)
    asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(rows), "r"(pitch * 4), "i"(Tile) : "memory");
  }

  /// Copies or adds a corner of a square.
  [[gnu::target("avx512f")]] static void put(float* c, std::int64_t pitch, const float* sums,
                                             std::int64_t width, std::int64_t height, bool adds) {
    const std::uint64_t inside = (std::uint64_t{1} << width) - 1;
    for (; height > 0; --height, c += pitch, sums += square_side) {
      for (int at = 0; at < square_side && at < width; at += 16) {
        const auto mask = static_cast<__mmask16>(inside >> at);
        const __m512 sum = _mm512_load_ps(sums + at);
        _mm512_mask_storeu_ps(c + at, mask,
                              adds ? _mm512_add_ps(sum, _mm512_maskz_loadu_ps(mask, c + at)) : sum);
      }
    }
  }
};

void multiply_on_amx(const SlicedProduct& product) {
  Amx unit;
  multiply_slices(unit, product);
}

bool may_use_amx() {
  constexpr unsigned bf16_and_tiles = 1U << 22 | 1U << 24;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0 || (edx & bf16_and_tiles) != bf16_and_tiles)
    return false;
  // Linux keeps the tiles' state only for processes that ask.
  constexpr int request_permission = 0x1023;
  constexpr int tile_data = 18;
  return __builtin_cpu_supports("avx512f") && syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}

}  // namespace

SlicedKernel find_amx_kernel() {
  return lasting([] { return may_use_amx(); }) ? multiply_on_amx : nullptr;
}

}  // namespace tilewave::cpu::matmul

#else

tilewave::cpu::matmul::SlicedKernel tilewave::cpu::matmul::find_amx_kernel() { return nullptr; }

#endif
