// Prints a kernel's configuration as the template arguments of fft_kernel::transform.
#include "core/text.hpp"
#include "cuda/launch/fft/kernel_config.hpp"
#include "cuda/launch/literals.hpp"

namespace tilewave::cuda {
namespace {

using fft_kernel::Block;
using fft_kernel::Form;
using fft_kernel::Port;
using fft_kernel::Step;

using cuda::literal;

std::string literal(fft_kernel::Work work) { return text("Work{", static_cast<int>(work), '}'); }
std::string literal(fft_kernel::Format format) { return text("Format{", static_cast<int>(format), '}'); }

std::string literal(const Form& form) {
  std::vector<std::string> terms;
  for (const auto& [divisor, coefficient] : form.terms) {
    if (coefficient != 0) terms.push_back(text('{', divisor, ", ", coefficient, '}'));
  }
  return text("{{", join(terms, ", "), "}}");
}

std::string literal(const fft_kernel::Start& value) {
  return aggregate("Start", {TW_FIELD(warms_tables), TW_FIELD(takes_turn)});
}

std::string literal(const Block& value) {
  return aggregate(
      "Block",
      {TW_FIELD(threads), TW_FIELD(lines), TW_FIELD(cluster), TW_FIELD(tile_lines), TW_FIELD(rank),
       TW_FIELD(wide), TW_FIELD(split), TW_FIELD(ragged), TW_FIELD(backward), TW_FIELD(reads_ahead),
       TW_FIELD(mirrored_axis), TW_FIELD(shift_axes), TW_FIELD(length), TW_FIELD(line_offset),
       TW_FIELD(zero_offset), TW_FIELD(first_kept_slot), TW_FIELD(kept_slots), TW_FIELD(kept_offset)});
}

std::string literal(const Port& value) {
  return aggregate(
      "Port", {TW_FIELD(format), TW_FIELD(type), TW_FIELD(is_inner), TW_FIELD(alignment),
               TW_FIELD(contiguous), TW_FIELD(paired), TW_FIELD(bounded), TW_FIELD(chirped), TW_FIELD(split),
               TW_FIELD(streaming), TW_FIELD(folds), TW_FIELD(tile_pitch), TW_FIELD(tile_rows)});
}

std::string literal(const Step& value) {
  return aggregate(
      "Step", {TW_FIELD(work),    TW_FIELD(loads),         TW_FIELD(stores),        TW_FIELD(items),
               TW_FIELD(group),   TW_FIELD(radix),         TW_FIELD(loaded),        TW_FIELD(stored),
               TW_FIELD(pairs),   TW_FIELD(line),          TW_FIELD(point),         TW_FIELD(point_step),
               TW_FIELD(offset),  TW_FIELD(offset_step),   TW_FIELD(position),      TW_FIELD(permutation),
               TW_FIELD(twiddle), TW_FIELD(twiddle_count), TW_FIELD(twiddle_start), TW_FIELD(shift_slot)});
}

}  // namespace

KernelSource source_of(const FftKernelConfig& config) {
  std::string name = "tilewave_fft";
  std::vector<std::string> passes;
  for (const PassConfig& pass : config.passes) {
    std::vector<std::string> parameters = {literal(config.precision),
                                           literal(pass.block),
                                           literal(pass.source),
                                           literal(pass.target),
                                           pass.before,
                                           pass.middle,
                                           pass.after};
    for (const Step& step : pass.steps.steps) parameters.push_back(literal(step));
    passes.push_back(text("Pass<", join(parameters, ",\n         "), '>'));
    name += text('_', pass.block.length);
  }
  const KernelShape& shape = config.shape;
  const std::string cluster = shape.cluster > 1 ? text(" __cluster_dims__(", shape.cluster, ", 1, 1)") : "";
  KernelSource source = entry_point(
      "fft", "kernel", name, text("__launch_bounds__(", shape.threads, ", ", shape.resident, ')', cluster),
      text("Arguments<", passes.size(), ", ", config.rank, ", ", config.words.size(), '>').c_str(),
      text("transform<", literal(config.start), ",\n    ", join(passes, ",\n    "), ">(arguments)"));
  source.shared_bytes_per_multiprocessor = config.shared_bytes_per_multiprocessor;
  return source;
}

}  // namespace tilewave::cuda
