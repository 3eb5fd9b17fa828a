// Caches let go of tables and kernels at any time. Queued work and CUDA graphs must not notice.
#include <chrono>
#include <thread>

#include "cuda/small_kernels.hpp"
#include "faults/graphs.hpp"
#include "faults/jobs.hpp"
#include "tilewave/kernel_cache.hpp"

namespace tilewave::test {
namespace {

class GpuEviction : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped()) return;
    clear_plan_cache();
    jobs_ = staged(small_jobs(), Device::cuda());
    if (!is_emulated()) jobs_.emplace_back(fft_job(2, 100003), Device::cuda());
  }

  void run_jobs(const Context& context) const {
    for (const StagedJob& job : jobs_) job.run(context);
  }

  void expect_right_results(void* stream = nullptr) const {
    for (const StagedJob& job : jobs_) EXPECT_TRUE(job.has_right_result(stream));
  }

  /// Frees all that can be, and fills what was freed with other values.
  static void evict() {
    clear_plan_cache();
    std::vector<std::unique_ptr<cuda::Table>> squatters;
    for (std::size_t bytes = 256; bytes < (1 << 23); bytes *= 2)
      squatters.push_back(std::make_unique<cuda::Table>(std::vector(bytes, std::byte{0xFF}), 0));
  }

  std::vector<StagedJob> jobs_;
};

TEST_F(GpuEviction, SparesQueuedWork) {
  void* stream = new_stream();
  run_jobs({stream});
  expect_right_results(stream);
  const DeviceArray<float> counter(std::vector<float>{0});
  const float* data = counter.data();
  cuda::Kernel::load(small_kernel("for (int i = 0; i < 100000; ++i) data[0] = atomicAdd(data, 1.0f) + 1;"), 0)
      ->launch({1, 1}, static_cast<const void*>(&data), stream);
  run_jobs({stream});
  evict();
  expect_right_results(stream);
  EXPECT_EQ(counter.to_vector()[0], 100000);
}

TEST_F(GpuEviction, SparesAGraphOfFirstCalls) {
  const CapturedGraph graph([&](const Context& context) { run_jobs(context); });
  EXPECT_FALSE(jobs_[0].has_right_result()) << "the capture ran its work";
  for (int round = 0; round < 2; ++round) {
    graph.replay();
    expect_right_results();
    evict();
  }
}

TEST_F(GpuEviction, DoesNotSpoilACapture) {
  const StagedJob other(fft_job(3, 60), Device::cuda());
  EXPECT_TRUE(all_work(jobs_));
  const CapturedGraph graph([&](const Context& context) {
    evict();
    run_jobs(context);
    std::thread([&] {
      other.run({new_stream()});
      evict();
    }).join();
  });
  graph.replay();
  expect_right_results();
}

TEST_F(GpuEviction, FreesWhatOnlyAGraphHeldOnceThatIsGone) {
  const DeviceArray<float> array(1);
  const float* data = array.data();
  std::weak_ptr<const cuda::Kernel> watched_kernel;
  std::weak_ptr<const cuda::Table> watched_table;
  {
    const CapturedGraph graph([&](const Context& context) {
      const auto kernel = cuda::Kernel::load(small_kernel(""), 0);
      const auto table = std::make_shared<const cuda::Table>(std::vector<std::byte>(8), 0);
      kernel->launch({1, 1}, static_cast<const void*>(&data), context.stream, {table});
      watched_kernel = kernel;
      watched_table = table;
    });
    graph.replay();
    clear_plan_cache();
    EXPECT_FALSE(watched_kernel.expired() || watched_table.expired());
  }
  // The driver tells of a graph's end on a thread of its own.
  for (int wait = 0; wait < 1000 && !(watched_kernel.expired() && watched_table.expired()); ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    clear_plan_cache();
  }
  EXPECT_TRUE(watched_kernel.expired() && watched_table.expired());
}

}  // namespace
}  // namespace tilewave::test
