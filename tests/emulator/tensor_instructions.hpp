// What tilewave/tile/ptx/{approximate,convert,warp,warpgroup}.hpp ask of a GPU. It is part of the prelude.
#pragma once

namespace emulator {

/// Calls `use(of)`, where `of(lane)` is that lane's `value`.
template <class T, class Use>
void with_all_lanes(const T& value, const Use& use) {
  const unsigned long long* addresses =
      emulated_machine.exchange_in_warp(~0U, reinterpret_cast<size_t>(&value));
  use([&](int source) -> const T& { return *reinterpret_cast<const T*>(addresses[source]); });
  __syncwarp();  // Each value must outlast its last reader.
}

template <bool Brain>
float widen(unsigned bits) {
  if (Brain) return __uint_as_float(bits << 16);
  const unsigned shifted = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
  return (bits & 0x7C00) == 0x7C00 ? __uint_as_float(shifted | 0x7F800000)
                                   : __uint_as_float(shifted) * 0x1p112F;
}

template <bool Brain>
unsigned narrow(float value) {
  const unsigned bits = __float_as_uint(value);
  const unsigned magnitude = bits & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return 0x7FFF;
  if (Brain) return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  const unsigned normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const unsigned subnormal = __float_as_uint(__uint_as_float(magnitude) + 0.5F) - __float_as_uint(0.5F);
  return (bits >> 16 & 0x8000) | (magnitude < 113 << 23 ? subnormal : min(normal, 0x7C00U));
}

/// This lane's two rows of a left operand, or its two columns of a right one.
struct Lines {
  float values[2][16];
};

/// Adds to a lane's 2x2 sums. Like a tensor core, it rounds once and toward zero.
inline void add_products(float* sums, const Lines& rows, const Lines& columns, bool adds = true) {
  for (int i = 0; i < 4; ++i) {
    double sum = adds ? sums[i] : 0;
    for (int k = 0; k < 16; ++k) sum += double{rows.values[i / 2][k]} * columns.values[i % 2][k];
    const auto nearest = static_cast<float>(sum);
    const bool outward = __builtin_fabs(nearest) > __builtin_fabs(sum) && __builtin_isfinite(nearest);
    sums[i] = __uint_as_float(__float_as_uint(nearest) - outward);
  }
}

template <bool Brain>
Lines gather_rows(const unsigned (&words)[4]) {
  Lines rows;
  with_all_lanes(words, [&](const auto& of) {
    for (int i = 0; i < 32; ++i) {
      const int k = i % 16;
      rows.values[i / 16][k] = widen<Brain>(of(lane() / 4 * 4 + k % 8 / 2)[i / 16 + k / 8 * 2] >> k % 2 * 16);
    }
  });
  return rows;
}

/// Two rows of a left operand or columns of a right one, from shared memory as a wgmma descriptor lays it
/// out.
template <bool Brain, bool Across>
Lines read_lines(unsigned long long descriptor, unsigned first, unsigned second) {
  const unsigned start = (descriptor & 0x3FFF) * 16;
  const unsigned leading = (descriptor >> 16 & 0x3FFF) * 16;
  const unsigned stride = (descriptor >> 32 & 0x3FFF) * 16;
  const unsigned row_bytes = 256 >> (descriptor >> 62);
  const unsigned char* shared = shared_in_block(first_shared_address);
  Lines lines;
  for (unsigned i = 0; i < 32; ++i) {
    const unsigned line = i < 16 ? first : second;
    const unsigned row = Across ? i % 16 : line;
    const unsigned byte = 2 * (Across ? line : i % 16);
    const unsigned address =
        start + row / 8 * stride + row % 8 * row_bytes + byte / row_bytes * leading + byte % row_bytes;
    lines.values[i / 16][i % 16] = widen<Brain>(*reinterpret_cast<const unsigned short*>(
        shared + swizzled(address, row_bytes) - first_shared_address));
  }
  return lines;
}

}  // namespace emulator

