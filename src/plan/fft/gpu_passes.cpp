#include "plan/fft/gpu_passes.hpp"

namespace tilewave {
namespace {

GpuPass pass_of(BlockCore core, const FftPlan& stages, std::int64_t step = 1, std::int64_t shift_count = 1) {
  return {.work = {.core = core,
                   .radices = stages.radices.empty() ? std::vector{1} : stages.radices,
                   .shifted = shift_count > 1},
          .source = {.step = step},
          .target = {.step = step},
          .shift_count = shift_count};
}

/// Columns that are in the same place before and after the pass.
PassAxis columns(std::int64_t extent, std::int64_t distance, std::int64_t shift) {
  return {.extent = extent, .source_index = distance, .target_index = distance, .shift = shift};
}

/// The first pass reverses the order of the signal's digits as it stores, so that the others can work in
/// place and end in natural order.
std::vector<GpuPass> four_step_passes(const FftPlan& plan) {
  std::int64_t done = plan.parts[0].length;
  std::vector<GpuPass> passes = {pass_of(BlockCore::forward, plan.parts[0])};
  passes[0].source.step = plan.length / done;
  for (const FftPlan& part : std::span(plan.parts).subspan(1)) {
    const std::int64_t rest = plan.length / (done * part.length);
    passes[0].axes.push_back({.extent = part.length, .source_index = rest, .target_index = done});
    passes.push_back(pass_of(BlockCore::forward, part, done, done));
    passes.back().axes = {columns(done, 1, 1), columns(rest, done * part.length, 0)};
    done *= part.length;
  }
  return passes;
}

}  // namespace

/// A convolution needs no natural order in between, so all of its passes work in place.
std::vector<GpuPass> convolution_passes(const FftPlan& plan) {
  if (plan.algorithm == FftAlgorithm::stockham) return {pass_of(BlockCore::convolution, plan)};
  std::vector<GpuPass> passes;
  std::vector<GpuPass> way_back;
  std::vector<PassAxis> transformed;
  std::int64_t done = 1;
  for (const FftPlan& part : plan.parts) {
    const std::int64_t rest = plan.length / (done * part.length);
    passes.push_back(pass_of(rest == 1 ? BlockCore::convolution : BlockCore::forward, part, rest, done));
    passes.back().axes = transformed;
    passes.back().axes.push_back(columns(rest, 1, 0));
    if (rest > 1) {
      way_back.push_back(pass_of(BlockCore::inverse, part, rest, rest));
      way_back.back().axes = {columns(rest, 1, 1), columns(done, rest * part.length, 0)};
    }
    transformed.push_back(columns(part.length, rest, done));
    done *= part.length;
  }
  passes.insert(passes.end(), way_back.rbegin(), way_back.rend());
  return passes;
}

std::vector<GpuPass> passes_of(const FftPlan& plan) {
  if (plan.algorithm == FftAlgorithm::four_step) return four_step_passes(plan);
  if (plan.algorithm == FftAlgorithm::bluestein) return convolution_passes(plan.parts[0]);
  if (plan.algorithm == FftAlgorithm::stockham) return {pass_of(BlockCore::forward, plan)};
  GpuPass pass = pass_of(BlockCore::rader, plan.parts[0]);
  pass.work.cofactor = plan.parts[1].radices;
  return {pass};
}

std::int64_t GpuPass::line_count() const {
  std::int64_t count = 1;
  for (const PassAxis& axis : axes) count *= axis.extent;
  return count;
}

}  // namespace tilewave
