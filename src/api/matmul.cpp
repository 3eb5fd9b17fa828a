#include "tilewave/matmul.hpp"

#include <algorithm>

#include "api/overlap.hpp"
#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "cpu/matmul/executor.hpp"
#include "cuda/launch/matmul/executor.hpp"
#include "plan/elementwise/promotion.hpp"

namespace tilewave {
namespace {

constexpr const char* operation = "matmul";

bool is_multipliable(DType type) { return is_float(type) && !is_float8(type); }

DType checked_type(const Layout& a, const Layout& b) {
  const std::optional<DType> type = elementwise::common_type(a.dtype, b.dtype);
  if (type && is_multipliable(*type)) return *type;
  fail(ErrorKind::type, operation, "a is ", a.dtype, " and b is ", b.dtype,
       ", but their common type must be float16, bfloat16, float32 or float64");
}

Dims checked_shape(const Layout& a, const Layout& b) {
  const auto refuse = [&](const auto&... reason) {
    fail(ErrorKind::value, operation, reason..., " (a is ", a.shape, ", b is ", b.shape, ")");
  };
  if (a.rank() == 0 || b.rank() == 0) refuse("a factor needs at least one axis");
  const std::int64_t columns_of_a = a.shape[a.rank() - 1];
  const std::int64_t rows_of_b = b.shape[std::max(b.rank() - 2, 0)];
  if (columns_of_a != rows_of_b) refuse("a has ", columns_of_a, " columns, but b has ", rows_of_b, " rows");

  Dims shape;
  for (int from_end = std::max(a.rank(), b.rank()); from_end > 2; --from_end) {
    const auto extent_of = [&](const Layout& x) {
      return from_end <= x.rank() ? x.shape[x.rank() - from_end] : 1;
    };
    if (extent_of(a) != extent_of(b) && extent_of(a) != 1 && extent_of(b) != 1)
      refuse("batches of ", extent_of(a), " and ", extent_of(b), " do not broadcast");
    shape.push_back(extent_of(a) == 1 ? extent_of(b) : extent_of(a));
  }
  if (a.rank() > 1) shape.push_back(a.shape[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape[b.rank() - 1]);
  return shape;
}

/// The arguments that a plan depends on.
struct Request {
  Layout a;
  Layout b;
  Layout out;
  MatmulOptions options;

  bool operator==(const Request&) const = default;
};

struct RequestHash {
  std::size_t operator()(const Request& request) const {
    return hash_combine(hash_combine(hash_of(request.a), hash_of(request.b)), hash_of(request.out));
  }
};

}  // namespace

/// A validated request with its back end's executor.
class detail::PreparedMatmul {
 public:
  PreparedMatmul(const Layout& a, const Layout& b, const Layout& out, const MatmulOptions& options)
      : device_(a.device) {
    check_out(operation, out, matmul_layout(a, b, options));
    if (out.element_count() == 0) return;
    const matmul_plan::Problem problem = matmul_plan::problem_of(a, b, out, checked_type(a, b));
    executor_ = device_.is_cpu() ? cpu::make_matmul_executor(problem)
                                 : cuda::make_matmul_executor(problem, device_.index);
    a_span_ = span_of(a);
    b_span_ = span_of(b);
    out_span_ = span_of(out);
    if (logging())
      log_line(
          text("matmul of ", a.dtype, a.shape, " and ", b.dtype, b.shape, " on ", device_, ": ", describe()));
  }

  void run(const void* a, const void* b, void* out, const Context& context) const {
    if (!executor_) return;
    std::optional<InputCopy> a_copy;
    std::optional<InputCopy> b_copy;
    const auto intact = [&](const void* factor, ByteSpan span, std::optional<InputCopy>& copy) {
      if (span.size() == 0 || !overlap(factor, span, out, out_span_))
        return static_cast<const std::byte*>(factor);
      return copy.emplace(factor, span, device_, context).data();
    };
    executor_->run(intact(a, a_span_, a_copy), intact(b, b_span_, b_copy), nullptr,
                   static_cast<std::byte*>(out), context);
  }

  std::string describe() const {
    return executor_ ? executor_->describe() : "nothing to do: the result is empty";
  }

 private:
  Device device_;
  std::unique_ptr<const matmul_plan::Executor> executor_;
  ByteSpan a_span_;
  ByteSpan b_span_;
  ByteSpan out_span_;
};

static std::shared_ptr<const detail::PreparedMatmul> prepare(const Request& request) {
  auto& cache = lasting([] { return Cache<Request, detail::PreparedMatmul, RequestHash>(4096); });
  return cache.get(request, [&] {
    return std::make_shared<detail::PreparedMatmul>(request.a, request.b, request.out, request.options);
  });
}

Layout matmul_layout(const Layout& a, const Layout& b, const MatmulOptions& options) {
  check_layout(operation, "a", a);
  check_layout(operation, "b", b);
  if (a.device != b.device)
    fail(ErrorKind::value, operation, "a is on ", a.device, ", but b is on ", b.device);
  const Dims shape = checked_shape(a, b);
  const DType type = options.out_dtype.value_or(checked_type(a, b));
  if (!is_multipliable(type))
    fail(ErrorKind::type, operation, "out_dtype must be float16, bfloat16, float32 or float64, but is ",
         type);
  return Layout::contiguous(type, shape, a.device);
}

void matmul(const ConstView& a, const ConstView& b, const View& out, const MatmulOptions& options,
            const Context& context) {
  prepare({a, b, out, options})->run(a.data, b.data, out.data, context);
}

MatmulPlan::MatmulPlan(const Layout& a, const Layout& b, const Layout& out, const MatmulOptions& options)
    : prepared_(prepare({a, b, out, options})) {}

void MatmulPlan::operator()(const void* a, const void* b, void* out, const Context& context) const {
  prepared_->run(a, b, out, context);
}

std::string MatmulPlan::describe() const { return prepared_->describe(); }

}  // namespace tilewave
