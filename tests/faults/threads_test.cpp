#include <latch>
#include <thread>

#include "faults/graphs.hpp"
#include "faults/jobs.hpp"
#include "support/errors.hpp"
#include "support/forking.hpp"
#include "support/sanitizers.hpp"
#include "tilewave/kernel_cache.hpp"

namespace tilewave::test {
namespace {

constexpr int thread_count = 16;

/// Starts `work(index)` on all threads at one moment, and waits for them.
template <class Work>
void on_all_threads(const Work& work) {
  std::latch ready(thread_count);
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, index] {
      ready.arrive_and_wait();
      work(index);
    });
  }
}

class Concurrency : public DeviceTest {
 public:
  Concurrency() { set_num_threads(4); }
  ~Concurrency() override { set_num_threads(former_threads_); }

 protected:
  /// Large ones too on the CPU, where they contend for the pool.
  static std::vector<StagedJob> jobs_for(int thread) {
    const bool is_large = device().is_cpu() && thread % 4 == 0;
    return staged(is_large ? large_jobs() : small_jobs(2 + thread % 3), device());
  }

 private:
  int former_threads_ = num_threads();
};

TEST_P(Concurrency, SixteenThreadsCallEverythingWhileCachesAreEmptied) {
  // Sixteen compilers at once would take minutes on a small machine.
  for (int thread = 1; thread <= 3; ++thread) ASSERT_TRUE(all_work(jobs_for(thread)));
  clear_plan_cache();
  on_all_threads([](int thread) {
    void* stream = device().is_cpu() || thread % 2 == 0 ? nullptr : new_stream();
    const std::vector<StagedJob> jobs = jobs_for(thread);
    for (std::size_t call = thread; call < thread + 3 * jobs.size(); ++call) {
      const StagedJob& job = jobs[call % jobs.size()];
      job.run({stream});
      if (thread == 1) clear_plan_cache();
      if (thread == 2) set_num_threads(static_cast<int>(1 + call % 5));
      EXPECT_TRUE(job.has_right_result(stream));
    }
  });
}

TEST_P(Concurrency, AForkAfterUseLeavesTheCpuToTheChildAndEverythingToTheParent) {
  const std::vector<StagedJob> jobs = jobs_for(0);
  ASSERT_TRUE(all_work(jobs));
  EXPECT_TRUE(holds_after_fork([] {
    clear_plan_cache();
    return all_work(staged(large_jobs(), Device::cpu()));
  }));
  EXPECT_TRUE(all_work(jobs));
}

TEST_P(Concurrency, AForkDuringWorkLeavesTheChildNoLockTaken) {
  SKIP_WITH_SANITIZER_HEAP("the child may inherit the allocator's own lock");
  const std::vector<StagedJob> jobs = jobs_for(0);
  const std::vector<StagedJob> childs_jobs = staged(small_jobs(), Device::cpu());
  ASSERT_TRUE(all_work(jobs) && all_work(childs_jobs));
  const std::jthread user([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      clear_plan_cache();
      EXPECT_TRUE(all_work(jobs));
    }
  });
  for (int round = 0; round < 20; ++round)
    ASSERT_TRUE(holds_after_fork([&] { return all_work(childs_jobs); }));
}

TEST_ON_EACH_DEVICE(Concurrency);

TEST(GpuFork, AChildThatUsesTheParentsGpuIsToldToBeSpawned) {
  SKIP_WITHOUT_GPU();
  const std::vector<StagedJob> jobs = staged(small_jobs(), Device::cuda());
  ASSERT_TRUE(all_work(jobs));
  for (const StagedJob& job : jobs)
    EXPECT_TRUE(holds_after_fork([&] { return throws(ErrorKind::device, "spawn it", [&] { job.run(); }); }));
}

}  // namespace
}  // namespace tilewave::test
