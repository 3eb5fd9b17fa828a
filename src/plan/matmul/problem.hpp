// A validated batch of matrix products, as the planners and the back ends see it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/axes.hpp"
#include "math/matmul_tiling.hpp"
#include "plan/elementwise/expression.hpp"
#include "tilewave/view.hpp"

namespace tilewave::matmul_plan {

/// The arrays of a product, in the order of a batch axis's strides. The sides of an epilogue follow.
enum Role : std::uint8_t { out, a, b, first_side };
constexpr Role side_role(int side) { return static_cast<Role>(first_side + side); }

using MatrixAxis = Axis<first_side + most_sides>;

/// One matrix of an array, as lines. A factor's lines run along the depth, so they are the rows of a and the
/// columns of b; the result's and a side's are its rows. Strides are in bytes, and are 0 along an axis of
/// extent 1.
struct Lines {
  DType type;
  std::int64_t count;
  std::int64_t length;
  std::int64_t line_stride;
  std::int64_t element_stride;
  int address_alignment = 16;

  Lines transposed() const { return {type, length, count, element_stride, line_stride, address_alignment}; }
  bool is_dense() const { return length == 1 || element_stride == size_of(type); }
  /// Whether a line is the finer way through memory than across the lines.
  bool runs_along_lines() const;
  /// The same elements, in lines that run along memory.
  Lines as_stored() const { return runs_along_lines() ? *this : transposed(); }
};

struct Problem {
  DType type;  ///< The float that both factors are cast to.
  std::array<Lines, first_side + most_sides> arrays;
  PerAxis<MatrixAxis> batch;
  bool swapped = false;  ///< Whether a is the caller's second factor, and all arrays are transposed.
  /// If it has steps, they give the result. Input 0 is the rounded product, and the others are the sides.
  elementwise::Expression epilogue{};
  std::array<bool, most_sides> is_number{};  ///< Whether a side is one value in host memory.

  bool has_epilogue() const { return !epilogue.steps.empty(); }
  int side_count() const { return has_epilogue() ? epilogue.input_count() - 1 : 0; }
  DType product_type() const { return has_epilogue() ? epilogue.inputs[0] : arrays[out].type; }

  const Lines& operator[](Role role) const { return arrays[role]; }
  Lines& operator[](Role role) { return arrays[role]; }
  std::int64_t rows() const { return arrays[a].count; }
  std::int64_t columns() const { return arrays[b].count; }
  std::int64_t depth() const { return arrays[a].length; }

  std::int64_t matrices() const;
  /// How many of an array's matrices differ: a broadcast axis counts once.
  std::int64_t distinct_matrices(Role role) const;
  /// What divides the address of the first element of each of `lines`, which describe the array of `role`,
  /// and unless they are dense that of every element. At most 16.
  int alignment(Role role, const Lines& lines) const;
  /// The widest access of which every run along an array's memory is a whole, aligned number.
  int piece_bytes(Role role) const;
  /// The same products as (b^T a^T)^T.
  Problem transposed() const;
};

/// For layouts whose shapes agree, and a result that is not empty. Batch axes become more rows or columns
/// where the strides allow. The result's rows run along memory, so a result of one column is transposed.
/// Each of the `sides` has the result's shape, or is a number.
Problem problem_of(const Layout& first, const Layout& second, const Layout& result, DType type,
                   const elementwise::Expression& epilogue = {}, std::span<const Layout> sides = {});

/// A problem made ready to run by a back end. It may run on several threads at once.
class Executor {
 public:
  virtual ~Executor() = default;

  /// The factors are in the caller's order. The arrays have any alignment, and `out` overlaps no other.
  virtual void run(const std::byte* first, const std::byte* second, const std::byte* const* sides,
                   std::byte* out, const Context& context) const = 0;
  virtual std::string describe() const = 0;
};

}  // namespace tilewave::matmul_plan
