// Running out of memory at any point of a call gives an exception, and the next call works.
#include <new>

#include "cuda/small_kernels.hpp"
#include "faults/failing_heap.hpp"
#include "faults/jobs.hpp"
#include "support/errors.hpp"
#include "tilewave/tilewave.hpp"

namespace tilewave::test {
namespace {

enum class Outcome { untouched, recovered, threw };

Outcome run_on_failing_heap(const StagedJob& job, std::int64_t successes) {
  const FailingHeap heap(successes);
  try {
    job.run();
  } catch (const std::bad_alloc&) {
    return Outcome::threw;
  }
  return FailingHeap::has_failed() ? Outcome::recovered : Outcome::untouched;
}

/// Fails each of a first call's allocations in turn, or beyond `all_of_the_first` ever fewer of them.
void expect_recovery_on_the_host(const std::vector<StagedJob>& jobs, int all_of_the_first) {
  for (const StagedJob& job : jobs) {
    int throws = 0;
    Outcome outcome = Outcome::threw;
    for (std::int64_t successes = 0; outcome != Outcome::untouched;
         successes += 1 + successes / all_of_the_first) {
      clear_plan_cache();
      outcome = run_on_failing_heap(job, successes);
      throws += outcome == Outcome::threw ? 1 : 0;
      if (outcome == Outcome::threw) job.run();
      ASSERT_TRUE(job.has_right_result()) << "after allocation " << successes << " failed";
    }
    EXPECT_GT(throws, 0);
  }
}

TEST(OutOfHostMemory, InASmallCall) { expect_recovery_on_the_host(staged(small_jobs(), Device::cpu()), 100); }

TEST(OutOfHostMemory, InACallOnSeveralThreads) {
  const int former_threads = num_threads();
  set_num_threads(3);
  expect_recovery_on_the_host(staged(large_jobs(), Device::cpu()), 3);
  set_num_threads(former_threads);
}

class EmptyAllocator final : public Allocator {
 public:
  struct Empty : std::exception {};

  void* allocate(std::size_t /*bytes*/, Device /*device*/, void* /*stream*/) override { throw Empty(); }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, Device /*device*/,
                  void* /*stream*/) noexcept override {
    ADD_FAILURE() << "nothing was allocated";
  }
};

using OutOfWorkspace = DeviceTest;

TEST_P(OutOfWorkspace, TheCallersAllocatorThrowsWhatItLikes) {
  const StagedJob job(reverse_job(192), device());
  EmptyAllocator allocator;
  EXPECT_THROW(job.run({.allocator = &allocator}), EmptyAllocator::Empty);
  EXPECT_TRUE(job.works());
}

TEST_P(OutOfWorkspace, MoreThanTheDeviceHasIsRefusedWithNothingWritten) {
  const DeviceArray<float> array(std::vector<float>{1, 2}, device());
  // Only the first of its elements exists, but the overlap with the result asks for a copy of all between
  // them.
  const View vast = strided_view(array.data() + 1, {2}, {std::int64_t{1} << 52}, device());
  const auto call = [&] { astype(vast, view(array.data(), {2}, device())); };
  if (device().is_cpu()) {
    EXPECT_THROW(call(), std::bad_alloc);
  } else {
    EXPECT_TRUE(throws(ErrorKind::memory, "cuda:0 is out of memory", call));
  }
  EXPECT_EQ(array.to_vector(), (std::vector<float>{1, 2}));
  EXPECT_TRUE(all_work(staged(small_jobs(), device())));
}

TEST_ON_EACH_DEVICE(OutOfWorkspace);

/// Filling a real GPU would fail the tests that run beside this one.
using OutOfGpuMemory = EmulatorTest;

TEST_F(OutOfGpuMemory, AtAnyTableOrWorkspaceOfAFirstCall) {
  const cuda::Import<std::size_t(std::size_t)> set_free_bytes(cuda::driver().library,
                                                              "tilewave_emulator_set_free_bytes");
  const std::vector<StagedJob> jobs = staged(small_jobs(), Device::cuda());
  clear_plan_cache();
  int refusals = 0;
  for (const StagedJob& job : jobs) {
    for (std::size_t bytes = 0;; bytes += 64 + bytes / 2) {
      const std::size_t plenty = set_free_bytes(bytes);
      const bool was_refused = throws(ErrorKind::memory, "cuda:0 is out of memory", [&] { job.run(); });
      clear_plan_cache();
      ASSERT_EQ(set_free_bytes(plenty), bytes) << "the call leaked";
      if (was_refused) job.run();
      ASSERT_TRUE(job.has_right_result());
      clear_plan_cache();
      if (!was_refused) break;
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 10);
}

}  // namespace
}  // namespace tilewave::test
