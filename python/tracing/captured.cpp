#include "tracing/captured.hpp"

#include <cstring>
#include <optional>

#include "arrays/numpy.hpp"
#include "core/layout.hpp"

namespace tilewave::python {
namespace {

/// Copying this much takes about as long as tracing does.
constexpr std::int64_t most_copied_bytes = std::int64_t{256} << 10;
constexpr std::int64_t sample_count = 256;

/// A hash of evenly spread elements.
std::uint64_t sample_of(const View& view) {
  const std::int64_t count = view.element_count();
  const std::int64_t step = count / sample_count | 1;  // Odd, or it would often meet one column only.
  std::uint64_t hash = 0;
  for (std::int64_t element = 0; element < count; element += step) {
    const auto* address = static_cast<const std::byte*>(view.data);
    std::int64_t rest = element;
    for (int axis = view.rank() - 1; axis >= 0; rest /= view.shape[axis--])
      address += rest % view.shape[axis] * view.byte_strides[axis];
    std::uint64_t words[2] = {};
    std::memcpy(words, address, size_of(view.dtype));
    hash = hash_combine(hash_combine(hash, words[0]), words[1]);
  }
  return hash;
}

}  // namespace

Captured::Captured(nb::handle object, const Parameter& parameter) : array_(nb::borrow(object)) {
  const Framework& framework = framework_of(object);
  try {
    framework.describe(object, parameter, operand_);
  } catch (const nb::python_error& error) {
    // It is the whole call that must be diverted, not this operation. Running the graph will see to that.
    if (!error.matches(needs_custom_op()) || !nb::hasattr(object, "detach")) throw;
    operand_ = {};
    framework.describe(object.attr("detach")(), parameter, operand_);
  }
  const bool is_small = layout().element_count() <= most_copied_bytes / size_of(layout().dtype);
  if (&framework == &numpy_framework() && (is_small || !is_numpy_array(object))) {
    // A list or a scalar was copied when it was described.
    array_ = is_numpy_array(object) ? operand_.owner.attr("copy")("K") : operand_.owner;
    operand_ = {};
    framework.describe(array_, parameter, operand_);
    is_watched_ = false;
  } else {
    first_state_ = state();
  }
}

std::uint64_t Captured::state() const {
  const Framework& framework = framework_of(array_);
  if (const std::optional<std::uint64_t> count = framework.write_count(array_)) return *count;
  if (!layout().device.is_cpu()) return 0;
  Operand now;  // The memory may have moved.
  framework.describe(array_, {"fuse", "a captured array"}, now);
  return sample_of(now.view);
}

void Captured::check_unchanged() const {
  if (!is_watched_ || state() == first_state_) return;
  fail(ErrorKind::value, "fuse", "the function changed a ", layout().dtype, " array of shape ",
       layout().shape,
       " after using it, but the kernels read it only once the function has returned. Use a copy of it, or "
       "change it after the call");
}

}  // namespace tilewave::python
