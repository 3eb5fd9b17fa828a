#include "core/text.hpp"

#include <cstdio>
#include <cstdlib>

#include "core/lasting.hpp"
#include "tilewave/view.hpp"

namespace tilewave {

bool logging() {
  const bool enabled = lasting([] {
    const char* setting = std::getenv("TILEWAVE_LOG");
    return setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
  });
  return enabled;
}

void log_line(std::string_view line) { std::fputs(text("tilewave: ", line, '\n').c_str(), stderr); }

std::ostream& operator<<(std::ostream& out, DType type) { return out << name_of(type); }

std::ostream& operator<<(std::ostream& out, const Dims& dims) {
  return out << '[' << join(dims, ", ") << ']';
}

std::ostream& operator<<(std::ostream& out, Device device) {
  return device.is_cpu() ? out << "cpu" : out << "cuda:" << device.index;
}

}  // namespace tilewave
