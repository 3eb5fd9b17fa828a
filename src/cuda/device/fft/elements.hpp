// The elements of a signal, wherever they are: in global memory or in a tile, in order or folded.
#pragma once

#include "cuda/device/block.hpp"
#include "cuda/device/cluster.hpp"
#include "cuda/device/fft/sides.hpp"
#include "math/butterfly.hpp"
#include "math/cast.hpp"

namespace tilewave::fft_kernel {

using scalar::Complex;

template <class T>
TW_INLINE Complex<T> entry(const void* table, Index index) {
  return load_constant(static_cast<const Complex<T>*>(table) + index.base + index.distance);
}

/// The root that untangles point R of a butterfly, from that of its first point.
template <int R, int Radix, class T>
TW_INLINE Complex<T> root_of_point(const Complex<T>& first) {
  // Half of the roots are a quarter turn from the others, which costs nothing.
  constexpr int quarter = Radix % 2 == 0 && 2 * R >= Radix ? 1 : 0;
  return scalar::rotated<quarter, 4>(scalar::rotated<R - quarter * Radix / 2, 2 * Radix>(first));
}

enum class End : unsigned char { source, target };

/// Unless `Work` is plain, it stands between the elements and global memory.
template <DType Precision, Port P, End E, int Cluster, class Work>
class Elements {
  using T = scalar::Stored<Precision>;
  using Stored = scalar::Stored<P.type>;
  static constexpr int size = size_of(P.type);

 public:
  TW_INLINE Elements(const PortArguments& port, char* data, const Work& work)
      : port_(port), data_(data), work_(work) {}

  TW_INLINE const Work& work() const { return work_; }
  TW_INLINE const char* data() const { return data_; }

  /// A line's point as a point of the signal.
  TW_INLINE Index index(const Line& line, Index point) const {
    return P.split ? Index{place(line).index + point.base * port_.step, point.distance * port_.step} : point;
  }

  TW_INLINE bool has(Index element) const { return !P.bounded || element.is_below(port_.count); }

  /// Zero unless it `exists`.
  TW_INLINE Complex<T> get(const Line& line, Index element, bool exists) const {
    if constexpr (P.folds > 0) {
      const auto sample = [&](const Fold& fold) {
        const unsigned index = fold(element.value());
        return widened(read<1>(line, {static_cast<int>(index)}, exists && index < port_.samples).items[0]);
      };
      const Complex<T> weight = entry<T>(port_.weights, {exists ? static_cast<int>(element.value()) : 0});
      return P.folds == 1 ? weight * sample(port_.real)
                          : weight * Complex<T>{sample(port_.real), -sample(port_.imaginary)};
    } else if constexpr (is_complex(P.type)) {
      return read<1>(line, element, exists).items[0];
    } else {
      return {widened(read<1>(line, element, exists).items[0]), 0};
    }
  }

  TW_INLINE Complex<T> get_pair(const Line& line, Index pair) const {
    const Index first = pair.sample_of_pair(0);
    const Index second = pair.sample_of_pair(1);
    if constexpr (P.paired) {
      const auto both = read<2>(line, first, has(second));
      return {widened(both.items[0]), widened(both.items[1])};
    } else {
      return {get(line, first, has(first)).re, get(line, second, has(second)).re};
    }
  }

  /// A real element takes the real part.
  TW_INLINE void put(const Line& line, Index element, const Complex<T>& value) const {
    if (!has(element)) return;
    if constexpr (P.folds > 0) {
      const auto put_sample = [&](const Fold& fold, T sample) {
        if (const unsigned index = fold(element.value()); index < port_.samples)
          write<1>(line, {static_cast<int>(index)}, {{sample}});
      };
      const Complex<T> weight = entry<T>(port_.weights, element);
      const Complex<T> weighted = value * weight;
      put_sample(port_.real, weighted.re);
      if constexpr (P.folds == 2) put_sample(port_.imaginary, -weighted.im);
    } else if constexpr (is_complex(P.type)) {
      write<1>(line, element, {{value}});
    } else {
      write<1>(line, element, {{value.re}});
    }
  }

