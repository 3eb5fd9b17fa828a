#include "tilewave/attention.hpp"

#include "arrays/call.hpp"
#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "bindings/traced.hpp"

namespace tilewave::python {
namespace {

/// The places of the parameters that all three signatures share. The options follow `causal` in one order.
enum : std::uint8_t { q, k, v, return_lse = 10, out };
enum : std::uint8_t { causal, window, scale, softcap, sinks };

bool is_sequence(nb::handle object) { return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr()); }

/// Anything else that is true would hide a mistake, such as a mask passed as `causal`.
bool flag_of(const Arguments& arguments, int index) {
  const nb::handle flag = arguments[index];
  if (!PyLong_Check(flag.ptr()) && !is_numpy_scalar(flag))
    arguments.parameter(index).refuse(ErrorKind::type, "must be a bool, but is a ", type_name_of(flag));
  return PyObject_IsTrue(flag.ptr()) == 1;
}

Causal causal_of(const Arguments& arguments, int index) {
  if (PyUnicode_Check(arguments[index].ptr()))
    return arguments.choice(index, {"bottom_right", "top_left"}) == 0 ? Causal::bottom_right
                                                                      : Causal::top_left;
  return flag_of(arguments, index) ? Causal::bottom_right : Causal::none;
}

std::optional<std::int64_t> window_side(nb::handle pair, int side, const Parameter& parameter) {
  if (is_sequence(pair) && PySequence_Fast_GET_SIZE(pair.ptr()) == 2) {
    PyObject* item = PySequence_Fast_GET_ITEM(pair.ptr(), side);
    if (item == Py_None) return std::nullopt;
    const Py_ssize_t keys = PyNumber_AsSsize_t(item, nullptr);
    if (PyErr_Occurred() == nullptr) return keys;
    PyErr_Clear();
  }
  parameter.refuse(ErrorKind::type, "must be (left, right), each a number of keys or None, but is ",
                   repr_of(pair));
}

AttentionOptions options_of(const Arguments& arguments, int first) {
  AttentionOptions options;
  if (arguments.has(first + causal)) options.causal = causal_of(arguments, first + causal);
  if (const int index = first + window; arguments.has(index)) {
    options.window_left = window_side(arguments[index], 0, arguments.parameter(index));
    options.window_right = window_side(arguments[index], 1, arguments.parameter(index));
  }
  if (arguments.has(first + scale)) options.scale = arguments.number(first + scale);
  if (arguments.has(first + softcap)) options.softcap = arguments.number(first + softcap);
  return options;
}

/// NumPy reads Python's floats as float64, which attention does not take, so they become float32.
nb::object array_of(const Arguments& arguments, int index) {
  const nb::handle object = arguments[index];
  if (!is_sequence(object) && !PyFloat_CheckExact(object.ptr())) return nb::borrow(object);
  Operand list;
  numpy_framework().describe(object, arguments.parameter(index), list);
  return list.view.dtype == DType::float64 ? list.owner.attr("astype")(numpy_dtype_of(DType::float32))
                                           : list.owner;
}

/// An array that not every form takes, and its place in the signature.
struct Extra {
  int index;
  std::optional<ConstView> AttentionInputs::* view;
  std::optional<Value> AttentionValues::* value;
  bool is_required;
};

/// Reads the arrays as views or as values, whichever `member` of an Extra names.
template <class Inputs, class Member, class Read>
Inputs inputs_of(const Arguments& arguments, int first_option, std::initializer_list<Extra> extras,
                 Member member, const Read& read) {
  const auto input = [&](int index) { return read(array_of(arguments, index), index); };
  Inputs inputs{input(q), input(k), input(v)};
  for (const Extra& extra : extras) {
    if (extra.is_required || arguments.has(extra.index)) inputs.*(extra.*member) = input(extra.index);
  }
  if (arguments.has(first_option + sinks)) inputs.sinks = input(first_option + sinks);
  return inputs;
}

nb::object attend(const Arguments& arguments, int first_option, std::initializer_list<Extra> extras) {
  const AttentionOptions options = options_of(arguments, first_option);
  const bool wants_lse = arguments.has(return_lse) && flag_of(arguments, return_lse);
  if (arguments.are_traced()) {
    const TracedCall call(arguments, out);
    const auto read = [&](nb::handle array, int index) { return call.input(array, index); };
    const AttentionResults results =
        attention(inputs_of<AttentionValues>(arguments, first_option, extras, &Extra::value, read), options);
    return wants_lse ? nb::make_tuple(call.result(results.out), call.result(results.lse))
                     : call.result(results.out);
  }

  Call call(arguments.operation());
  const auto read = [&](nb::handle array, int index) -> ConstView {
    return call.input(array, arguments.parameter(index).name);
  };
  const auto inputs = inputs_of<AttentionInputs>(arguments, first_option, extras, &Extra::view, read);
  const AttentionLayouts layouts = attention_layouts(inputs, options);
  AttentionOutputs outputs{arguments.has(out) ? call.write_to(arguments[out]) : call.allocate(layouts.out)};
  if (wants_lse) outputs.lse = call.allocate(layouts.lse);
  return call.run([&](const Context& context) { attention(inputs, outputs, options, context); });
}

nb::object attend_dense(const Arguments& arguments) {
  return attend(arguments, 4,
                {{3, &AttentionInputs::mask, &AttentionValues::mask, false},
                 {9, &AttentionInputs::kv_lengths, &AttentionValues::kv_lengths, false}});
}

nb::object attend_packed(const Arguments& arguments) {
  return attend(arguments, 5,
                {{3, &AttentionInputs::q_offsets, &AttentionValues::q_offsets, true},
                 {4, &AttentionInputs::kv_offsets, &AttentionValues::kv_offsets, true}});
}

nb::object attend_paged(const Arguments& arguments) {
  return attend(arguments, 5,
                {{3, &AttentionInputs::page_table, &AttentionValues::page_table, true},
                 {4, &AttentionInputs::kv_lengths, &AttentionValues::kv_lengths, true}});
}

constexpr const char* dense_doc = R"(softmax(scale * q @ k.T + mask) @ v, without the scores in memory.

Parameters
----------
q : array
    [batch..., heads, queries, dim] of float16, bfloat16 or float32, with any strides.
k, v : array
    [batch..., kv_heads, keys, dim], of q's type; v may have another dim. Each of their heads serves
    heads // kv_heads neighbouring heads of q. Their batch broadcasts to q's.
mask : array, optional
    Broadcasts to [batch..., heads, queries, keys]. A bool is true where a query attends; float32 or q's
    type is added to the scores.
causal : bool or "top_left"
    A query sees no key after its own. With True the last query's own key is the last key; with
    "top_left" the first query's is the first, as in PyTorch.
window : (left, right), optional
    How many keys a query sees before and after its own. None leaves a side open.
scale : float, optional
    By default 1 / sqrt(dim).
softcap : float, optional
    Scores become softcap * tanh(score / softcap) before the mask is added.
sinks : array, optional
    [heads], float32 or q's type: the score of one more key, whose value is zero.
kv_lengths : array, optional
    [batch...] of int32 or int64, on q's device: how many of the keys each sequence has.
return_lse : bool
    Whether to return the logarithm of each query's softmax denominator too.
out : array, optional
    Receives the result, whose shape, dtype and device it must have. It may overlap the inputs.

Returns
-------
out : array
    [batch..., heads, queries, v's dim], with q's type and memory order. A query that sees no key gets 0.
lse : array
    [batch..., heads, queries] of float32, only with return_lse.)";

constexpr const char* packed_doc = R"(Attention within each of several sequences that are packed end to end.

Parameters
----------
q, k, v : array
    [tokens, heads, dim]. k and v may have fewer heads, and other tokens than q.
q_offsets, kv_offsets : array
    [sequences + 1] of int32 or int64, on q's device. Sequence i is the tokens from offsets[i] up to
    offsets[i + 1].

The other arguments are those of attention. The result is [tokens, heads, v's dim], and lse is
[tokens, heads]. Tokens of no sequence get 0.)";

constexpr const char* paged_doc = R"(Attention to keys and values that are kept in pages.

Parameters
----------
q : array
    [batch, heads, queries, dim].
k, v : array
    [pages, kv_heads, page_size, dim], with any strides and page size.
page_table : array
    [batch, pages of a sequence] of int32 or int64, on q's device. Key j of sequence b is in page
    page_table[b, j // page_size].
kv_lengths : array
    [batch] of int32 or int64, on q's device: how many keys each sequence has.

The other arguments and the results are those of attention.)";

}  // namespace

void bind_attention(nb::module_& module) {
  constexpr const char* options = "causal=False, window=None, scale=None, softcap=None, sinks=None";
  constexpr const char* results = ", return_lse=False, out=None)";
  define<attend_dense>(
      module, text("attention(q, k, v, *, mask=None, ", options, ", kv_lengths=None", results), dense_doc);
  define<attend_packed>(
      module, text("attention_varlen(q, k, v, q_offsets, kv_offsets, *, ", options, results), packed_doc);
  define<attend_paged>(module, text("attention_paged(q, k, v, page_table, kv_lengths, *, ", options, results),
                       paged_doc);
}

}  // namespace tilewave::python
