// Streams and CUDA graphs, as a program that calls the library would make them.
#pragma once

#include "cuda/runtime/context.hpp"
#include "tilewave/device.hpp"

namespace tilewave::test {

/// It does not wait for the default stream, and lasts as long as the process.
inline void* new_stream() {
  const cuda::ContextScope scope(cuda::context_of(0));
  void* stream = nullptr;
  cuda::driver().create_stream(&stream, cuda::stream_non_blocking);
  return stream;
}

/// The work that `queue(context)` puts on a stream, captured in the strictest mode. As in PyTorch, only the
/// executable graph is kept.
class CapturedGraph {
 public:
  template <class Queue>
  explicit CapturedGraph(const Queue& queue) {
    call<void*, cuda::CaptureMode>("cuStreamBeginCapture_v2", stream_, cuda::CaptureMode::global);
    void* graph = nullptr;
    try {
      queue(Context{stream_});
    } catch (...) {
      call("cuStreamEndCapture", stream_, &graph);
      call("cuGraphDestroy", graph);
      throw;
    }
    call("cuStreamEndCapture", stream_, &graph);
    call("cuGraphInstantiateWithFlags", &executable_, graph, 0ULL);
    call("cuGraphDestroy", graph);
  }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() { call("cuGraphExecDestroy", executable_); }

  void replay() const {
    call("cuGraphLaunch", executable_, stream_);
    call("cuStreamSynchronize", stream_);
  }

 private:
  template <class... Parameters>
  static void call(const char* name, Parameters... arguments) {
    const cuda::ContextScope scope(cuda::context_of(0));
    cuda::DriverCall<Parameters...>(cuda::driver().library, name)(arguments...);
  }

  void* stream_ = new_stream();
  void* executable_ = nullptr;
};

}  // namespace tilewave::test
