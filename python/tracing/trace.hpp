// Stand-ins for arrays, and the graph to which operations on them are added.
#pragma once

#include <vector>

#include "arrays/framework.hpp"
#include "tilewave/graph.hpp"
#include "tracing/captured.hpp"

namespace tilewave::python {

/// What a fused function is given in place of an array.
struct Traced {
  Value value;
  const Framework* framework;  ///< The one that the result will have, whose customs the value follows.
};

/// Whether `object` is any framework's array. Lists and scalars are not.
bool is_array(nb::handle object);

/// While it exists, operations on traced values in this thread are added to its graph.
class Trace {
 public:
  Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  static bool is_open();
  /// The innermost trace of this thread. Without one, `parameter` has met a value that outlived its trace.
  static Trace& current(const Parameter& parameter);

  /// Makes `array` the graph's next input.
  Value add_argument(nb::handle array, const Parameter& parameter);
  /// An input that has no array.
  Value add_input(const Layout& layout);

  /// A traced value's own, or an input for an array, list or scalar that the function found elsewhere.
  Value value_of(nb::handle object, const Parameter& parameter);

  nb::object wrap(const Value& value) const;

  /// Throws if the function has written to an array that it had used.
  void check_captured() const;

  const std::vector<Value>& inputs() const { return inputs_; }
  const std::vector<nb::object>& arrays() const { return arrays_; }
  /// Whether it has used a value of a trace around it, so that its graph cannot run alone.
  bool is_dependent() const { return is_dependent_; }

 private:
  Value add_input(const Layout& layout, nb::handle array);
  Value capture(nb::handle object, const Parameter& parameter);
  bool owns(const Value& value) const;

  Trace* outer_;
  Graph graph_;
  std::vector<Value> inputs_;
  std::vector<nb::object> arrays_;  // For each input.
  std::vector<Captured> captured_;
  const Framework* leader_;
  bool is_dependent_ = false;
};

}  // namespace tilewave::python
