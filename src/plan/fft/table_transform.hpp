// The transform that makes the spectra of Rader's and Bluestein's tables, in a type that no back end need
// have.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "core/huge_pages.hpp"
#include "core/parallel.hpp"
#include "core/workspace.hpp"
#include "math/butterfly.hpp"
#include "math/integers.hpp"
#include "plan/fft/tables.hpp"

namespace tilewave::table_transform {

/// Enough columns to fill a cache line of the result.
inline constexpr int lanes = 8;

/// One point of each of several neighbouring columns, laid out so that loops over the lanes vectorise.
template <class Real>
struct Band {
  Real re[lanes];
  Real im[lanes];

  scalar::Complex<Real> operator[](int lane) const { return {re[lane], im[lane]}; }
  void set(int lane, const scalar::Complex<Real>& z) {
    re[lane] = z.re;
    im[lane] = z.im;
  }
};

template <class Real, class Other>
scalar::Complex<Real> point_of(const std::complex<Other>& z) {
  return {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
}

/// A plain recursive transform down a band of columns.
template <class Real>
class Columns {
  using Point = scalar::Complex<Real>;

 public:
  /// `root(k)` is exp(-2 pi i k / length).
  template <class Root>
  Columns(std::int64_t length, const Root& root) : length_(length), roots_(length) {
    for (std::int64_t k = 0; k < length; ++k) roots_[k] = root(k);
  }

  /// Transforms the `count` evenly spaced points that start at `first`.
  void transform(const Band<Real>* first, std::int64_t count, Band<Real>* bins) const {
    if (count == 1) {
      *bins = *first;
      return;
    }
    const std::int64_t radix = count % 8 == 0 ? 8 : count % 4 == 0 ? 4 : smallest_prime_factor(count);
    const std::int64_t part = count / radix;
    const std::int64_t spacing = length_ / count;
    for (std::int64_t r = 0; r < radix; ++r) transform(first + r * spacing, part, bins + r * part);
    switch (radix) {
      case 2:
        return merge<2>(bins, part, spacing);
      case 3:
        return merge<3>(bins, part, spacing);
      case 4:
        return merge<4>(bins, part, spacing);
      case 5:
        return merge<5>(bins, part, spacing);
      case 8:
        return merge<8>(bins, part, spacing);
      default:
        return merge_by_sums(bins, radix, part, spacing);
    }
  }

 private:
  template <int Radix>
  void merge(Band<Real>* bins, std::int64_t part, std::int64_t spacing) const {
    for (std::int64_t k = 0; k < part; ++k) {
      Point twiddles[Radix];
      for (int r = 1; r < Radix; ++r) twiddles[r] = roots_[r * k * spacing];
      Band<Real> merged[Radix];
      TW_ROLLED
      for (int lane = 0; lane < lanes; ++lane) {
        Point x[Radix]{bins[k][lane]};
        TW_UNROLL
        for (int r = 1; r < Radix; ++r) x[r] = bins[k + r * part][lane] * twiddles[r];
        scalar::dft(x);
        TW_UNROLL
        for (int r = 0; r < Radix; ++r) merged[r].set(lane, x[r]);
      }
      for (int r = 0; r < Radix; ++r) bins[k + r * part] = merged[r];
    }
  }

  void merge_by_sums(Band<Real>* bins, std::int64_t radix, std::int64_t part, std::int64_t spacing) const {
    std::vector<Band<Real>> terms(radix);
    for (std::int64_t k = 0; k < part; ++k) {
      for (std::int64_t r = 0; r < radix; ++r) terms[r] = bins[k + r * part];
      for (std::int64_t bin = k; bin < radix * part; bin += part) {
        Band<Real> sum = terms[0];
        for (std::int64_t r = 1, turn = 0; r < radix; ++r) {
          turn += bin * spacing;
          if (turn >= length_) turn -= length_;
          for (int lane = 0; lane < lanes; ++lane) sum.set(lane, sum[lane] + terms[r][lane] * roots_[turn]);
        }
        bins[bin] = sum;
      }
    }
  }

  std::int64_t length_;
  std::vector<Point> roots_;
};

/// Two passes over the signal as a matrix: down its columns, then along its rows.
template <class T, class Real>
class FourStep {
 public:
  explicit FourStep(std::int64_t length)
      : length_(length),
        height_(divisor_near_root(length)),
        width_(length / height_),
        roots_(length),
        memory_(ceil_div<std::int64_t>(height_, lanes) * width_ * sizeof(Band<Real>), {}, {},
                host_allocator()),
        rows_(reinterpret_cast<Band<Real>*>(memory_.data())) {}

  /// The transform of `signal(0)` to `signal(length - 1)`, divided by the length and rounded to T.
  template <class Signal>
  std::vector<std::complex<T>> normalised_spectrum(const Signal& signal) {
    transform_columns(signal);
    return transform_rows();
  }

 private:
  static std::int64_t divisor_near_root(std::int64_t length) {
    auto divisor = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)));
    while (length % divisor != 0) --divisor;
    return divisor;
  }

  scalar::Complex<Real> root(std::int64_t k) const { return point_of<Real>(roots_.wide(k)); }

  /// Calls `visit(transform, first, count)` for each band of `lines` lines of `points` points, with memory
  /// for twice a band's points.
  template <class Visit>
  void for_each_band(std::int64_t lines, std::int64_t points, const Visit& visit) const {
    const Columns<Real> columns(points, [&](std::int64_t k) { return root(k * lines); });
    constexpr std::int64_t points_worth_a_thread = 1 << 14;
    parallel_for(lines, lanes * ceil_div(points_worth_a_thread, lanes * points),
                 [&](std::int64_t begin, std::int64_t end) {
                   std::vector<Band<Real>> scratch(2 * points);
                   for (std::int64_t first = begin; first < end; first += lanes)
                     visit(columns, first, static_cast<int>(std::min<std::int64_t>(lanes, end - first)),
                           scratch.data());
                 });
  }

  template <class Signal>
  void transform_columns(const Signal& signal) {
    // A twiddle factor is that of its band's first column times one of these.
    std::vector<Band<Real>> steps(height_);
    for (std::int64_t row = 0; row < height_; ++row) {
      for (int lane = 0; lane < lanes; ++lane) steps[row].set(lane, root(row * lane % length_));
    }
    // The last band of rows may have lanes to spare.
    std::fill_n(rows_ + (height_ - 1) / lanes * width_, width_, Band<Real>{});
    for_each_band(width_, height_,
                  [&](const Columns<Real>& columns, std::int64_t first, int count, Band<Real>* points) {
                    Band<Real>* bins = points + height_;
                    for (std::int64_t row = 0; row < height_; ++row) {
                      for (int lane = 0; lane < count; ++lane)
                        points[row].set(lane, point_of<Real>(signal(row * width_ + first + lane)));
                    }
                    columns.transform(points, height_, bins);
                    for (std::int64_t row = 0; row < height_; ++row) {
                      const scalar::Complex<Real> twiddle = root(row * first);
                      Band<Real>* target = rows_ + row / lanes * width_ + first;
                      for (int lane = 0; lane < count; ++lane)
                        target[lane].set(static_cast<int>(row % lanes),
                                         bins[row][lane] * (twiddle * steps[row][lane]));
                    }
                  });
  }

  std::vector<std::complex<T>> transform_rows() const {
    auto spectrum = vector_on_huge_pages<std::complex<T>>(length_);
    const auto divisor = static_cast<Real>(length_);
    for_each_band(height_, width_,
                  [&](const Columns<Real>& rows, std::int64_t first, int count, Band<Real>* bins) {
                    rows.transform(rows_ + first / lanes * width_, width_, bins);
                    for (std::int64_t k = 0; k < width_; ++k) {
                      for (int lane = 0; lane < count; ++lane) {
                        spectrum[k * height_ + first + lane] = {static_cast<T>(bins[k].re[lane] / divisor),
                                                                static_cast<T>(bins[k].im[lane] / divisor)};
                      }
                    }
                  });
    return spectrum;
  }

  std::int64_t length_;
  std::int64_t height_;
  std::int64_t width_;
  UnitRoots<T> roots_;
  Workspace memory_;
  Band<Real>* rows_;  // For each band of rows, its point in each column.
};

}  // namespace tilewave::table_transform
