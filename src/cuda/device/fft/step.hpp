// One step of an FFT kernel: read, transform in registers, write.
#pragma once

#include "cuda/device/cluster.hpp"
#include "cuda/device/fft/round_trip.hpp"
#include "math/real_packing.hpp"

namespace tilewave::fft_kernel {

template <class T, Block B, Step S, class Loader, class Middle, class Storer>
class StepRunner {
  using Points = Complex<T>[S.radix];
  using Item = fft_kernel::Item<B.threads>;
  static constexpr unsigned rounds = ceil_div(S.items, B.threads);
  /// A tile lies where the steps work, in another order. A step that changes between the two holds all of its
  /// points in registers until every thread has read.
  static constexpr bool reads_tile = S.loads && Loader::reads_tile;
  static constexpr bool holds = reads_tile || (S.stores && Storer::writes_tile && !S.loads);
  static constexpr bool waits_for_cluster = reads_tile && B.cluster > 1;
  static_assert(!holds || S.group == rounds);

 public:
  TW_INLINE StepRunner(const PassArguments& pass, const LineAxis* axes, const Loader& loader,
                       const Middle& middle, const Storer& storer)
      : pass_(pass), axes_(axes), loader_(loader), middle_(middle), storer_(storer) {}

  TW_INLINE void run() const {
    if constexpr (S.work == Work::convolve_pairs) {
      convolve_pairs<T, B, S>(pass_, axes_, middle_);
    } else {
      run_items();
    }
  }

 private:
  TW_INLINE void run_items() const {
    TW_ROLLED
    for (unsigned start = 0; start < rounds; start += S.group) {
      if (!holds && !exists(item_of(start, 0))) break;
      Points x[S.group];
      TW_UNROLL
      for (int i = 0; i < S.group; ++i) read(real_item_of(start, i), x[i]);
      if constexpr (waits_for_cluster) {
        cluster_arrive_after_reads(digest_of(x));
        TW_UNROLL
        for (int i = 0; i < S.group; ++i) work(real_item_of(start, i), x[i]);
        cluster_wait();
      } else if constexpr (holds) {
        __syncthreads();
      }
      TW_UNROLL
      for (int i = 0; i < S.group; ++i) {
        const Item item = item_of(start, i);
        if (!exists(item)) break;
        if constexpr (!waits_for_cluster) work(item, x[i]);
        write(item, x[i]);
      }
    }
  }

  static TW_INLINE Item item_of(unsigned start, unsigned i) {
    return {{start + i, i, (rounds - 1) / S.group * S.group + i}, threadIdx.x};
  }
  static TW_INLINE bool is_sure(const Item& item) { return item.number().high < S.items; }
  static TW_INLINE bool exists(const Item& item) { return is_sure(item) || item.number().value < S.items; }

  /// A spare item repeats the read of a real one, since a branch would keep the reads from overlapping.
  static TW_INLINE Item real_item_of(unsigned start, unsigned i) {
    const Item item = item_of(start, i);
    if (is_sure(item) || (i == 0 && !holds)) return item;
    if (rounds == 1) return {item.round, exists(item) ? item.thread : 0};
    return {{exists(item) ? item.round.value : 0, 0, item.round.high}, item.thread};
  }

  static TW_INLINE unsigned digest_of(const Points (&x)[S.group]) {
    unsigned digest = 0;
    TW_UNROLL
    for (int i = 0; i < S.group * S.radix; ++i) {
      const auto bits = memory::from_bytes<memory::Words<Complex<T>, 4>>(x[i / S.radix][i % S.radix]);
      digest ^= bits.words[0] ^ bits.words[sizeof(T) / 4];
    }
    return digest;
  }

  TW_INLINE Line line_of(const Item& item) const { return locate<B>(pass_, axes_, evaluate<S.line>(item)); }

  TW_INLINE Complex<T>* shared_at(int start, int point) const {
    if constexpr (S.permutation >= 0)
      return shared_points<T>() + start + load_constant(pass_.tables.positions + S.permutation + point);
    return shared_points<T>() + start + evaluate<S.position>({static_cast<unsigned>(point)});
  }

