// Printing a kernel's configuration as C++, and the entry point that names it.
#pragma once

#include <initializer_list>
#include <string>

#include "core/text.hpp"
#include "cuda/runtime/kernel.hpp"
#include "tilewave/dtype.hpp"

/// The designated initialiser of one member of `value`.
#define TW_FIELD(name) ("." #name " = " + literal(value.name))

namespace tilewave::cuda {

inline std::string literal(int value) { return std::to_string(value); }
inline std::string literal(bool value) { return value ? "true" : "false"; }
inline std::string literal(DType type) {
  return text("DType::", type == DType::boolean ? "boolean" : tilewave::name_of(type));
}

inline std::string aggregate(const char* type, std::initializer_list<std::string> fields) {
  return text(type, '{', join(fields, ", "), '}');
}

/// A kernel that makes one `call` into cuda/device/<family>/<header>.hpp, in the namespace <family>_kernel.
inline KernelSource entry_point(const char* family, const char* header, const std::string& name,
                                const std::string& attributes, const char* arguments,
                                const std::string& call) {
  return {name, text("#include \"cuda/device/", family, '/', header,
                     ".hpp\"\nusing namespace tilewave;\nusing namespace tilewave::", family,
                     "_kernel;\nextern \"C\" __global__ void ", attributes, ' ', name,
                     "(const __grid_constant__ ", arguments, " arguments) {\n  ", call, ";\n}\n")};
}

}  // namespace tilewave::cuda
