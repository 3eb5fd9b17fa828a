// The emulated driver's stream capture. One stream at a time can be captured, in the global mode.
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "emulator/driver.hpp"

namespace emulator {

using tilewave::cuda::CaptureMode;
using tilewave::cuda::CaptureStatus;

using UserObject = std::shared_ptr<void>;

/// An executable graph is a copy of one.
struct Graph {
  std::vector<Work> nodes;
  std::vector<UserObject> objects;
};

namespace {

struct Capture {
  std::mutex mutex;
  void* stream = nullptr;
  Graph* graph = nullptr;
  bool is_spoiled = false;
};

constinit Capture capture;
thread_local CaptureMode thread_mode{};

}  // namespace

Status submit(void* stream, Work work) {
  std::unique_lock lock(capture.mutex);
  if (capture.graph != nullptr && capture.stream == stream) {
    capture.graph->nodes.push_back(std::move(work));
    return Status::success;
  }
  lock.unlock();
  return work();
}

bool is_captured(void* stream) {
  const std::lock_guard lock(capture.mutex);
  return capture.graph != nullptr && capture.stream == stream;
}

Status forbid_during_capture(const char* action) {
  const std::lock_guard lock(capture.mutex);
  if (capture.graph == nullptr) return Status::success;
  capture.is_spoiled = true;
  return refuse(Status::unsupported_in_capture, std::string(action) + " is not allowed during a capture");
}

Status forbid_during_strict_capture(const char* action) {
  return thread_mode == CaptureMode::relaxed ? Status::success : forbid_during_capture(action);
}

// NOLINTBEGIN(readability-identifier-naming): the driver chose these names.

EMULATOR_API Status cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  std::swap(*mode, thread_mode);
  return Status::success;
}

EMULATOR_API Status cuStreamBeginCapture_v2(void* stream, CaptureMode /*mode*/) {
  const std::lock_guard lock(capture.mutex);
  if (stream == nullptr || capture.graph != nullptr)
    return refuse(Status::unsupported_in_capture, "the stream is the default one, or another is captured");
  capture.stream = stream;
  capture.graph = new Graph;
  capture.is_spoiled = false;
  return Status::success;
}

EMULATOR_API Status cuStreamGetCaptureInfo_v2(void* stream, CaptureStatus* status, void* /*id*/,
                                              Graph** graph, void* /*nodes*/, void* /*node_count*/) {
  const std::lock_guard lock(capture.mutex);
  *graph = capture.stream == stream ? capture.graph : nullptr;
  *status = *graph != nullptr ? CaptureStatus::active : CaptureStatus{};
  return require_context();
}

EMULATOR_API Status cuStreamEndCapture(void* /*stream*/, Graph** graph) {
  std::unique_ptr<Graph> finished;
  const std::lock_guard lock(capture.mutex);
  finished.reset(std::exchange(capture.graph, nullptr));
  if (capture.is_spoiled) return refuse(Status::unsupported_in_capture, "a call spoiled the capture");
  *graph = finished.release();
  return Status::success;
}

EMULATOR_API Status cuGraphInstantiateWithFlags(Graph** executable, const Graph* graph,
                                                unsigned long long /*flags*/) {
  *executable = new Graph(*graph);
  return Status::success;
}

EMULATOR_API Status cuGraphLaunch(const Graph* executable, void* /*stream*/) {
  for (const Work& node : executable->nodes) {
    if (const Status status = node(); status != Status::success) return status;
  }
  return Status::success;
}

EMULATOR_API Status cuGraphDestroy(const Graph* graph) {
  delete graph;
  return Status::success;
}
EMULATOR_API Status cuGraphExecDestroy(const Graph* executable) { return cuGraphDestroy(executable); }

// Each of these handles one reference.
EMULATOR_API Status cuUserObjectCreate(UserObject** object, void* pointer, void (*destroy)(void*),
                                       unsigned /*count*/, unsigned /*flags*/) {
  *object = new UserObject(pointer, destroy);
  return Status::success;
}
EMULATOR_API Status cuUserObjectRelease(const UserObject* object, unsigned /*count*/) {
  delete object;
  return Status::success;
}
EMULATOR_API Status cuGraphRetainUserObject(Graph* graph, const UserObject* object, unsigned /*count*/,
                                            unsigned /*flags*/) {
  graph->objects.push_back(*object);
  return Status::success;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace emulator
