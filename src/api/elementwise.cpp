#include "tilewave/elementwise.hpp"

#include <algorithm>
#include <numeric>

#include "api/elementwise_allocating.hpp"
#include "api/elementwise_numbers.hpp"
#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "plan/elementwise/broadcast.hpp"

namespace tilewave::elementwise {
namespace {

using detail::Number;
using detail::Prepared;
using detail::Request;

/// A request as a few words, which a small call can afford to build and compare.
class Key {
 public:
  explicit Key(const Request& request) {
    const auto& [first, second, third] = request.signature.operands;
    push(request.operation ? static_cast<int>(*request.operation) : operation_count, first, second, third);
    push_layout(request.out);
    for (const Operand& operand : request.operands) push_layout(operand.array);
  }

  /// Word by word: memcmp's wide loads would wait for the stores that just made the key.
  bool operator==(const Key& other) const {
    return std::ranges::equal(words(), other.words(), [](std::int64_t a, std::int64_t b) { return a == b; });
  }

  struct Hash {
    std::size_t operator()(const Key& key) const {
      return std::accumulate(key.words().begin(), key.words().end(), std::size_t{0}, hash_combine);
    }
  };

 private:
  std::span<const std::int64_t> words() const { return {words_.data(), size_}; }

  /// Up to four small fields in one word.
  template <class... Fields>
  void push(Fields... fields) {
    std::uint64_t word = 0;
    ((word = word << 16 | static_cast<std::uint16_t>(fields)), ...);
    words_[size_++] = static_cast<std::int64_t>(word);
  }

  void push_layout(const Layout* layout) {
    if (layout == nullptr) return push(-1, -1, -1, -1);
    push(layout->dtype, layout->device.kind, layout->rank(), layout->byte_strides.size());
    words_[size_++] = layout->device.index;
    for (const std::int64_t extent : layout->shape) words_[size_++] = extent;
    for (const std::int64_t stride : layout->byte_strides) words_[size_++] = stride;
  }

  unsigned size_ = 0;  // Of another type than the words, so that storing one leaves it in a register.
  std::array<std::int64_t, 1 + (most_arity + 1) * (2 + 2 * max_rank)> words_;
};

/// Without numbers, the arrays' types decide the signature. It is then left empty, for `prepare` to work out
/// if the call is new.
Request operation_request(Operation operation, Operands operands, const Layout* out) {
  const bool is_decided = std::ssize(operands) == traits_of(operation).arity &&
                          std::ranges::count(operands, nullptr, &Operand::array) == 0;
  return {operation, is_decided ? Signature{} : signature_of(operation, operands), operands, out};
}

std::shared_ptr<const Prepared> prepare(const Request& request) {
  auto& cache = lasting([] { return Cache<Key, Prepared, Key::Hash>(4096); });
  return cache.get(Key(request), [&] {
    Request whole = request;
    if (whole.operation) whole.signature = signature_of(*whole.operation, whole.operands);
    return std::make_shared<Prepared>(whole);
  });
}

Request cast_request(const Operand& x, const Layout& out) {
  return {std::nullopt, {.result = out.dtype}, {&x, 1}, &out};
}

Number number_of(const Request& request, int input) {
  return number_in(request.signature, input, request.operands[input].scalar);
}

void run_prepared(const Prepared& prepared, const Request& request, void* out, const Context& context) {
  std::array<Number, most_arity> numbers;
  detail::Inputs inputs{};
  for (int input = 0; input < std::ssize(request.operands); ++input) {
    const Operand& operand = request.operands[input];
    if (operand.array == nullptr) numbers[input] = number_of(request, input);
    inputs[input] = operand.array == nullptr ? numbers[input].data() : operand.data;
  }
  prepared.run(inputs, out, context);
}

}  // namespace

Layout result_layout(Operation operation, Operands operands) {
  const Signature signature = signature_of(operation, operands);
  return broadcast_layout(traits_of(operation), operands, signature.result, Order::keep);
}

Layout cast_layout(const Layout& x, DType dtype, Order order) {
  return broadcast_layout(detail::cast_traits, {Operand(x)}, dtype, order);
}

void apply(Operation operation, Operands operands, const View& out, const Context& context) {
  const Request request = operation_request(operation, operands, &out);
  run_prepared(*prepare(request), request, out.data, context);
}

detail::AllocatingCall::AllocatingCall(Operation operation, Operands operands)
    : request_(operation_request(operation, operands, nullptr)), prepared_(prepare(request_)) {}

void detail::AllocatingCall::run(const View& out, const Context& context) const {
  if (out == result_layout()) return run_prepared(*prepared_, request_, out.data, context);
  Request request = request_;
  request.out = &out;
  run_prepared(*prepare(request), request, out.data, context);
}

Plan::Plan(Operation operation, Operands operands, const Layout& out) {
  const Request request{operation, signature_of(operation, operands), operands, &out};
  prepared_ = std::make_shared<Prepared>(request);
  for (int input = 0; input < std::ssize(operands); ++input) {
    numbers_.push_back(operands[input].array == nullptr ? std::optional(number_of(request, input))
                                                        : std::nullopt);
  }
}

Plan::Plan(const Layout& x, const Layout& out)
    : prepared_(std::make_shared<Prepared>(cast_request(Operand(x), out))), numbers_(1) {}

void Plan::operator()(List<const void*> arrays, void* out, const Context& context) const {
  detail::Inputs inputs{};
  std::size_t wanted = 0;
  for (int input = 0; input < std::ssize(numbers_); ++input) {
    if (const std::optional<Number>& number = numbers_[input]) {
      inputs[input] = number->data();
    } else if (++wanted <= arrays.size()) {
      inputs[input] = arrays[wanted - 1];
    }
  }
  if (wanted != arrays.size()) {
    fail(ErrorKind::value, "elementwise.Plan", "it was made for ", wanted, " arrays, but is given ",
         arrays.size());
  }
  prepared_->run(inputs, out, context);
}

std::string Plan::describe() const { return prepared_->describe(); }

}  // namespace tilewave::elementwise

void tilewave::astype(const ConstView& x, const View& out, const Context& context) {
  elementwise::prepare(elementwise::cast_request(x, out))->run({x.data}, out.data, context);
}
