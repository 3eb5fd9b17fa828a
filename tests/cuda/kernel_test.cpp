#include <thread>

#include "core/text.hpp"
#include "cuda/runtime/compiler.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/device.hpp"
#include "cuda/runtime/disk_cache.hpp"
#include "cuda/runtime/embedded_headers.hpp"
#include "cuda/runtime/memory.hpp"
#include "cuda/runtime/nvrtc.hpp"
#include "cuda/small_kernels.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace tilewave::test {
namespace {

using cuda::Kernel;
using GpuProcess = GpuTest;

class GpuKernel : public GpuTest {
 protected:
  /// A kernel that writes `value`, and that is in no cache yet.
  static std::string new_body(int value) {
    static int count = 0;
    return text("data[index] = ", value, "; // ", ++count);
  }
  static int architecture() { return cuda::describe_device(0).architecture; }
  static std::string key_of(const std::string& body) {
    return cuda::compilation_key(small_kernel(body), architecture());
  }
  static float result_of(const std::string& body) { return run_small_kernel(body, {1, 1}).at(0); }

 public:
  TemporaryDirectory folder;
  ScopedVariable cache_folder{"TILEWAVE_CACHE_DIR", folder.path().c_str()};
  cuda::DiskCache disk{folder.path()};
};

TEST_F(GpuKernel, IsLoadedOnceAndKeptOnDisk) {
  const std::string body = new_body(1);
  const std::int64_t before = cuda::kernels_loaded();
  EXPECT_EQ(Kernel::load(small_kernel(body), 0), Kernel::load(small_kernel(body), 0));
  EXPECT_EQ(cuda::kernels_loaded(), before + 1);
  EXPECT_TRUE(disk.find(key_of(body)).has_value());
}

TEST_F(GpuKernel, ComesFromDiskWithoutCompiling) {
  const std::string body = new_body(1);
  disk.store(key_of(body), cuda::compile(small_kernel(new_body(2)), architecture()).cubin);
  EXPECT_EQ(result_of(body), 2);
}

TEST_F(GpuKernel, IsRebuiltFromADamagedEntry) {
  const std::string body = new_body(3);
  disk.store(key_of(body), cuda::compile(small_kernel(body), architecture()).cubin);
  const std::filesystem::directory_entry entry = *std::filesystem::directory_iterator(folder.path());
  std::filesystem::resize_file(entry, entry.file_size() - 100);
  EXPECT_EQ(result_of(body), 3);
  EXPECT_TRUE(disk.find(key_of(body)).has_value());
}

TEST_F(GpuKernel, IsNotTakenFromAnotherVersionOfTheHeadersOrTheCompiler) {
  const std::string other_cubin = cuda::compile(small_kernel(new_body(7)), architecture()).cubin;
  for (const std::string& version : {std::string(cuda::embedded_headers().digest), cuda::nvrtc().identity}) {
    const std::string body = new_body(6);
    std::string key = key_of(body);
    disk.store(key, "");
    const std::filesystem::path entry = *std::filesystem::directory_iterator(folder.path());
    disk.clear();
    key.at(key.find(version)) ^= 1;
    disk.store(key, other_cubin);
    std::filesystem::rename(*std::filesystem::directory_iterator(folder.path()), entry);
    EXPECT_EQ(result_of(body), 6);
    disk.clear();
  }
}

TEST_F(GpuKernel, RunsWithoutAUsableCacheFolder) {
  write_file(folder.path() / "file", "");
  const ScopedVariable unusable("TILEWAVE_CACHE_DIR", (folder.path() / "file" / "cache").c_str());
  EXPECT_EQ(result_of(new_body(4)), 4);
}

TEST_F(GpuKernel, MayUseAllSharedMemory) {
  const int bytes = cuda::describe_device(0).shared_bytes_per_block;
  const std::string body =
      text("shared[", bytes / 4 - 1, " - thread] = thread; __syncthreads(); data[index] = shared[",
           bytes / 4 - 2, " + thread];");
  EXPECT_EQ(run_small_kernel(body, {1, 2, bytes}), (std::vector<float>{1, 0}));
}

TEST_F(GpuKernel, RefusesAnImpossibleShapeAndThenRuns) {
  const std::string body = new_body(5);
  const std::shared_ptr<const Kernel> kernel = Kernel::load(small_kernel(body), 0);
  const float* data = nullptr;
  const auto launch = [&](const cuda::LaunchShape& shape) {
    kernel->launch(shape, static_cast<const void*>(&data), nullptr);
  };
  launch({0, 1});
  EXPECT_TRUE(throws(ErrorKind::device, "small on 4294967297 blocks", [&] { launch({(1LL << 32) + 1, 1}); }));
  EXPECT_TRUE(throws(ErrorKind::device, "of 512 threads", [&] { launch({1, 512}); }));
  EXPECT_TRUE(throws(ErrorKind::device, "1048576 shared bytes", [&] { launch({1, 1, 1 << 20}); }));
  EXPECT_EQ(result_of(body), 5);
}

TEST_F(GpuKernel, RunsFromAnyThreadAndLeavesItsContextAlone) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int value = 0; value < 4; ++value) {
    threads.emplace_back([value, body = new_body(value)] {
      EXPECT_EQ(result_of(body), value);
      EXPECT_EQ(current_context(), nullptr);
      const cuda::ContextScope scope(cuda::context_of(0));
      EXPECT_EQ(result_of(body), value);
      EXPECT_EQ(current_context(), cuda::context_of(0).handle);
    });
  }
}

TEST_F(GpuProcess, LogsEachKernelOnRequest) {
  const ScopedVariable log("TILEWAVE_LOG", "1");
  const auto load = [] { Kernel::load(small_kernel(""), 0); };
  expect_in_new_process(load, "compiled small for sm_.* ms: .* registers|read small");
  expect_in_new_process(load, "read small for sm_.* ms from the disk cache");
}

TEST_F(GpuProcess, StaticObjectsMayHoldGpuResourcesUntilExit) {
  expect_in_new_process([] {
    static const std::shared_ptr<const Kernel> kernel = Kernel::load(small_kernel(""), 0);
    static const cuda::Table table(std::vector<std::byte>(8), 0);
    static const Buffer buffer(8, Device::cuda());
  });
}

}  // namespace
}  // namespace tilewave::test
