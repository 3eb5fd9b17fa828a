// The constants of a plan. They are computed in a wider type than they are used in, and rounded once, but for
// long spectra of doubles.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "plan/fft/plan.hpp"

namespace tilewave {

/// The type in which the tables of float or double transforms are computed.
template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

/// exp(-2 pi i k / n) in Wider<T> for any k in [0, n), as a product from two tables of sqrt(n) entries.
template <class T>
class UnitRoots {
 public:
  explicit UnitRoots(std::int64_t n);

  std::complex<Wider<T>> wide(std::int64_t k) const {
    const auto& a = coarse_[k >> shift_];
    const auto& b = fine_[k & ((std::int64_t{1} << shift_) - 1)];
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
  std::complex<T> operator()(std::int64_t k) const { return std::complex<T>(wide(k)); }

 private:
  int shift_ = 0;
  std::vector<std::complex<Wider<T>>> coarse_;
  std::vector<std::complex<Wider<T>>> fine_;
};

/// With a = x * chirp padded to the spectrum's length, X = chirp * idft(dft(a) * spectrum), the inverse
/// unnormalised.
template <class T>
struct BluesteinTables {
  std::vector<std::complex<T>> chirp;     ///< exp(-pi i k^2 / n) for k < n.
  std::vector<std::complex<T>> spectrum;  ///< In natural order.
};

template <class T>
std::vector<std::complex<T>> bluestein_chirp(std::int64_t length);

/// `padded` is at least shape.inputs + shape.outputs - 1.
template <class T>
BluesteinTables<T> bluestein_tables(const FftShape& shape, std::int64_t padded);

/// With a[q] = x[powers[q]] and A = dft(a), X[0] = x[0] + A[0] and X[powers[-q mod (p - 1)]] is
/// x[0] + idft(A * spectrum)[q], the inverse unnormalised.
template <class T>
struct RaderTables {
  std::vector<std::int32_t> powers;       ///< Of a primitive root of p.
  std::vector<std::complex<T>> spectrum;  ///< In natural order.
};

template <class T>
RaderTables<T> rader_tables(std::int64_t prime);

}  // namespace tilewave
