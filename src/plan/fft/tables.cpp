#include "plan/fft/tables.hpp"

#include <algorithm>
#include <bit>

#include "core/huge_pages.hpp"
#include "core/parallel.hpp"
#include "math/roots.hpp"
#include "plan/fft/table_transform.hpp"

namespace tilewave {
namespace {

/// Points per thread below which waking another costs more than it saves.
constexpr std::int64_t grain = 1 << 14;

/// long double is several times slower than double on x86, and a hundred times on Arm. Doing without it makes
/// a complex128 transform's error a fifth larger.
constexpr std::int64_t longest_in_long_double = 1 << 18;

template <class T, class Signal>
std::vector<std::complex<T>> normalised_spectrum(std::int64_t length, const Signal& signal) {
  if (length > longest_in_long_double)
    return table_transform::FourStep<T, double>(length).normalised_spectrum(signal);
  return table_transform::FourStep<T, Wider<T>>(length).normalised_spectrum(signal);
}

template <class T>
class Chirp {
 public:
  explicit Chirp(std::int64_t length) : period_(2 * length), roots_(period_) {}
  // k*k is reduced modulo 2n in integers: as an angle it would lose every digit once n is large.
  std::complex<Wider<T>> operator()(std::int64_t k) const { return roots_.wide(k * k % period_); }

 private:
  std::int64_t period_;
  UnitRoots<T> roots_;
};

}  // namespace

template <class T>
UnitRoots<T>::UnitRoots(std::int64_t n)
    : shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2) {
  const auto append = [&](auto& table, std::int64_t k) {
    const Root root = unit_root(k, n);
    table.emplace_back(static_cast<Wider<T>>(root.re), static_cast<Wider<T>>(root.im));
  };
  const std::int64_t step = std::int64_t{1} << shift_;
  for (std::int64_t k = 0; k < step; ++k) append(fine_, k);
  for (std::int64_t k = 0; k < n; k += step) append(coarse_, k);
}

template <class T>
std::vector<std::complex<T>> bluestein_chirp(std::int64_t length) {
  const Chirp<T> chirp(length);
  auto values = vector_on_huge_pages<std::complex<T>>(length);
  parallel_for(length, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) values[k] = std::complex<T>(chirp(k));
  });
  return values;
}

template <class T>
BluesteinTables<T> bluestein_tables(const FftShape& shape, std::int64_t padded) {
  const Chirp<T> chirp(shape.length);
  BluesteinTables<T> tables{bluestein_chirp<T>(shape.length)};
  tables.spectrum = normalised_spectrum<T>(padded, [&](std::int64_t k) {
    if (k < shape.outputs) return std::conj(chirp(k));
    return padded - k < shape.inputs ? std::conj(chirp(padded - k)) : std::complex<Wider<T>>();
  });
  return tables;
}

template <class T>
RaderTables<T> rader_tables(std::int64_t prime) {
  RaderTables<T> tables;
  const std::int64_t generator = primitive_root(prime);
  for (std::int64_t q = 0, power = 1; q < prime - 1; ++q, power = power * generator % prime) {
    tables.powers.push_back(static_cast<std::int32_t>(power));
  }
  const UnitRoots<T> roots(prime);
  tables.spectrum = normalised_spectrum<T>(
      prime - 1, [&](std::int64_t q) { return roots.wide(tables.powers[q == 0 ? 0 : prime - 1 - q]); });
  return tables;
}

template class UnitRoots<float>;
template class UnitRoots<double>;
template std::vector<std::complex<float>> bluestein_chirp(std::int64_t);
template std::vector<std::complex<double>> bluestein_chirp(std::int64_t);
template BluesteinTables<float> bluestein_tables(const FftShape&, std::int64_t);
template BluesteinTables<double> bluestein_tables(const FftShape&, std::int64_t);
template RaderTables<float> rader_tables(std::int64_t);
template RaderTables<double> rader_tables(std::int64_t);

}  // namespace tilewave