  TW_INLINE void read(const Item& item, Points& x) const {
    const int point = evaluate<S.point>(item);
    if constexpr (S.loads) {
      with_edges_apart(loader_.work(), line_of(item), [&](const Line& line) TW_LAMBDA {
        loader_.template read<S.loaded, S.point_step>(line, point, x);
      });
    } else if constexpr (S.work == Work::untangle) {
      read_pairs(item, point, x);
    } else {
      const Complex<T>* points = shared_at(evaluate<S.offset>(item), point);
      TW_UNROLL
      for (int r = 0; r < S.radix; ++r) x[r] = points[r * S.offset_step];
    }
  }

  static TW_INLINE bool has_pair(int point, int r) {
    return (r + 1) * S.point_step <= S.pairs || point < S.pairs - r * S.point_step;
  }

  /// Each point is followed by its mirror, if the line has that. Mirrored columns are half a block apart.
  TW_INLINE void read_pairs(const Item& item, int point, Points& x) const {
    constexpr bool is_apart = B.mirrored_axis >= 0;
    const int total = is_apart && line_of(item).target.index > pass_.mirror_column ? pass_.mirror_point - 1
                                                                                   : pass_.mirror_point;
    const int mirror = total - point;
    const int start = evaluate<S.offset>(item);
    const Complex<T>* own = shared_at(start, point);
    const Complex<T>* mirrors = shared_at(start + (is_apart ? B.lines / 2 * B.line_offset : 0),
                                          S.permutation >= 0 && mirror == B.length ? 0 : max(mirror, 0));
    TW_UNROLL
    for (int r = 0; r < S.radix / 2; ++r) {
      // Only Bluestein's lines end at a place that is not known yet.
      const bool has_mirror =
          (r > 0 && !Storer::is_chirped) || static_cast<unsigned>(mirror - r * S.point_step) < B.length;
      x[2 * r] = has_pair(point, r) ? own[r * S.offset_step] : Complex<T>{};
      x[2 * r + 1] = has_pair(point, r) && has_mirror ? mirrors[-r * S.offset_step] : Complex<T>{};
    }
  }

  TW_INLINE void work(const Item& item, Points& x) const {
    Butterflies<T, B, S, Middle>(pass_, line_of(item), item, middle_).apply(x);
  }

  TW_INLINE void write(const Item& item, const Points& x) const {
    const int point = evaluate<S.point>(item);
    if constexpr (S.stores) {
      if (!Storer::writes_tile && !line_of(item).exists) return;
      with_edges_apart(storer_.work(), line_of(item), [&](const Line& line) TW_LAMBDA {
        if constexpr (S.work == Work::untangle) {
          TW_UNROLL
          for (int r = 0; r < S.radix / 2; ++r) {
            if (has_pair(point, r)) storer_(line, {point, r * S.point_step}, x[2 * r], x[2 * r + 1]);
          }
        } else {
          TW_UNROLL
          for (int r = 0; r < S.stored; ++r) storer_(line, {point, r * S.point_step}, x[r]);
        }
      });
    } else if constexpr (S.work == Work::forward_real) {
      Complex<T>* bins = shared_at(evaluate<S.offset>(item), point);
      scalar::unroll<S.radix / 2 + 1>([&]<int K>() TW_LAMBDA {
        constexpr Root root = unit_root(K, 2 * S.radix);
        const auto both = scalar::untangle(x[K], x[(S.radix - K) % S.radix], {T(root.re), T(root.im)});
        bins[S.radix - K] = both.mirror;
        bins[K] = both.bin;
      });
    } else {
      Complex<T>* points = shared_at(evaluate<S.offset>(item), point);
      TW_UNROLL
      for (int r = 0; r < S.radix; ++r) points[r * S.offset_step] = x[r];
    }
  }

  const PassArguments& pass_;
  const LineAxis* axes_;
  const Loader& loader_;
  const Middle& middle_;
  const Storer& storer_;
};

}  // namespace tilewave::fft_kernel
