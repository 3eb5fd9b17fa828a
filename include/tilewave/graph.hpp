// Graphs of operations, which run in as few passes over memory as possible.
//
//   Graph graph;
//   const Value x = graph.input(x_layout);
//   const Value h = graph.input(h_layout);
//   const FusedPlan matched_filter({abs(fft::ifft(fft::fft(x) * h))});
//   matched_filter({x_data, h_data}, {result_data});
//
// Every operation has an overload on values, with the meaning and the errors of the one on views.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tilewave/attention.hpp"
#include "tilewave/elementwise.hpp"
#include "tilewave/fft.hpp"
#include "tilewave/matmul.hpp"
#include "tilewave/padding.hpp"

namespace tilewave {

/// Larger graphs are refused, since compiling them would take minutes. Promotions and numbers are nodes too.
inline constexpr int max_graph_nodes = 4096;
inline constexpr int max_graph_kernels = 128;

namespace fusion {
struct Nodes;
class Prepared;
}  // namespace fusion

class Term;

/// An array that a graph will compute. It has a type and a shape, but no contents.
class TILEWAVE_EXPORT Value {
 public:
  Value(std::shared_ptr<fusion::Nodes> nodes, int index) : nodes_(std::move(nodes)), index_(index) {}

  /// Its strides are those that the operation would give on its own.
  const Layout& layout() const;
  DType dtype() const { return layout().dtype; }
  const Dims& shape() const { return layout().shape; }
  int rank() const { return layout().rank(); }

  const std::shared_ptr<fusion::Nodes>& nodes() const { return nodes_; }
  int index() const { return index_; }

 private:
  std::shared_ptr<fusion::Nodes> nodes_;
  int index_;
};

/// An operand in a graph: a value, or a number that takes the type of the values it meets.
class Term {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Term(Value value) : value(std::move(value)) {}
  template <class Number>
    requires std::is_constructible_v<elementwise::Scalar, Number>
  Term(Number number) : scalar(number) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<Value> value;
  elementwise::Scalar scalar{0};
};

/// The owner of values that can be combined. One thread at a time may add to it.
class TILEWAVE_EXPORT Graph {
 public:
  Graph();
  /// The graph that `value` is part of.
  explicit Graph(const Value& value) : nodes_(value.nodes()) {}

  /// The next array that a call passes. All are on one device, but for those of rank 0 on the CPU: these are
  /// numbers that can change from call to call.
  Value input(const Layout& layout);

  /// `number` as `dtype`, everywhere.
  Value full(const Dims& shape, const elementwise::Scalar& number, DType dtype);

