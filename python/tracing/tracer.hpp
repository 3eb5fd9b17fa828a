// From a call of a Python function to a program, which is remembered where that is safe.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/cache.hpp"
#include "tracing/program.hpp"
#include "tracing/tree.hpp"

namespace tilewave::python {

struct Invocation {
  nb::handle function;
  nb::tuple arguments;
  nb::dict keywords;
};

/// What one call comes to.
struct Recording {
  std::shared_ptr<Program> program;
  std::vector<nb::object> arrays;  ///< For its inputs: the arguments' arrays, then those that were captured.
  nb::object returned;             ///< By the function, with traced values where the program's results go.
};

/// Serves one function, which every call is given. Used with the GIL held, from any number of threads.
class Tracer {
 public:
  /// `find_guards(function)` is tilewave._guards.guards_of.
  explicit Tracer(nb::object find_guards) : find_guards_(std::move(find_guards)) {}

  nb::object call(const Invocation& invocation);
  std::string explain(const Invocation& invocation);

  /// For the garbage collector: a function's globals usually hold its tracer.
  int traverse(visitproc visit, void* arg) const;
  void clear() { guards_ = nb::none(); }

 private:
  /// Enough for the batch sizes of a server. A number that changes on every call only cycles through them.
  static constexpr std::size_t most_recordings = 256;

  /// Empty until a trace is found fit to keep. Its recording has only the captured arrays.
  struct Slot {
    ~Slot();
    mutable std::optional<Recording> recording;
    mutable std::vector<nb::object> pinned;
  };
  struct Hash {
    std::size_t operator()(const Fingerprint::Words& words) const;
  };

  /// Nothing if the function used a value of a trace around it.
  std::optional<Recording> record(const Invocation& invocation);
  bool add_guarded(Fingerprint& fingerprint) const;

  nb::object find_guards_;
  nb::object guards_;            // Invalid before the first call, and None if every call must be traced.
  std::int64_t generation_ = 0;  // Of the guards.
  Cache<Fingerprint::Words, Slot, Hash> slots_{most_recordings};
};

}  // namespace tilewave::python
