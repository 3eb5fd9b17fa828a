#include "cpu/fft/elements.hpp"

#include <algorithm>

namespace tilewave::cpu::fft {
namespace {

/// Makes real elements complex, several times faster than a cast to a complex type does.
template <class T>
void widen(const Transfer& convert, const std::byte* from, std::int64_t stride, std::int64_t count,
           std::byte* to) {
  constexpr std::int64_t chunk = 512;
  alignas(64) T samples[chunk];
  for (std::int64_t first = 0; first < count; first += chunk) {
    const std::int64_t size = std::min(chunk, count - first);
    convert.read(from + first * stride, stride, samples, size);
    T* points = reinterpret_cast<T*>(to) + 2 * first;
    for (std::int64_t i = 0; i < size; ++i) {
      points[2 * i] = samples[i];
      points[2 * i + 1] = 0;
    }
  }
}

}  // namespace

void ElementReader::read(const std::byte* row, std::int64_t first, std::int64_t count, std::byte* to) const {
  const std::int64_t present = std::clamp<std::int64_t>(present_ - first, 0, count);
  if (present < count) std::memset(to + present * size_, 0, (count - present) * size_);
  if (present == 0) return;
  const std::byte* from = row + first * stride_;
  if (!widens_) return convert_.read(from, stride_, to, present);
  (size_ == size_of(DType::complex64) ? widen<float> : widen<double>)(convert_, from, stride_, present, to);
}

}  // namespace tilewave::cpu::fft
