#include "tracing/tracer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "arrays/gil.hpp"
#include "core/layout.hpp"
#include "tracing/trace.hpp"

namespace tilewave::python {
namespace {

constexpr Parameter an_argument{"fuse", "an argument"};
constexpr Parameter a_result{"fuse", "a result"};

/// An item of a dict or an attribute of anything else. Invalid if there is none.
nb::object member_of(PyObject* owner, PyObject* name) {
  return PyDict_CheckExact(owner) ? nb::borrow(PyDict_GetItem(owner, name))
                                  : nb::getattr(owner, nb::handle(name), nb::handle());
}

template <class Test>
bool has_leaf(nb::handle tree, const Test& test) {
  bool found = false;
  map_leaves(tree, [&](nb::handle leaf) {
    found = found || test(leaf);
    return nb::none();
  });
  return found;
}

/// `returned`, with the tuple `results` in place of its traced values.
nb::object rebuild(nb::handle returned, nb::handle results) {
  Py_ssize_t next = 0;
  return map_leaves(returned, [&](nb::handle leaf) {
    return is_traced(leaf) ? nb::borrow(PyTuple_GET_ITEM(results.ptr(), next++)) : nb::borrow(leaf);
  });
}

nb::object call_traced(const Invocation& invocation) {
  Trace& trace = Trace::current(an_argument);
  const auto stand_in = [&](nb::handle leaf) {
    return is_array(leaf) ? trace.wrap(trace.add_argument(leaf, an_argument)) : nb::borrow(leaf);
  };
  const nb::object positional = map_leaves(invocation.arguments, stand_in);
  const nb::object named = map_leaves(invocation.keywords, stand_in);
  return checked(PyObject_Call(invocation.function.ptr(), positional.ptr(), named.ptr()));
}

std::optional<Recording> trace(const Invocation& invocation) {
  Trace trace;
  std::vector<Value> results;
  const nb::object returned = map_leaves(call_traced(invocation), [&](nb::handle leaf) {
    if (is_traced(leaf)) {
      results.push_back(trace.value_of(leaf, a_result));
    } else if (!is_array(leaf) && !is_constant(leaf)) {
      a_result.refuse(ErrorKind::type, "is a ", type_name_of(leaf),
                      "; return arrays, alone or in tuples, lists and dicts");
    }
    return nb::borrow(leaf);
  });
  trace.check_captured();
  if (trace.is_dependent()) return std::nullopt;
  return Recording{std::make_shared<Program>("fuse", trace.inputs(), std::move(results)), trace.arrays(),
                   returned};
}

}  // namespace

Tracer::Slot::~Slot() {
  const WithGil held;  // clear_plan_cache comes without it.
  recording.reset();
  pinned.clear();
}

std::size_t Tracer::Hash::operator()(const Fingerprint::Words& words) const {
  return std::accumulate(words.begin(), words.end(), std::size_t{0}, hash_combine);
}

/// Adds the constants that the function reads. False if anything else that it reads has been replaced.
bool Tracer::add_guarded(Fingerprint& fingerprint) const {
  const nb::object guards = guards_;  // Another thread may replace them meanwhile.
  if (!guards.is_valid() || guards.is_none()) return false;
  fingerprint.add(generation_);
  for (const nb::handle guard : nb::borrow<nb::tuple>(guards)) {
    const nb::object value = member_of(PyTuple_GET_ITEM(guard.ptr(), 0), PyTuple_GET_ITEM(guard.ptr(), 1));
    if (PyTuple_GET_SIZE(guard.ptr()) == 3) {
      if (value.ptr() != PyTuple_GET_ITEM(guard.ptr(), 2)) return false;
    } else if (!value.is_valid()) {
      fingerprint.add(std::int64_t{0});
    } else if (!fingerprint.add(value)) {
      return false;
    }
  }
  return true;
}

std::optional<Recording> Tracer::record(const Invocation& invocation) {
  if (guards_.is_valid() && guards_.is_none()) return trace(invocation);
  Fingerprint fingerprint;
  if (!add_guarded(fingerprint)) {
    const nb::object former = std::exchange(guards_, find_guards_(invocation.function));
    ++generation_;
    fingerprint = {};
    if (!add_guarded(fingerprint)) return trace(invocation);
  }
  const std::size_t guarded_words = fingerprint.words().size();
  std::vector<nb::object> arrays;
  if (!fingerprint.add(invocation.arguments, &arrays) || !fingerprint.add(invocation.keywords, &arrays))
    return trace(invocation);

  const auto slot = slots_.get(fingerprint.words(), [] { return std::make_shared<Slot>(); });
  if (const std::optional<Recording>& kept = slot->recording) {
    arrays.insert(arrays.end(), kept->arrays.begin(), kept->arrays.end());
    return Recording{kept->program, std::move(arrays), kept->returned};
  }

  std::optional<Recording> recording = trace(invocation);
  // A function that changes what it reads must run again, and an array that it made must be made anew.
  Fingerprint after;
  const bool repeats =
      recording && add_guarded(after) &&
      std::ranges::equal(after.words(), std::span(fingerprint.words()).first(guarded_words)) &&
      !has_leaf(recording->returned, is_array);
  if (repeats && !slot->recording) {
    const auto captured = recording->arrays.begin() + std::ssize(arrays);
    slot->recording = {recording->program, {captured, recording->arrays.end()}, recording->returned};
    slot->pinned = fingerprint.pinned();
  }
  return recording;
}

std::string Tracer::explain(const Invocation& invocation) {
  if (const std::optional<Recording> recording = record(invocation)) return recording->program->describe();
  fail(ErrorKind::value, "fuse",
       "this function is given traced values, so it has no kernels of its own; explain the outermost one");
}

nb::object Tracer::call(const Invocation& invocation) {
  const bool is_inner = Trace::is_open() && (has_leaf(invocation.arguments, is_traced) ||
                                             has_leaf(invocation.keywords, is_traced));
  const std::optional<Recording> recording = is_inner ? std::nullopt : record(invocation);
  if (!recording) return call_traced(invocation);
  return rebuild(recording->returned, recording->program->run(recording->arrays));
}

int Tracer::traverse(visitproc visit, void* arg) const {
  Py_VISIT(find_guards_.ptr());
  Py_VISIT(guards_.ptr());
  return 0;
}

}  // namespace tilewave::python
