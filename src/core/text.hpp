// Building messages.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "tilewave/error.hpp"

namespace tilewave {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());  // A program's own locale must not put separators into kernel source.
  out.exceptions(std::ios::badbit);   // Or running out of memory would silently cut a cache's key short.
  (out << ... << parts);
  return out.str();
}

template <class Items>
std::string join(const Items& items, std::string_view separator) {
  std::string joined;
  std::string_view next;
  for (const auto& item : items) {
    joined += text(next, item);
    next = separator;
  }
  return joined;
}

/// Throws "tilewave.<operation>: <parts>".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, std::string_view operation,
                                                 const Parts&... parts) {
  throw Error(kind, text("tilewave.", operation, ": ", parts...));
}

/// Whether TILEWAVE_LOG asks for plans and compilations on standard error.
bool logging();
void log_line(std::string_view line);

}  // namespace tilewave
