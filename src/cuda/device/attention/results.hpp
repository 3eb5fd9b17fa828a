// Where one row's result goes: to out and lse, or among the partial results if the keys are split.
#pragma once

#include "cuda/device/attention/softmax.hpp"
#include "cuda/device/attention/work.hpp"
#include "math/exponential.hpp"

namespace tilewave::attention_kernel {

/// What turns the sums over a denominator into results.
template <Config C>
TW_INLINE float inverse_of(Denominator denominator) {
  const float total = denominator.total;
  const float inverse = C.type == DType::float32 ? 1 / total : scalar::rough_quotient(1.0F, total);
  return total == 0 ? 0 : inverse;
}

/// Adds a row's sink to its denominator, and returns what turns its sums into results.
template <Config C>
TW_INLINE float close(const Arguments& arguments, const Work& work, Row row, Denominator& denominator) {
  if (!work.has_sink) return inverse_of<C>(denominator);
  const Array& sinks = arguments.sinks;
  const char* address = sinks.data + row.head * sinks.head;
  const float sink =
      sinks.wide ? read_entry<C, float>(address) : bias_of(read_entry<C, Element<C.type>>(address));
  const float factor = join(denominator, {sink, 1}).own;
  return factor * inverse_of<C>(denominator);
}

template <Config C>
TW_INLINE void write_lse(const Arguments& arguments, const Work& work, Row row, Denominator denominator) {
  if (arguments.lse.data == nullptr) return;
  store<C.misaligned ? 1 : 4>(row_address(arguments.lse, work, row),
                              denominator.peak + scalar::log(denominator.total));
}

/// Writes those of a run that lie within the row. `column` is a multiple of their number.
template <Config C, class Elements>
TW_INLINE void write_run(const Array& out, char* row, int column, const Elements& run) {
  constexpr int size = size_of(C.type);
  constexpr int count = sizeof(Elements) / size;
  if (C.out.dense && column + count <= C.value_dim) {
    store<C.out.alignment>(row + column * size, run);
  } else if constexpr (!C.out.dense || C.value_dim % count != 0) {
    const auto elements = memory::from_bytes<Run<Element<C.type>, count>>(run);
    TW_UNROLL
    for (int i = 0; i < count; ++i) {
      if (column + i < C.value_dim)
        store<C.out.alignment>(row + (column + i) * out.column, elements.values[i]);
    }
  }
}

TW_INLINE bool is_split(const Arguments& arguments) { return arguments.partials.rows != nullptr; }

TW_INLINE unsigned partial_index(const Arguments& arguments, const Work& work, Row row) {
  const auto count = [](const Divisor& divisor) { return static_cast<unsigned>(divisor.value()); };
  const unsigned head = work.batch * arguments.partials.batch_heads + row.head;
  const unsigned query = head * count(arguments.partials.queries) + work.query_offset + row.query;
  return query * count(arguments.schedule.splits) + work.split;
}

TW_INLINE float* partial_row(const Arguments& arguments, unsigned index) {
  return arguments.partials.rows + 1LL * index * arguments.partials.pitch;
}

template <Config C>
TW_INLINE void write_denominator(const Arguments& arguments, const Work& work, Row row,
                                 Denominator denominator) {
  if (work.column != 0) return;
  if (is_split(arguments)) {
    arguments.partials.denominators[partial_index(arguments, work, row)] = denominator;
  } else {
    write_lse<C>(arguments, work, row, denominator);
  }
}

}  // namespace tilewave::attention_kernel
