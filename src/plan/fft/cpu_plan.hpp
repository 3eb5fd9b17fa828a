// How a CPU runs a batch of transforms: which way its vectors lie, how wide they are, and the algorithm.
#pragma once

#include <cstdint>
#include <span>

#include "plan/fft/cpu_limits.hpp"
#include "plan/fft/plan.hpp"
#include "plan/fft/problem.hpp"

namespace tilewave {

enum class CpuSchedule : std::uint8_t {
  across_rows,  ///< Each lane of a vector is a row of its own.
  within_row,   ///< The lanes share one row: a four-step's columns, or the bins of a plan that is one
                ///< butterfly.
  dense_rows,   ///< The same for short rows that need nothing but butterflies, at a lower cost per call.
  interleaved,  ///< Short rows or columns whose points stay as they are in the caller's arrays.
  gathered,     ///< Columns that are copied into dense rows, which get a plan of their own.
};

/// How a problem's rows become the points of a complex transform.
enum class Packing : std::uint8_t {
  none,        ///< They are complex.
  pairs,       ///< A real row of even length is half as many complex points.
  real_parts,  ///< A real row of odd length is points without imaginary parts.
  columns,  ///< A real row of odd length is a four-step's matrix, with two real columns in each complex one.
};

struct CpuFftPlan {
  CpuSchedule schedule = CpuSchedule::across_rows;
  Packing packing = Packing::none;
  int lanes = 1;
  FftShape shape{1};  ///< Of the complex transform, which is half as long as a real one of even length.
  FftPlan transform;  ///< If interleaved and without radices, a real row's defining sums.
};

/// Whether a plan across rows needs no transposition: they are complex, whole, and neighbours in both arrays.
bool runs_side_by_side(const FftProblem& problem, int lanes);

/// `widths` are the numbers of lanes to choose from, in descending order and ending with 1.
CpuFftPlan plan_cpu_fft(const FftProblem& problem, std::span<const int> widths, bool is_intel);

}  // namespace tilewave
