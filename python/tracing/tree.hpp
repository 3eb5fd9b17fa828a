// Nested tuples, lists and dicts, as a fused function takes and returns them.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "arrays/framework.hpp"

namespace tilewave::python {

/// A copy of `tree` with every leaf replaced, in the order of iteration.
nb::object map_leaves(nb::handle tree, const std::function<nb::object(nb::handle)>& replace);

/// All that a trace can learn from some trees: their structure, their constants, and the layouts of their
/// arrays. Constants are None, numbers, strings, slices and dtypes.
class Fingerprint {
 public:
  using Words = std::vector<std::int64_t>;

  Fingerprint() { words_.reserve(64); }

  void add(std::int64_t word) { words_.push_back(word); }

  /// False, with the fingerprint left useless, if `tree` is large or holds anything but constants. Given a
  /// list of `arrays`, it may hold arrays too, which are appended there in the order of map_leaves.
  bool add(nb::handle tree, std::vector<nb::object>* arrays = nullptr, int depth = 0);

  const Words& words() const { return words_; }
  /// The objects that are known by their addresses, which no others may take while the words are in use.
  const std::vector<nb::object>& pinned() const { return pinned_; }

 private:
  bool add_children(nb::handle container, std::vector<nb::object>* arrays, int depth);
  bool add_constant(nb::handle object);
  bool add_bytes(const char* bytes, Py_ssize_t size);
  void add_array(nb::handle array);
  void add_address(const void* address) { add(reinterpret_cast<std::intptr_t>(address)); }
  void pin(nb::handle object);

  Words words_;
  std::vector<nb::object> pinned_;
};

inline bool is_constant(nb::handle tree) { return Fingerprint().add(tree); }

}  // namespace tilewave::python
