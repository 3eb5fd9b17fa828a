#include "tilewave/fft.hpp"

#include <utility>
#include <vector>

#include "api/default_allocator.hpp"
#include "api/fft_call.hpp"
#include "api/overlap.hpp"
#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "cpu/fft/family.hpp"
#include "cuda/launch/fft/executor.hpp"
#include "plan/fft/fast_length.hpp"

namespace tilewave::fft {
namespace {

using Memory = Sweep::Memory;

/// The arguments that a plan depends on.
struct Request {
  Layout x;
  Layout out;
  Question question;

  bool operator==(const Request&) const = default;
};

struct RequestHash {
  std::size_t operator()(const Request& request) const {
    return hash_combine(hash_combine(hash_of(request.x), hash_of(request.out)),
                        static_cast<int>(request.question.kind));
  }
};

template <class Problem>
std::unique_ptr<FftExecutor> make_executor(const Problem& problem, Device device) {
  return device.is_cpu() ? cpu::fft::make_executor(problem) : cuda::make_fft_executor(problem, device.index);
}

}  // namespace

/// A validated call with its back end's executors.
class detail::Prepared {
 public:
  Prepared(const Question& question, const Layout& x, const Layout& out) : device_(x.device) {
    const FftCall call = checked_call(question, x);
    check_out(question.operation(), out, result_of(call, x));
    if (out.element_count() == 0) return;

    std::vector<Sweep> sweeps = sweeps_of(call, x, out);
    // Padding an empty axis makes the sweeps before it empty.
    std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.target.element_count() == 0; });
    // The pair of sweeps that includes the finest axis may run as one.
    const std::size_t pair = takes_half_spectrum(call.kind) ? sweeps.size() - 2 : 0;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      const Sweep& first = sweeps[i];
      std::unique_ptr<FftExecutor> executor;
      if (i == pair && sweeps.size() > 1) executor = make_executor(plane_of(first, sweeps[i + 1]), device_);
      const Sweep& last = executor ? sweeps[++i] : first;
      add_stage(executor ? std::move(executor) : make_executor(first.problem, device_), first, last);
    }
    if (logging())
      log_line(text(question.operation(), " of ", x.dtype, x.shape, " on ", device_, ": ", describe()));
  }

  void run(const void* x, void* out, const Context& context) const {
    // The shortest transforms take less time than the general case does to set up.
    if (stages_.size() != 1 || workspace_bytes_ > 0 || overlap(x, stages_[0].source, out, stages_[0].target))
      return run_stages(x, out, context);
    stages_[0].executor->run(static_cast<const std::byte*>(x), static_cast<std::byte*>(out), context);
  }

  [[gnu::noinline]] void run_stages(const void* x, void* out, const Context& context) const {
    const Workspace workspace(workspace_bytes_, device_, context, large_workspace_allocator(device_));
    const auto writable = [&](Memory memory) {
      return memory == Memory::output ? static_cast<std::byte*>(out) : workspace.data();
    };
    for (const Stage& stage : stages_) {
      const std::byte* source =
          stage.from == Memory::input ? static_cast<const std::byte*>(x) : writable(stage.from);
      std::byte* target = writable(stage.to);
      if (stage.source.size() == 0 || !overlap(source, stage.source, target, stage.target) ||
          (stage.in_place && source == target)) {
        stage.executor->run(source, target, context);
      } else {
        stage.executor->run(InputCopy(source, stage.source, device_, context).data(), target, context);
      }
    }
  }

  std::string describe() const {
    std::vector<std::string> lines;
    lines.reserve(stages_.size());
    for (const Stage& stage : stages_)
      lines.push_back((stages_.size() > 1 ? stage.axes : "") + stage.executor->describe());
    return lines.empty() ? "nothing to do: the result is empty" : join(lines, "\n");
  }

  std::size_t table_bytes() const {
    std::size_t bytes = 0;
    for (const Stage& stage : stages_) bytes += stage.executor->table_bytes();
    return bytes;
  }

 private:
  struct Stage {
    std::unique_ptr<const FftExecutor> executor;
    Memory from;
    Memory to;
    ByteSpan source;
    ByteSpan target;
    bool in_place;
    std::string axes;
  };

  void add_stage(std::unique_ptr<FftExecutor> executor, const Sweep& first, const Sweep& last) {
    const bool in_place = first.source.dtype == last.target.dtype &&
                          first.source.byte_strides == last.target.byte_strides && executor->runs_in_place();
    stages_.push_back({std::move(executor), first.from, last.to, span_of(first.source), span_of(last.target),
                       in_place,
                       &first == &last ? text("axis ", first.axis, ": ")
                                       : text("axes ", first.axis, " and ", last.axis, ": ")});
    if (last.to == Memory::workspace)
      workspace_bytes_ = std::max(workspace_bytes_, stages_.back().target.size());
  }

  Device device_;
  std::vector<Stage> stages_;
  std::int64_t workspace_bytes_ = 0;
};

namespace {

using detail::Prepared;

std::shared_ptr<const Prepared> prepare(const Request& request) {
  // At most 1 GiB of tables and, as each plan counts for 256 KiB more, 4096 plans.
  auto& cache = lasting([] {
    return Cache<Request, Prepared, RequestHash>(std::size_t{1} << 30, [](const Prepared& plan) {
      return plan.table_bytes() + (std::size_t{1} << 18);
    });
  });
  return cache.get(request,
                   [&] { return std::make_shared<Prepared>(request.question, request.x, request.out); });
}

}  // namespace

Layout result_layout(Kind kind, const Layout& x, const Options& options) {
  return result_of(checked_call({kind, options}, x), x);
}

Layout result_layout_n(Kind kind, const Layout& x, const OptionsN& options) {
  return result_of(checked_call({kind, options}, x), x);
}

void transform(Kind kind, const ConstView& x, const View& out, const Options& options,
               const Context& context) {
  prepare({x, out, {kind, options}})->run(x.data, out.data, context);
}

void transform_n(Kind kind, const ConstView& x, const View& out, const OptionsN& options,
                 const Context& context) {
  prepare({x, out, {kind, options}})->run(x.data, out.data, context);
}

std::int64_t next_fast_len(std::int64_t target, bool real) {
  if (target < 0 || target > largest_fast_length) {
    fail(ErrorKind::value, "fft.next_fast_len", "target must be from 0 to ", largest_fast_length, ", but is ",
         target);
  }
  if (target < 2) return target;
  // A real transform of even length is a complex one of half that length, and one of odd length costs twice
  // as much.
  return real ? 2 * fastest_length_from((target + 1) / 2) : fastest_length_from(target);
}

Plan::Plan(std::shared_ptr<const Prepared> prepared) : prepared_(std::move(prepared)) {}

Plan::Plan(Kind kind, const Layout& x, const Layout& out, const Options& options)
    : Plan(prepare({x, out, {kind, options}})) {}

Plan Plan::over_axes(Kind kind, const Layout& x, const Layout& out, const OptionsN& options) {
  return Plan(prepare({x, out, {kind, options}}));
}

void Plan::operator()(const void* x, void* out, const Context& context) const {
  prepared_->run(x, out, context);
}

std::string Plan::describe() const { return prepared_->describe(); }

}  // namespace tilewave::fft
