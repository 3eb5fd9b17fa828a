#include <array>
#include <cstdio>
#include <exception>
#include <new>

#include "api/c/call.hpp"

namespace tilewave::c {
namespace {

// Of a fixed size, because a failure to allocate must be reported too.
thread_local std::array<char, 4096> last_error{};

static_assert(TILEWAVE_ERROR_VALUE + static_cast<int>(ErrorKind::device) == TILEWAVE_ERROR_DEVICE);

tilewave_status report(tilewave_status status, const char* operation, const char* cause) {
  std::snprintf(last_error.data(), last_error.size(), "tilewave.%s: %s", operation, cause);
  return status;
}

}  // namespace

tilewave_status status_of_current_exception(const char* operation) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
    return TILEWAVE_ERROR_VALUE + static_cast<int>(error.kind());
  } catch (const std::bad_alloc&) {
    return report(TILEWAVE_ERROR_MEMORY, operation, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(TILEWAVE_ERROR_INTERNAL, operation, error.what());
  } catch (...) {
    return report(TILEWAVE_ERROR_INTERNAL, operation, "an unknown exception was thrown");
  }
}

}  // namespace tilewave::c

const char* tilewave_last_error() { return tilewave::c::last_error.data(); }
