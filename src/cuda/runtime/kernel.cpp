#include "cuda/runtime/kernel.hpp"

#include <atomic>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>

#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/layout.hpp"
#include "cuda/runtime/capture.hpp"
#include "cuda/runtime/compiler.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/device.hpp"
#include "cuda/runtime/disk_cache.hpp"
#include "cuda/runtime/nvrtc.hpp"

namespace tilewave::cuda {
namespace {

std::atomic<std::int64_t> load_count = 0;

std::string cubin_of(const KernelSource& source, int architecture) {
  const auto start = std::chrono::steady_clock::now();
  const auto report = [&](const char* action, const std::string& details) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    log_line(text(action, ' ', source.name, " for sm_", architecture, " in ", time.count(), " ms", details));
  };

  const DiskCache disk = DiskCache::from_environment();
  const std::string key = compilation_key(source, architecture);
  if (std::optional<std::string> cubin = disk.find(key)) {
    if (logging()) report("read", " from the disk cache");
    return std::move(*cubin);
  }
  Compilation compiled = compile(source, architecture);
  if (logging()) {
    report("compiled", text(": ", compiled.registers, " registers, ", compiled.spill_bytes,
                            " bytes spilled, ", compiled.stack_bytes, " bytes of stack"));
  }
  disk.store(key, compiled.cubin);
  return std::move(compiled.cubin);
}

struct Unload {
  int device;

  void operator()(ModuleHandle module) const noexcept {
    // The driver first waits for all queued work, in a way that spoils no capture.
    release_on(device, [&](const DeviceContext& context) { context.api.unload_module(module); });
  }
};

using Module = std::unique_ptr<OpaqueModule, Unload>;

Module load_module(const DeviceContext& context, const std::string& cubin) {
  ModuleHandle module = nullptr;
  const Status status = context.api.load_module.attempt(&module, cubin.data());
  if (status == Status::success) return {module, Unload{context.index}};
  if (const int major = driver_major_version(); nvrtc().major > major) {
    throw Error(ErrorKind::device,
                text("tilewave: the NVIDIA driver is for CUDA ", major, " and cannot run what NVRTC ",
                     nvrtc().major, " compiles. Update the driver",
                     major == 12 ? ", or run `pip install nvidia-cuda-nvrtc-cu12`" : ""));
  }
  throw_driver_error(status, context.api.load_module.attempt.name());
}

class LoadedKernel final : public Kernel, public std::enable_shared_from_this<LoadedKernel> {
 public:
  LoadedKernel(const KernelSource& source, int device) : context_(context_of(device)), name_(source.name) {
    const GpuDescription& gpu = describe_device(device);
    const std::string cubin = cubin_of(source, gpu.architecture);
    release_after_graphs();
    const Driver& api = context_.api;
    const ContextScope scope(context_);
    const OutsideCapture outside_capture(api);
    module_ = load_module(context_, cubin);
    api.find_function(&function_, module_.get(), name_.c_str());
    // A kernel may use only 48 KiB unless it asks. The limit reserves nothing, so it asks for all there is.
    int static_bytes = 0;
    api.function_attribute(&static_bytes, FunctionAttribute::static_shared_bytes, function_);
    api.set_function_attribute(function_, FunctionAttribute::dynamic_shared_bytes_limit,
                               gpu.shared_bytes_per_block - static_bytes);
    if (const int bytes = source.shared_bytes_per_multiprocessor; bytes > 0) {
      api.set_function_attribute(function_, FunctionAttribute::shared_percentage,
                                 bytes * 100 / gpu.shared_bytes_per_multiprocessor);
    }
    if (gpu.architecture == 90) api.set_function_attribute(function_, FunctionAttribute::large_clusters, 1);
    ++load_count;
  }

 private:
  void enqueue(const LaunchShape& shape, const void* arguments, void* stream,
               const TableOwners& tables) const override {
    if (shape.blocks < 0 || shape.blocks > std::numeric_limits<int>::max())
      refuse(shape, Status::invalid_value);
    const ContextScope scope(context_);
    if (GraphHandle graph = graph_being_captured(context_.api, stream)) {
      release_after_graphs();
      keep_for_graph(context_.api, graph, shared_from_this());
      for (const auto& table : tables) keep_for_graph(context_.api, graph, table);
    }
    LaunchAttribute attributes[2];
    unsigned count = 0;
    if (shape.starts_early) attributes[count++] = {LaunchAttribute::early_start, {1}};
    if (shape.cluster_blocks > 1)
      attributes[count++] = {LaunchAttribute::cluster_size, {shape.cluster_blocks, 1, 1}};
    const LaunchConfig config{.grid = {static_cast<unsigned>(shape.blocks), 1, 1},
                              .block = {static_cast<unsigned>(shape.threads), 1, 1},
                              .shared_bytes = shape.shared_bytes,
                              .stream = stream,
                              .attributes = attributes,
                              .attribute_count = count};
    const Status status = context_.api.launch.attempt(&config, function_, &arguments, nullptr);
    if (status != Status::success) refuse(shape, status);
  }

  [[noreturn, gnu::cold]] void refuse(const LaunchShape& shape, Status status) const {
    throw_driver_error(status, text("launching ", name_, " on ", shape.blocks, " blocks of ", shape.threads,
                                    " threads with ", shape.shared_bytes, " shared bytes")
                                   .c_str());
  }

  const DeviceContext& context_;
  std::string name_;
  Module module_;
  FunctionHandle function_ = nullptr;
};

using KernelKey = std::pair<KernelSource, int>;

struct KernelKeyHash {
  std::size_t operator()(const KernelKey& key) const {
    return hash_combine(std::hash<std::string>()(key.first.text), key.second);
  }
};

}  // namespace

std::shared_ptr<const Kernel> Kernel::load(const KernelSource& source, int device) {
  // A kernel holds tens of KB of GPU memory, while unloading one waits for the whole device.
  auto& cache = lasting([] { return Cache<KernelKey, Kernel, KernelKeyHash>(2048); });
  return cache.get({source, device}, [&] { return std::make_shared<LoadedKernel>(source, device); });
}

std::int64_t kernels_loaded() { return load_count; }

}  // namespace tilewave::cuda
