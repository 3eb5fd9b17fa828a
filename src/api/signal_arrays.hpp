// Running a signal function on arrays, as a graph of its own.
#pragma once

#include <optional>
#include <string_view>

#include "core/layout.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::signal {

/// `build` takes the first array's value and the second's, if there is one.
template <class Build>
Value traced(const Layout& first, const std::optional<Layout>& second, const Build& build) {
  Graph graph;
  const Value x = graph.input(first);
  return build(x, second ? std::optional(graph.input(*second)) : std::nullopt);
}

inline void run(std::string_view operation, const Value& result, const ConstView& first,
                const std::optional<ConstView>& second, const View& out, const Context& context) {
  check_out(operation, out, result_layout(result));
  const void* inputs[] = {first.data, second ? second->data : nullptr};
  FusedPlan({result}, {out})({inputs, second ? 2U : 1U}, {out.data}, context);
}

}  // namespace tilewave::signal
