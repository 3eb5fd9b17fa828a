// A finished graph, run on Python's arrays.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "arrays/framework.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::python {

/// Its graph does not change any more, and it is used with the GIL held.
class Program {
 public:
  /// `operation` is the name in errors. `inputs` are all of the graph's, in their order.
  Program(std::string operation, std::vector<Value> inputs, std::vector<Value> results);

  /// A tuple of the results, from arrays that have the inputs' layouts.
  nb::object run(std::span<const nb::object> arrays);

  std::string describe() const;

 private:
  std::string operation_;
  std::vector<Value> inputs_;
  std::vector<Value> results_;
  std::vector<Layout> result_layouts_;
  std::shared_ptr<const FusedPlan> plan_;  // For the strides that the latest results had.
};

}  // namespace tilewave::python
