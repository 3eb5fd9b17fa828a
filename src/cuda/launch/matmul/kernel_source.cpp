#include "cuda/launch/matmul/kernel_source.hpp"

#include "core/text.hpp"
#include "cuda/launch/expression_source.hpp"
#include "cuda/launch/literals.hpp"
#include "plan/matmul/gpu_plan.hpp"

namespace tilewave::cuda {
namespace {

using cuda::literal;

std::string literal(MatmulMethod method) { return text("MatmulMethod::", matmul_plan::name_of(method)); }

std::string literal(const MatmulTiling& value) {
  return aggregate("MatmulTiling",
                   {TW_FIELD(method), TW_FIELD(rows), TW_FIELD(columns), TW_FIELD(depth), TW_FIELD(threads),
                    TW_FIELD(resident), TW_FIELD(stages), TW_FIELD(across), TW_FIELD(cluster),
                    TW_FIELD(staged), TW_FIELD(pads_b), TW_FIELD(is_persistent), TW_FIELD(in_doubles)});
}

std::string literal(const matmul_kernel::Access& value) {
  return aggregate("Access", {TW_FIELD(along_depth), TW_FIELD(dense), TW_FIELD(alignment), TW_FIELD(whole),
                              TW_FIELD(is_read_once)});
}

std::string literal(const matmul_kernel::SideAccess& value) {
  return aggregate("SideAccess",
                   {TW_FIELD(type), TW_FIELD(is_number), TW_FIELD(has_rows), TW_FIELD(has_columns),
                    TW_FIELD(is_dense), TW_FIELD(piece), TW_FIELD(alignment)});
}

std::string literal(const matmul_kernel::Config& value) {
  return aggregate(
      "Config", {TW_FIELD(tiling), TW_FIELD(type), TW_FIELD(product_type), TW_FIELD(out_type), TW_FIELD(a),
                 TW_FIELD(b), TW_FIELD(out), TW_FIELD(splits), TW_FIELD(has_nested_batch), TW_FIELD(wide)});
}

std::string literal(const matmul_kernel::PackConfig& value) {
  return aggregate("PackConfig", {TW_FIELD(active), TW_FIELD(from), TW_FIELD(to), TW_FIELD(alignment),
                                  TW_FIELD(dense), TW_FIELD(splits), TW_FIELD(wide)});
}

}  // namespace

KernelSource source_of(const matmul_kernel::Config& config, bool joins,
                       const elementwise::Expression& epilogue,
                       std::span<const matmul_kernel::SideAccess> sides) {
  const MatmulTiling& tiling = config.tiling;
  const char* method = matmul_plan::name_of(tiling.method);
  const char* function = joins ? "join_splits" : method;
  const bool is_plain = epilogue.steps.empty();
  std::string parts = is_plain ? "KeepProduct" : spelled(epilogue, [&](const elementwise::Step& step) {
    return matmul_plan::is_narrow_gelu(epilogue, step) ? "NarrowGelu" : "";
  });
  for (std::size_t side = 0; side < sides.size(); ++side)
    parts += text(",\n    SideOperand<", side, ", ", literal(sides[side]), '>');
  KernelSource source =
      entry_point("matmul", method, text("tilewave_matmul_", function, '_', tiling.rows, 'x', tiling.columns),
                  text("__launch_bounds__(", tiling.threads, ", ", tiling.resident, ')',
                       tiling.cluster > 1 ? text(" __cluster_dims__(", tiling.cluster, ", 1, 1)") : ""),
                  sides.empty() ? "Arguments" : "FusedArguments",
                  text(function, '<', literal(config), ",\n  Epilogue<", parts, ">>(arguments)"));
  if (!is_plain)
    source.text.insert(
        0, "#include \"cuda/device/expression.hpp\"\n#include \"cuda/device/matmul/narrow_gelu.hpp\"\n");
  return source;
}

KernelSource source_of(const matmul_kernel::PackConfig& a, const matmul_kernel::PackConfig& b) {
  return entry_point("matmul", "pack", "tilewave_matmul_pack",
                     text("__launch_bounds__(", matmul_kernel::pack_threads, ')'), "PackArguments",
                     text("pack<", literal(a), ",\n       ", literal(b), ">(arguments)"));
}

}  // namespace tilewave::cuda
