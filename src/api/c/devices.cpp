// Devices, threads and memory.
#include <algorithm>

#include "api/c/call.hpp"
#include "api/default_allocator.hpp"
#include "core/layout.hpp"
#include "tilewave/buffer.hpp"

using namespace tilewave;
using namespace tilewave::c;

namespace {

/// An empty tensor gets an address too.
ByteSpan allocated_span(const Layout& layout) {
  const ByteSpan span = span_of(layout);
  return {span.begin, std::max<std::int64_t>(span.end, 1)};
}

}  // namespace

const char* tilewave_version() { return TILEWAVE_VERSION; }

tilewave_status tilewave_gpu_count(int32_t* count) {
  return guarded("gpu_count", Purpose::run, [&](Call& call) {
    call.required(count, "count") = static_cast<int32_t>(devices().size()) - 1;
  });
}

tilewave_status tilewave_set_num_threads(int32_t count) {
  return guarded("set_num_threads", Purpose::run, [&](Call& /*call*/) { set_num_threads(count); });
}

tilewave_status tilewave_num_threads(int32_t* count) {
  return guarded("num_threads", Purpose::run,
                 [&](Call& call) { call.required(count, "count") = num_threads(); });
}

tilewave_status tilewave_copy_bytes(void* target, tilewave_device target_device, const void* source,
                                    tilewave_device source_device, size_t bytes, void* stream) {
  return guarded("copy_bytes", Purpose::run, [&](Call& call) {
    if (bytes > 0 && (target == nullptr || source == nullptr))
      call.refuse(target == nullptr ? "target" : "source", " is null");
    copy_bytes(target, call.device(target_device, "target"), source, call.device(source_device, "source"),
               bytes, stream);
  });
}

tilewave_status tilewave_synchronize(tilewave_device device, void* stream) {
  return guarded("synchronize", Purpose::run,
                 [&](Call& call) { synchronize(call.device(device, "stream"), stream); });
}

tilewave_status tilewave_contiguous(const void* data, tilewave_dtype dtype, tilewave_device device,
                                    int32_t rank, const int64_t* shape, tilewave_tensor* tensor) {
  return guarded("contiguous", Purpose::describe, [&](Call& call) {
    call.describe(Layout::contiguous(call.dtype(dtype, "tensor"), call.dims(shape, rank, "shape"),
                                     call.device(device, "tensor")),
                  tensor, "tensor");
    tensor->data = const_cast<void*>(data);
  });
}

tilewave_status tilewave_allocate(tilewave_tensor* tensor) {
  return guarded("allocate", Purpose::describe, [&](Call& call) {
    const View view = call.output(tensor, "tensor");
    const ByteSpan span = allocated_span(view);
    void* memory = default_allocator(view.device).allocate(span.size(), view.device, nullptr);
    tensor->data = static_cast<std::byte*>(memory) - span.begin;
  });
}

tilewave_status tilewave_free(tilewave_tensor* tensor) {
  return guarded("free", Purpose::describe, [&](Call& call) {
    const View view = call.output(tensor, "tensor");
    if (view.data == nullptr) return;
    const ByteSpan span = allocated_span(view);
    default_allocator(view.device)
        .deallocate(static_cast<std::byte*>(view.data) + span.begin, span.size(), view.device, nullptr);
    tensor->data = nullptr;
  });
}
