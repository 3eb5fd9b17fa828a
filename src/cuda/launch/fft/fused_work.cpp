#include "cuda/launch/fft/fused_work.hpp"

#include "core/layout.hpp"
#include "cuda/launch/expression_source.hpp"
#include "cuda/launch/literals.hpp"
#include "plan/fusion/spectral.hpp"

namespace tilewave::cuda {
namespace {

using fft_kernel::Operand;
using fft_kernel::Reach;
using fft_kernel::SideConfig;
using fusion::RowOperand;
using fusion::Side;

using cuda::literal;
std::string literal(Reach reach) { return text("Reach{", static_cast<int>(reach), '}'); }
std::string literal(Padding padding) { return text("Padding{", static_cast<int>(padding), '}'); }

std::string literal(const Operand& value) {
  return aggregate("Operand", {TW_FIELD(type), TW_FIELD(reach), TW_FIELD(word), TW_FIELD(alignment),
                               TW_FIELD(paired), TW_FIELD(is_padded)});
}

std::string literal(const SideConfig& value) {
  return aggregate("SideConfig", {TW_FIELD(word), TW_FIELD(rank), TW_FIELD(wide), TW_FIELD(cropped),
                                  TW_FIELD(has_boundary), TW_FIELD(padding)});
}

std::string rounded_formula(const elementwise::Expression& expression) {
  return spelled(expression, [&](const elementwise::Step& step) {
    const DType type = expression.type_of(step.arguments[0]);
    if (step.operation == Operation::multiply && is_complex(type)) return "rounded::Multiply";
    return step.operation == Operation::abs && type == DType::complex64 ? "rounded::Abs" : "";
  });
}

/// The elements of a signal that a side works on.
struct Elements {
  std::int64_t first = 0;
  std::int64_t count = 0;
  bool in_pairs = false;
  bool cropped = false;
};

class SideWriter {
 public:
  SideWriter(const Side& side, Elements elements, const GpuPass& pass, std::span<const int> alignments,
             FftKernelConfig& config)
      : side_(side), elements_(elements), pass_(pass), alignments_(alignments), config_(config) {}

  /// Its operands are the arrays from `array` on, and the result, if it has one, is the next.
  std::string type(const fft_kernel::Block& block, const std::string& formula, int array,
                   const RowOperand* result = nullptr) {
    const SideConfig own{next_word(),
                         block.rank,
                         block.wide,
                         elements_.cropped,
                         side_.boundary.has_value(),
                         side_.boundary ? side_.boundary->mode : Padding::zeros};
    config_.words.insert(config_.words.end(), {elements_.first, elements_.count});
    if (const auto& boundary = side_.boundary) {
      add_track(boundary->start, boundary->count,
                [&](int axis) { return axis < 0 ? boundary->point_step : boundary->row_steps[axis]; });
    }
    std::string operands;
    for (const RowOperand& operand : side_.operands) operands += ", " + literal(add(operand, array++));
    return text("Side<", literal(own), ",\n           ", formula, ",\n           ",
                literal(result != nullptr ? add(*result, array) : Operand{}), operands, '>');
  }

 private:
  int next_word() const { return static_cast<int>(config_.words.size()); }

  /// `step_along` takes an axis of the rows, or -1 for the elements.
  template <class StepAlong>
  void add_track(std::int64_t start, std::int64_t extra, const StepAlong& step_along) {
    config_.words.insert(config_.words.end(),
                         {start - elements_.first * step_along(-1), step_along(-1), extra});
    for (const PassAxis& axis : pass_.axes)
      config_.words.push_back(axis.batch_axis < 0 ? 0 : step_along(axis.batch_axis));
  }

  Operand add(const RowOperand& array, int index) {
    const int size = size_of(array.type);
    Operand operand{.type = array.type, .word = next_word(), .is_padded = array.is_padded};
    config_.patches.push_back({operand.word, index, array.is_number ? size : 0});
    if (array.is_number) {
      config_.words.insert(config_.words.end(), {0, 0});
      return operand;
    }
    const auto stride_along = [&](int axis) { return stride_of(array, side_, axis); };
    add_track(side_.boundary ? side_.boundary->start * array.position_stride : 0, array.position_stride,
              stride_along);

    const std::int64_t stride = stride_along(-1);
    operand.reach = stride == 0 ? Reach::per_line : stride == size ? Reach::contiguous : Reach::strided;
    const std::span track = std::span(config_.words).subspan(operand.word);
    std::uint64_t bits = alignments_[index] | track[fft_kernel::Track::start];
    for (const std::int64_t step : track.subspan(fft_kernel::Track::rows)) bits |= step;
    operand.paired = elements_.in_pairs && stride == size && alignment_of(bits) >= std::min(2 * size, 16) &&
                     array.position_stride % size == 0;
    operand.alignment =
        alignment_of(operand.paired ? 2 * size : bits | stride | array.position_stride | size);
    return operand;
  }

  const Side& side_;
  Elements elements_;
  const GpuPass& pass_;
  std::span<const int> alignments_;
  FftKernelConfig& config_;
};

std::string middle_type(const FftJob& job, const std::string& side) {
  const auto bins = job.is_paired() ? "tangled" : job.problem.is_real() ? "folded" : "all";
  return text("Middle<", job.problem.precision == DType::float32 ? "float" : "double", ", Bins::", bins, ", ",
              literal(job.problem.scale != 1), ", ", side, '>');
}

}  // namespace

void add_fused_work(const fusion::SpectralProblem& problem, std::span<const int> alignments,
                    const FftJob& job, const GpuKernel& kernel, FftKernelConfig& config) {
  const auto first_of_middle = static_cast<int>(problem.before.operands.size());
  const auto first_of_after = static_cast<int>(alignments.size() - 1 - problem.after.operands.size());
  for (std::size_t i = 0; i < kernel.passes.size(); ++i) {
    const GpuPass& pass = kernel.passes[i];
    PassConfig& own = config.passes[i];
    if (job.fusion.before && !pass.source.is_inner) {
      own.before = SideWriter(problem.before, {0, problem.transform.input_count, own.source.paired}, pass,
                              alignments, config)
                       .type(own.block, spelled(problem.before.expression), 0);
    }
    if (pass.work.middle) {
      const Side& middle = problem.round_trip.value().middle;
      own.middle =
          middle_type(job, SideWriter(middle, {}, pass, alignments, config)
                               .type(own.block, rounded_formula(middle.expression), first_of_middle));
    }
    if (job.fusion.after && !pass.target.is_inner) {
      own.target.paired = own.target.paired && problem.first_kept % 2 == 0 && problem.kept % 2 == 0;
      const Elements kept{problem.first_kept, problem.kept, own.target.paired,
                          problem.first_kept > 0 || problem.kept < elements_reached(job, own.steps, false)};
      own.after =
          SideWriter(problem.after, kept, pass, alignments, config)
              .type(own.block, rounded_formula(problem.after.expression), first_of_after, &problem.result);
    }
  }
}

}  // namespace tilewave::cuda