namespace tilewave::tile::ptx {

template <bool Brain>
unsigned narrow_pair(float low, float high) {
  return emulator::narrow<Brain>(low) | emulator::narrow<Brain>(high) << 16;
}
inline float widen_half(unsigned short bits) { return emulator::widen<false>(bits); }
inline float exp2(float x) { return x < -126 ? 0 : __builtin_exp2f(x); }
inline float tanh(float x) { return __builtin_tanhf(x); }
inline unsigned round_to_tf32(float value) {
  return __builtin_isnan(value) ? 0x7FFFE000 : (__float_as_uint(value) + 0x1000) & ~0x1FFFU;
}

template <bool Brain>
void mma(float* sums, const unsigned (&a)[4], const unsigned (&b)[2]) {
  emulator::Lines columns;
  emulator::with_all_lanes(b, [&](const auto& of) {
    for (int i = 0; i < 32; ++i) {
      const int column = emulator::lane() % 4 * 2 + i / 16;
      const int k = i % 16;
      columns.values[i / 16][k] = emulator::widen<Brain>(of(column * 4 + k % 8 / 2)[k / 8] >> k % 2 * 16);
    }
  });
  emulator::add_products(sums, emulator::gather_rows<Brain>(a), columns);
}

inline void mma_tf32(float* sums, const unsigned (&a)[4], const unsigned (&b)[2]) {
  const unsigned words[] = {a[0], a[1], a[2], a[3], b[0], b[1]};
  emulator::Lines rows{};
  emulator::Lines columns{};
  emulator::with_all_lanes(words, [&](const auto& of) {
    const int lane = emulator::lane();
    for (int i = 0; i < 16; ++i) {
      const int k = i % 8;
      rows.values[i / 8][k] = __uint_as_float(of(lane / 4 * 4 + k % 4)[i / 8 + k / 4 * 2] & ~0x1FFFU);
      columns.values[i / 8][k] =
          __uint_as_float(of((lane % 4 * 2 + i / 8) * 4 + k % 4)[4 + k / 4] & ~0x1FFFU);
    }
  });
  emulator::add_products(sums, rows, columns);
}

inline void mma_double(double* sums, const double (&a)[4], const double (&b)[2]) {
  const double values[] = {a[0], a[1], a[2], a[3], b[0], b[1]};
  emulator::with_all_lanes(values, [&](const auto& of) {
    const int lane = emulator::lane();
    for (int i = 0; i < 4; ++i) {
      for (int k = 0; k < 8; ++k) {
        sums[i] = __builtin_fma(of(lane / 4 * 4 + k % 4)[i / 2 + k / 4 * 2],
                                of((lane % 4 * 2 + i % 2) * 4 + k % 4)[4 + k / 4], sums[i]);
      }
    }
  });
}

inline unsigned transpose_matrix(unsigned word) {
  const int lane = emulator::lane();
  const unsigned long long* words = emulated_machine.exchange_in_warp(~0U, word);
  const auto element = [&](int row) { return words[row * 4 + lane / 8] >> lane / 4 % 2 * 16 & 0xFFFF; };
  return element(lane % 4 * 2) | element(lane % 4 * 2 + 1) << 16;
}

template <bool Transpose>
void load_matrices(unsigned (&words)[4], unsigned row_address) {
  if (row_address % 16 != 0) __trap();
  const int lane = emulator::lane();
  const unsigned long long* rows = emulated_machine.exchange_in_warp(~0U, row_address);
  for (int i = 0; i < 4; ++i)
    words[i] = static_cast<unsigned*>(shared_pointer(rows[8 * i + lane / 4]))[lane % 4];
  __syncwarp();
  for (int i = 0; i < (Transpose ? 4 : 0); ++i) words[i] = transpose_matrix(words[i]);
}

inline void store_matrices(unsigned row_address, const unsigned (&words)[4]) {
  if (row_address % 16 != 0) __trap();
  const int lane = emulator::lane();
  const unsigned long long* rows = emulated_machine.exchange_in_warp(~0U, row_address);
  for (int i = 0; i < 4; ++i)
    static_cast<unsigned*>(shared_pointer(rows[8 * i + lane / 4]))[lane % 4] = words[i];
}

/// A product is done as soon as it is issued.
template <int Columns>
struct Wgmma {
  template <bool Brain, bool AcrossA, bool AcrossB>
  static void run(float* sums, unsigned long long a, unsigned long long b, bool adds) {
    const unsigned row = threadIdx.x / 32 % 4 * 16 + emulator::lane() / 4;
    multiply<Brain, AcrossB>(sums, emulator::read_lines<Brain, AcrossA>(a, row, row + 8), b, adds);
  }

  template <bool Brain, bool AcrossB>
  static void run(float* sums, const unsigned (&a)[4], unsigned long long b, bool adds) {
    multiply<Brain, AcrossB>(sums, emulator::gather_rows<Brain>(a), b, adds);
  }

  template <bool Brain, bool AcrossB>
  static void multiply(float* sums, const emulator::Lines& rows, unsigned long long b, bool adds) {
    for (unsigned column = emulator::lane() % 4 * 2; column < Columns; column += 8, sums += 4)
      emulator::add_products(sums, rows, emulator::read_lines<Brain, AcrossB>(b, column, column + 1), adds);
  }
};

inline void begin_products() {}
inline void commit_products() {}
template <int Pending>
void wait_for_products() {}
template <class T>
void pin(T& /*value*/) {}
inline void publish_shared_writes() {}
template <int Count>
void shrink_registers() {}
template <int Count>
void grow_registers() {}

}  // namespace tilewave::tile::ptx