  TW_INLINE void put_pair(const Line& line, Index pair, const Complex<T>& value) const {
    if constexpr (P.paired) {
      if (has(pair.sample_of_pair(1))) write<2>(line, pair.sample_of_pair(0), {{value.re, value.im}});
    } else {
      put(line, pair.sample_of_pair(0), {value.re, 0});
      put(line, pair.sample_of_pair(1), {value.im, 0});
    }
  }

  /// Samples 4 * quad and on, of which `evens` has two and `odds` the others, backward.
  TW_INLINE void put_woven(const Line& line, Index quad, const Complex<T>& evens,
                           const Complex<T>& odds) const {
    const T sign = port_.alternates ? -1 : 1;
    write<4>(line, {4 * quad.base, 4 * quad.distance},
             {{evens.re, odds.im * sign, evens.im, odds.re * sign}});
  }

  TW_INLINE T imaginary_sign() const { return port_.conjugate ? -1 : 1; }

  TW_INLINE Complex<T> chirped(const Complex<T>& value, Index index) const {
    if constexpr (P.chirped) return value * entry<T>(port_.chirp, index);
    return value;
  }

  /// The root that untangles a line's point.
  TW_INLINE Complex<T> root(const Line& line, Index point) const {
    const Complex<T> root = entry<T>(port_.point_roots, point);
    if constexpr (P.split) return root * entry<T>(port_.column_roots, {place(line).index});
    return root;
  }

 private:
  static TW_INLINE const Place& place(const Line& line) {
    return E == End::source ? line.source : line.target;
  }
  static TW_INLINE T widened(const Stored& sample) { return scalar::cast<Precision, P.type>(sample); }

  TW_INLINE char* global_address(const Line& line, Index element) const {
    const long long stride = P.contiguous ? size : port_.stride;
    char* const base = data_ + place(line).bytes + element.base * stride;
    return base + element.distance * stride;
  }

  /// A source's line is a column of the tile.
  static TW_INLINE const void* column_address(const Line& line, Index element) {
    const unsigned char* column = shared_memory() + line.column * size;
    if constexpr (Cluster == 1) {
      return column + (line.tile * P.tile_rows + element.base) * P.tile_pitch +
             element.distance * P.tile_pitch;
    } else {
      const int rank = quotient<P.tile_rows>(element.bounded());
      return cluster_address(column + (static_cast<int>(element.value()) - rank * P.tile_rows) * P.tile_pitch,
                             rank);
    }
  }

  /// Only the access itself is conditional. It then compiles to a predicated instruction, where a branch
  /// would make each read wait for the one before.
  template <int Count>
  TW_INLINE Run<Stored, Count> read(const Line& line, Index element, bool exists) const {
    using Value = Run<Stored, Count>;
    Value value{};
    if constexpr (!Work::is_plain) {
      const Value computed = work_.template evaluate<Count>(line, element, exists);
      if (exists) value = computed;
    } else if constexpr (P.tile_pitch > 0) {
      if (exists) value = *static_cast<const Value*>(column_address(line, element));
    } else {
      const char* address = global_address(line, element);
      if (exists)
        value = P.streaming ? load_streaming<Value, P.alignment>(address) : load<Value, P.alignment>(address);
    }
    return value;
  }

  template <int Count, class Value = Run<Stored, Count>>
  TW_INLINE void write(const Line& line, Index element, const Value& value) const {
    if constexpr (!Work::is_plain) {
      work_.finish(line, element, value);
    } else if constexpr (P.tile_pitch > 0) {
      (reinterpret_cast<Value*>(shared_memory() + line.slot * P.tile_pitch) +
       element.base)[element.distance] = value;
    } else if constexpr (P.streaming) {
      store_streaming<P.alignment>(global_address(line, element), value);
    } else {
      store<P.alignment>(global_address(line, element), value);
    }
  }

  const PortArguments& port_;
  char* data_;
  Work work_;
};

}  // namespace tilewave::fft_kernel
