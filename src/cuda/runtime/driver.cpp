#include "cuda/runtime/driver.hpp"
#include "core/lasting.hpp"

#include <string>
#include <variant>

namespace tilewave::cuda {
namespace {

void* open_library() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL); }

std::string explain(const Driver& api, Status status) {
  const char* meaning = nullptr;
  api.error_string.attempt(status, &meaning);
  // The driver is initialised before any other call, so only a fork can have undone that.
  const bool forked = status == Status::not_initialized;
  return text(
      meaning != nullptr ? meaning : "unknown error", " (CUDA error ", static_cast<int>(status), ")",
      forked ? "; a process forked after CUDA was first used cannot use it, so spawn it instead" : "");
}

std::variant<Driver, Error> open_driver() {
  void* library = open_library();
  if (library == nullptr) {
    return Error(ErrorKind::device,
                 text("tilewave: a GPU was asked for, but the NVIDIA driver is missing (", dlerror(),
                      "). Install a driver for CUDA 12 or later; in a container, also pass the GPU through"));
  }
  try {
    const Driver api{library};
    const Status status = api.initialize.attempt(0);
    if (status == Status::success) return api;
    return Error(
        ErrorKind::device,
        text("tilewave: a GPU was asked for, but the NVIDIA driver did not start: ", explain(api, status)));
  } catch (const Error& error) {
    return error;
  }
}

const std::variant<Driver, Error>& driver_or_error() {
  return lasting([] { return open_driver(); });
}

}  // namespace

void throw_driver_error(Status status, const char* call) {
  throw Error(status == Status::out_of_memory ? ErrorKind::memory : ErrorKind::device,
              text("tilewave: ", call, " failed: ", explain(driver(), status)));
}

const Driver& driver() {
  if (!has_driver()) throw Error(std::get<Error>(driver_or_error()));
  return std::get<Driver>(driver_or_error());
}

bool has_driver() { return std::holds_alternative<Driver>(driver_or_error()); }

int driver_major_version() {
  int version = 0;
  if (void* library = open_library()) Import<Status(int*)>(library, "cuDriverGetVersion")(&version);
  return version / 1000;
}

}  // namespace tilewave::cuda