 private:
  std::shared_ptr<fusion::Nodes> nodes_;
};

// Elementwise operations. At least one operand is a value.

TILEWAVE_EXPORT Value apply(Operation operation, elementwise::List<Term> operands);
TILEWAVE_EXPORT Value astype(const Value& x, DType dtype,
                             elementwise::Order order = elementwise::Order::keep);

#define TILEWAVE_FUNCTION_1(name) \
  inline Value name(const Value& x) { return tilewave::apply(Operation::name, {x}); }
#define TILEWAVE_FUNCTION_2(name) \
  inline Value name(const Term& x1, const Term& x2) { return tilewave::apply(Operation::name, {x1, x2}); }
#define TILEWAVE_FUNCTION_3(name)                                            \
  inline Value name(const Term& condition, const Term& x1, const Term& x2) { \
    return tilewave::apply(Operation::name, {condition, x1, x2});            \
  }
#define TILEWAVE_ROW(name, Functor, arity, ...) TILEWAVE_FUNCTION_##arity(name)
TILEWAVE_OPERATIONS(TILEWAVE_ROW)
#undef TILEWAVE_ROW
#undef TILEWAVE_FUNCTION_1
#undef TILEWAVE_FUNCTION_2
#undef TILEWAVE_FUNCTION_3

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILEWAVE_OPERATOR(symbol, name)                                                   \
  inline Value operator symbol(const Value& x1, const Value& x2) { return name(x1, x2); } \
  template <class Number>                                                                 \
    requires std::is_constructible_v<elementwise::Scalar, Number>                         \
  Value operator symbol(const Value& x1, Number x2) {                                     \
    return name(x1, x2);                                                                  \
  }                                                                                       \
  template <class Number>                                                                 \
    requires std::is_constructible_v<elementwise::Scalar, Number>                         \
  Value operator symbol(Number x1, const Value& x2) {                                     \
    return name(x1, x2);                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
TILEWAVE_OPERATOR(+, add)
TILEWAVE_OPERATOR(-, subtract)
TILEWAVE_OPERATOR(*, multiply)
TILEWAVE_OPERATOR(/, divide)
TILEWAVE_OPERATOR(==, equal)
TILEWAVE_OPERATOR(!=, not_equal)
TILEWAVE_OPERATOR(<, less)
TILEWAVE_OPERATOR(<=, less_equal)
TILEWAVE_OPERATOR(>, greater)
TILEWAVE_OPERATOR(>=, greater_equal)
#undef TILEWAVE_OPERATOR
inline Value operator-(const Value& x) { return negative(x); }

// Views, which cost nothing. Negative axes count from the end.

/// Python's start:stop:step.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

TILEWAVE_EXPORT Value slice(const Value& x, std::int64_t axis, const Slice& range);
/// Drops `axis`, of which it keeps one index. A negative one counts from the end.
TILEWAVE_EXPORT Value select(const Value& x, std::int64_t axis, std::int64_t index);
/// Adds an axis of extent 1, which becomes number `axis`.
TILEWAVE_EXPORT Value expand_dims(const Value& x, std::int64_t axis);
/// Axis i of the result is axis `axes[i]` of x.
TILEWAVE_EXPORT Value transpose(const Value& x, const Dims& axes);
TILEWAVE_EXPORT Value swap_axes(const Value& x, std::int64_t first, std::int64_t second);
TILEWAVE_EXPORT Value broadcast_to(const Value& x, const Dims& shape);
/// Replaces `axis` by two: all whole frames that start at a multiple of `hop`, and their `length` samples.
TILEWAVE_EXPORT Value frames(const Value& x, std::int64_t axis, std::int64_t length, std::int64_t hop);

/// A negative count crops. `reflect` and `wrap` go through x at most once on each side.
TILEWAVE_EXPORT Value pad(const Value& x, std::int64_t axis, std::int64_t before, std::int64_t after,
                          Padding mode = Padding::zeros);

/// Replaces `axis`, which counts frames, and the next, which counts their samples, by a signal of `length`
/// samples. It is the sum of the frames, with frame i starting at `start + i * hop`. x is float32, float64 or
/// complex.
TILEWAVE_EXPORT Value overlap_add(const Value& x, std::int64_t axis, std::int64_t hop, std::int64_t start,
                                  std::int64_t length);

TILEWAVE_EXPORT Value matmul(const Value& a, const Value& b, const MatmulOptions& options = {});

/// As AttentionInputs.
struct AttentionValues {
  Value q;
  Value k;
  Value v;
  std::optional<Value> mask{};
  std::optional<Value> sinks{};
  std::optional<Value> kv_lengths{};
  std::optional<Value> q_offsets{};
  std::optional<Value> kv_offsets{};
  std::optional<Value> page_table{};
};

struct AttentionResults {
  Value out;
  Value lse;
};

TILEWAVE_EXPORT AttentionResults attention(const AttentionValues& inputs,
                                           const AttentionOptions& options = {});

namespace fft {

TILEWAVE_EXPORT Value transform(Kind kind, const Value& x, const Options& options = {});
TILEWAVE_EXPORT Value transform_n(Kind kind, const Value& x, const OptionsN& options = {});
TILEWAVE_EXPORT Value fftshift(const Value& x, const std::optional<Dims>& axes = {});
TILEWAVE_EXPORT Value ifftshift(const Value& x, const std::optional<Dims>& axes = {});

#define TILEWAVE_NAME_TRANSFORM(name)                                  \
  inline Value name(const Value& x, const Options& options = {}) {     \
    return transform(Kind::name, x, options);                          \
  }                                                                    \
  inline Value name##n(const Value& x, const OptionsN& options = {}) { \
    return transform_n(Kind::name, x, options);                        \
  }
TILEWAVE_FFT_KINDS(TILEWAVE_NAME_TRANSFORM)
#undef TILEWAVE_NAME_TRANSFORM

}  // namespace fft

/// The dense layout that a plan gives a result by default, with its axes in the order of the value's strides.
TILEWAVE_EXPORT Layout result_layout(const Value& value);

/// The kernels that compute some values of a graph from its inputs. It may run on several threads at once.
/// Graphs that differ only in their numbers share all of their planning, through a cache.
class TILEWAVE_EXPORT FusedPlan {
 public:
  explicit FusedPlan(elementwise::List<Value> results);
  /// For results with strides of the caller's choice.
  FusedPlan(elementwise::List<Value> results, elementwise::List<Layout> layouts);

  const std::vector<Layout>& result_layouts() const;

  /// `inputs` has the data of all of the graph's inputs, in their order. A result may overlap them, but not
  /// another result.
  void operator()(elementwise::List<const void*> inputs, elementwise::List<void*> results,
                  const Context& context = {}) const;

  /// The kernels, what each holds and the bytes that it moves, as text for people.
  std::string describe() const;

 private:
  std::shared_ptr<const fusion::Prepared> prepared_;
  std::vector<elementwise::detail::Number> numbers_;
};

}  // namespace tilewave
