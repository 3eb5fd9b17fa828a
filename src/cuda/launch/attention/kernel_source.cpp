#include "cuda/launch/attention/kernel_source.hpp"

#include "core/text.hpp"
#include "cuda/launch/literals.hpp"

namespace tilewave::cuda {
namespace {

using attention_kernel::Config;
using cuda::literal;

const char* function_of(AttentionMethod method) {
  return method == AttentionMethod::warpgroups ? "warpgroups" : "warps";
}

std::string literal(AttentionMethod method) { return text("AttentionMethod::", function_of(method)); }

std::string literal(const AttentionTiling& value) {
  return aggregate("AttentionTiling",
                   {TW_FIELD(method), TW_FIELD(rows), TW_FIELD(keys), TW_FIELD(key_columns),
                    TW_FIELD(value_columns), TW_FIELD(warps), TW_FIELD(stages), TW_FIELD(query_stages),
                    TW_FIELD(resident), TW_FIELD(staged), TW_FIELD(panel_bytes), TW_FIELD(bias_size)});
}

std::string literal(const attention_kernel::Access& value) {
  return aggregate("Access", {TW_FIELD(dense), TW_FIELD(alignment)});
}

std::string literal(const Config& value) {
  return aggregate("Config", {TW_FIELD(tiling), TW_FIELD(type), TW_FIELD(key_dim), TW_FIELD(value_dim),
                              TW_FIELD(packed), TW_FIELD(paged), TW_FIELD(page_rows), TW_FIELD(has_mask),
                              TW_FIELD(mask_type), TW_FIELD(has_softcap), TW_FIELD(scales_first),
                              TW_FIELD(misaligned), TW_FIELD(q), TW_FIELD(k), TW_FIELD(v), TW_FIELD(out)});
}

KernelSource source_of(const char* function, const Config& config, int threads, int resident,
                       const char* arguments = "Arguments") {
  return entry_point("attention", function, text("tilewave_attention_", function),
                     text("__launch_bounds__(", threads, ", ", resident, ')'), arguments,
                     text(function, '<', literal(config), ">(arguments)"));
}

}  // namespace

KernelSource attention_source(const Config& config) {
  const AttentionTiling& tiling = config.tiling;
  return source_of(function_of(tiling.method), config, tiling.threads(tiling.most_teams()), tiling.resident,
                   tiling.uses_warpgroups() ? "MappedArguments" : "Arguments");
}

KernelSource survey_source(const Config& config) {
  Config kept{};
  if (config.has_mask) {
    kept = {.tiling = {.rows = config.tiling.rows, .keys = config.tiling.keys},
            .has_mask = true,
            .mask_type = config.mask_type,
            .misaligned = config.misaligned};
  }
  return source_of("survey", kept, attention_kernel::survey_threads, 1);
}

KernelSource merge_source(const Config& config) {
  const Config kept{
      .type = config.type, .value_dim = config.value_dim, .misaligned = config.misaligned, .out = config.out};
  return source_of("merge", kept, attention_kernel::merge_threads, 1);
}

}  // namespace tilewave::cuda
