#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/text.hpp"

namespace tilewave {
namespace {

/// More than any machine addresses, and so far from overflow that planners may widen, pad and add up arrays
/// without a check.
constexpr std::int64_t most_bytes = std::int64_t{1} << 56;

/// Whether the extents are non-negative and their product, empty axes aside, is not too many bytes.
bool has_valid_size(DType dtype, const Dims& shape) {
  std::int64_t bytes = size_of(dtype);
  return std::ranges::all_of(shape, [&](std::int64_t extent) {
    return extent >= 0 && !__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes) &&
           bytes <= most_bytes;
  });
}

/// The stride of an axis with one element may be anything.
bool has_valid_span(const Layout& layout) {
  std::int64_t span = size_of(layout.dtype);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(layout.shape[axis] - 1, layout.byte_strides[axis], &reach) ||
        reach < -most_bytes || reach > most_bytes) {
      return false;
    }
    span += std::abs(reach);
  }
  return span <= most_bytes;
}

/// True if every axis steps over all that the finer axes reach, as in any slice or transpose of a dense
/// array.
bool has_nested_axes(const Layout& layout) {
  PerAxis<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1) axes.push_back({std::abs(layout.byte_strides[axis]), layout.shape[axis]});
  }
  std::ranges::sort(axes);
  std::int64_t reach = size_of(layout.dtype);
  for (const auto& [stride, extent] : axes) {
    if (stride < reach) return false;
    reach += stride * (extent - 1);
  }
  return true;
}

}  // namespace

void detail::refuse_rank() {
  throw Error(ErrorKind::value, text("tilewave: an array has more than ", max_rank, " axes"));
}

Layout Layout::contiguous(DType dtype, const Dims& shape, Device device) {
  if (!has_valid_size(dtype, shape)) {
    throw Error(ErrorKind::value, text("tilewave: no ", dtype, " array can have the shape ", shape));
  }
  Layout layout{dtype, shape, shape, device};
  std::int64_t stride = size_of(dtype);
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    layout.byte_strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return layout;
}

std::int64_t Layout::element_count() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

ByteSpan span_of(const Layout& layout) {
  if (layout.element_count() == 0) return {};
  ByteSpan span{0, size_of(layout.dtype)};
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t reach = (layout.shape[axis] - 1) * layout.byte_strides[axis];
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

void check_layout(std::string_view operation, std::string_view argument, const Layout& layout) {
  if (layout.byte_strides.size() != layout.rank() || !has_valid_size(layout.dtype, layout.shape) ||
      !has_valid_span(layout)) {
    fail(ErrorKind::value, operation, argument, " has the shape ", layout.shape, " and the byte strides ",
         layout.byte_strides, ", which no ", layout.dtype, " array can have");
  }
}

void check_out(std::string_view operation, const Layout& out, const Layout& expected) {
  check_layout(operation, "out", out);
  if (out.device != expected.device) {
    fail(ErrorKind::value, operation, "out is on ", out.device, ", but the input is on ", expected.device);
  }
  if (out.shape != expected.shape) {
    fail(ErrorKind::value, operation, "out has the shape ", out.shape, ", but the result has ",
         expected.shape);
  }
  if (out.dtype != expected.dtype) {
    fail(ErrorKind::type, operation, "out is ", out.dtype, ", but the result is ", expected.dtype);
  }
  if (out.element_count() > 0 && !has_nested_axes(out)) {
    fail(ErrorKind::value, operation, "out's elements may share memory (its shape is ", out.shape,
         " and its byte strides are ", out.byte_strides, ")");
  }
}

std::size_t hash_of(const Layout& layout) {
  std::size_t hash = hash_combine(static_cast<std::size_t>(layout.dtype) << 32, layout.device.index);
  for (const std::int64_t extent : layout.shape) hash = hash_combine(hash, extent);
  for (const std::int64_t stride : layout.byte_strides) hash = hash_combine(hash, stride);
  return hash;
}

}  // namespace tilewave
