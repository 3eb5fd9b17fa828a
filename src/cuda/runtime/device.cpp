#include "cuda/runtime/device.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "core/lasting.hpp"
#include "cuda/runtime/context.hpp"

namespace tilewave::cuda {
namespace {

constexpr int oldest_architecture = 80;

struct Gpu {
  int handle = 0;
  GpuDescription description;
  std::mutex opening;
  std::atomic<const DeviceContext*> context = nullptr;  // Made on first use: it takes hundreds of MB.
};

GpuDescription query_description(int handle) {
  const auto query = [&](DeviceAttribute attribute) {
    int value = 0;
    driver().device_attribute(&value, attribute, handle);
    return value;
  };
  using enum DeviceAttribute;
  return {.architecture = 10 * query(capability_major) + query(capability_minor),
          .multiprocessors = query(multiprocessors),
          .shared_bytes_per_block = query(shared_bytes_per_block),
          .shared_bytes_per_multiprocessor = query(shared_bytes_per_multiprocessor),
          .threads_per_multiprocessor = query(threads_per_multiprocessor),
          .l2_bytes = query(l2_bytes)};
}

std::vector<Gpu> find_gpus() {
  int count = 0;
  driver().device_count(&count);
  std::vector<Gpu> found(count);
  for (int index = 0; index < count; ++index) {
    driver().device_at(&found[index].handle, index);
    found[index].description = query_description(found[index].handle);
  }
  return found;
}

std::vector<Gpu>& gpus() {
  return lasting([] { return find_gpus(); });
}

Gpu& usable_gpu(int device) {
  const auto count = static_cast<int>(gpus().size());
  if (device < 0 || device >= count) {
    throw Error(ErrorKind::device, text("tilewave: there is no cuda:", device, "; the driver reports ", count,
                                        count == 1 ? " GPU" : " GPUs"));
  }
  Gpu& gpu = gpus()[device];
  if (gpu.description.architecture < oldest_architecture) {
    throw Error(ErrorKind::device,
                text("tilewave: cuda:", device, " is an sm_", gpu.description.architecture, " GPU, but sm_",
                     oldest_architecture, " (Ampere) or later is needed"));
  }
  return gpu;
}

DeviceContext open_context(int index, int handle) {
  const Driver& api = driver();
  DeviceContext context{.api = api, .index = index};
  api.retain_primary_context(&context.handle, handle);
  const ContextScope scope(context);
  const OutsideCapture outside_capture(api);
  api.device_memory(&context.memory_bytes, handle);
  api.create_stream(&context.upload_stream, stream_non_blocking);

  // A pool of its own leaves the settings of the default one to the program. Mapping a large workspace anew
  // takes longer than the transform that uses it, but whatever stays cached is lost to other allocators.
  const PoolProperties properties{.device = handle};
  api.create_pool(&context.pool, &properties);
  auto cached_bytes = std::min<std::uint64_t>(context.memory_bytes / 8, std::uint64_t{4} << 30);
  api.set_pool_attribute(context.pool, PoolAttribute::release_threshold, &cached_bytes);
  return context;
}

}  // namespace

int device_count() { return has_driver() ? static_cast<int>(gpus().size()) : 0; }

std::vector<GpuInfo> list_gpus() {
  std::vector<GpuInfo> list;
  for (const Gpu& gpu : gpus()) {
    std::array<char, 256> name{};
    std::size_t memory_bytes = 0;
    driver().device_name(name.data(), name.size() - 1, gpu.handle);
    driver().device_memory(&memory_bytes, gpu.handle);
    list.push_back({Device::cuda(static_cast<int>(list.size())), name.data(), gpu.description.architecture,
                    gpu.description.multiprocessors, static_cast<std::int64_t>(memory_bytes)});
  }
  return list;
}

const GpuDescription& describe_device(int device) { return usable_gpu(device).description; }

const DeviceContext& context_of(int device) {
  Gpu& gpu = usable_gpu(device);
  if (gpu.context == nullptr) {
    const std::lock_guard lock(gpu.opening);
    if (gpu.context == nullptr) gpu.context = new DeviceContext(open_context(device, gpu.handle));
  }
  return *gpu.context;
}

}  // namespace tilewave::cuda
