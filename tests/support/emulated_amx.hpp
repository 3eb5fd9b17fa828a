// AMX's tile registers in plain C++, after Intel's description of the instructions.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/matmul/amx_loop.hpp"

namespace tilewave::test {

class EmulatedAmx {
 public:
  static void run(const cpu::matmul::SlicedProduct& product) {
    EmulatedAmx unit;
    cpu::matmul::multiply_slices(unit, product);
  }

  template <int Tile>
  void zero() {
    std::memset(tiles_[Tile], 0, sizeof tiles_[Tile]);
  }

  template <int Tile>
  void load(const void* rows) {
    std::memcpy(tiles_[Tile], rows, sizeof tiles_[Tile]);
  }

  template <int Sums, int A, int B>
  void multiply() {
    for (int row = 0; row < 16; ++row) {
      float even[16] = {};
      float odd[16] = {};
      for (int pair = 0; pair < 16; ++pair) {
        const std::uint32_t left = tiles_[A][row][pair];
        for (int column = 0; column < 16; ++column) {
          const std::uint32_t right = tiles_[B][pair][column];
          even[column] += flushed(left << 16) * flushed(right << 16);
          odd[column] += flushed(left & 0xFFFF0000) * flushed(right & 0xFFFF0000);
        }
      }
      for (int column = 0; column < 16; ++column) {
        std::uint32_t& sum = tiles_[Sums][row][column];
        const float added = std::bit_cast<float>(sum) + (even[column] + odd[column]);
        sum = std::bit_cast<std::uint32_t>(flushed(std::bit_cast<std::uint32_t>(added)));
      }
    }
  }

  template <int Tile>
  void store(float* rows, std::int64_t pitch) const {
    for (int row = 0; row < 16; ++row) std::memcpy(rows + row * pitch, tiles_[Tile][row], 64);
  }

  static void put(float* c, std::int64_t pitch, const float* sums, std::int64_t width, std::int64_t height,
                  bool adds) {
    for (; height > 0; --height, c += pitch, sums += cpu::matmul::square_side) {
      for (int at = 0; at < width; ++at) c[at] = adds ? c[at] + sums[at] : sums[at];
    }
  }

 private:
  static float flushed(std::uint32_t bits) {
    return std::bit_cast<float>((bits & 0x7F800000) == 0 ? 0 : bits);
  }

  std::uint32_t tiles_[8][16][16] = {};
};

inline cpu::matmul::SlicedKernel amx_or_emulation() {
  const cpu::matmul::SlicedKernel real = cpu::matmul::find_amx_kernel();
  return real != nullptr ? real : EmulatedAmx::run;
}

}  // namespace tilewave::test
