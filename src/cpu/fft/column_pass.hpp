// One pass of a four-step, down the columns of a matrix.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpu/fft/lane_transform.hpp"
#include "cpu/fft/memory.hpp"

namespace tilewave::cpu::fft {

/// Some neighbouring panels of a matrix, and the columns that they cover.
struct Band {
  std::int64_t first_panel;
  std::int64_t panels;
  std::int64_t first_column;
  std::int64_t columns;

  /// The band once each column has become several.
  Band operator*(int spread) const {
    return {spread * first_panel, spread * panels, spread * first_column, spread * columns};
  }
};

/// Transforms every column of a matrix, a band at a time. The bands depend on the matrix alone, so that
/// results do not depend on the number of threads.
template <class T>
class ColumnPass {
 public:
  ColumnPass(const Kernels<T>& kernels, const FftPlan& plan, std::int64_t columns, Direction direction,
             bool one_band = false);

  LaneTransform<T>& transform() const { return *transform_; }
  std::int64_t length() const { return length_; }
  const Band& whole() const { return whole_; }
  std::span<const Band> bands() const { return bands_; }
  /// The size of the dense points of the widest band, and of the scratch for transforming them.
  std::ptrdiff_t band_bytes() const { return band_bytes_; }
  std::ptrdiff_t scratch_bytes() const { return scratch_bytes_; }

 private:
  std::unique_ptr<LaneTransform<T>> transform_;
  std::int64_t length_;
  Band whole_;
  std::vector<Band> bands_;
  std::ptrdiff_t band_bytes_;
  std::ptrdiff_t scratch_bytes_;
};

/// The first column of a band's panel. The last panel moves back until it fits.
inline std::int64_t first_column_of(const Band& band, std::int64_t panel, std::int64_t lanes) {
  return band.first_column + std::min(panel * lanes, band.columns - lanes);
}

/// Sets a vector point to `value_of(column)` for the columns from `first_column` on.
template <class T, class ValueOf>
void set_vector_point(const Kernels<T>& kernels, std::byte* point, std::int64_t first_column,
                      const ValueOf& value_of) {
  T* parts = reinterpret_cast<T*>(point);
  for (int lane = 0; lane < kernels.lanes; ++lane) {
    const std::complex<T> value = value_of(first_column + kernels.column_of_lane[lane]);
    parts[lane] = value.real();
    parts[kernels.lanes + lane] = value.imag();
  }
}

}  // namespace tilewave::cpu::fft
