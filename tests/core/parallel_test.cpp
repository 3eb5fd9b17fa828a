#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/forking.hpp"
#include "tilewave/device.hpp"

namespace tilewave::test {
namespace {

class ThreadPool : public testing::Test {
 protected:
  void SetUp() override { set_num_threads(4); }
  void TearDown() override { set_num_threads(former_count_); }

 private:
  int former_count_ = num_threads();
};

bool covers_once_in_whole_grains(std::int64_t count, std::int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  std::atomic<bool> well_formed = true;
  parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
    if (begin % grain != 0 || begin >= end || end > count) well_formed = false;
    for (std::int64_t index = begin; index < std::min(end, count); ++index) ++visits[index];
  });
  return well_formed && std::ranges::all_of(visits, [](int times) { return times == 1; });
}

/// How many threads take part in a job whose ranges wait until `expected` have.
std::size_t threads_taking_part(std::size_t expected) {
  std::mutex mutex;
  std::condition_variable arrived;
  std::set<std::thread::id> threads;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  parallel_for(64, 1, [&](std::int64_t, std::int64_t) {
    std::unique_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    arrived.notify_all();
    arrived.wait_until(lock, deadline, [&] { return threads.size() >= expected; });
  });
  return threads.size();
}

TEST_F(ThreadPool, ALimitHoldsForItsOwnThreadAndScope) {
  {
    const ThreadLimit limit(2);
    const ThreadLimit looser(3);
    EXPECT_EQ(num_threads(), 2);
    std::thread([] { EXPECT_EQ(num_threads(), 4); }).join();
  }
  EXPECT_EQ(num_threads(), 4);
}

TEST_F(ThreadPool, CoversEveryIndexOnce) {
  for (const std::int64_t grain : {1, 3, 64}) {
    for (std::int64_t count = 0; count < 300; ++count) {
      ASSERT_TRUE(covers_once_in_whole_grains(count, grain)) << count << " by " << grain;
    }
  }
}

TEST_F(ThreadPool, CountsPast32Bits) {
  const std::int64_t count = (std::int64_t{1} << 40) + 1;
  std::atomic<std::int64_t> covered = 0;
  parallel_for(count, 1000, [&](std::int64_t begin, std::int64_t end) { covered += end - begin; });
  EXPECT_EQ(covered, count);
}

TEST_F(ThreadPool, UsesAsManyThreadsAsAllowed) {
  for (const int count : {4, 2, 1}) {
    set_num_threads(count);
    EXPECT_EQ(threads_taking_part(count), count);
  }
}

TEST_F(ThreadPool, ServesNestedAndSimultaneousCalls) {
  const auto nest = [] {
    for (int round = 0; round < 100; ++round) {
      parallel_for(8, 1, [](std::int64_t, std::int64_t) { EXPECT_TRUE(covers_once_in_whole_grains(50, 2)); });
    }
  };
  const std::jthread other(nest);
  nest();
}

TEST_F(ThreadPool, RethrowsFromAnyRangeAndThenGoesOn) {
  for (std::int64_t failing = 0; failing < 64; ++failing) {
    const auto body = [&](std::int64_t /*begin*/, std::int64_t end) {
      if (end > failing) throw std::range_error("failed");
    };
    EXPECT_THROW(parallel_for(64, 1, body), std::range_error);
  }
  EXPECT_EQ(threads_taking_part(4), 4);
}

TEST_F(ThreadPool, HasAllItsThreadsInAChildForkedWhileItIsBusy) {
  ASSERT_EQ(threads_taking_part(4), 4);
  // The user allocates nothing once it has started, since a child may inherit a sanitizer's heap locked.
  std::latch started(1);
  const std::jthread user([&](const std::stop_token& stop) {
    started.count_down();
    while (!stop.stop_requested()) parallel_for(1000, 1, [](std::int64_t /*begin*/, std::int64_t /*end*/) {});
  });
  started.wait();
  for (int round = 0; round < 5; ++round)
    ASSERT_TRUE(holds_after_fork([] { return threads_taking_part(4) == 4; }));
}

TEST(ThreadCount, ComesFromTheEnvironment) {
  const ScopedVariable count("TILEWAVE_NUM_THREADS", "3");
  expect_in_new_process([] { EXPECT_EQ(num_threads(), 3); });
}

TEST(ThreadCount, NonsenseIsRefused) {
  EXPECT_TRUE(throws(ErrorKind::value, "but is 0", [] { set_num_threads(0); }));
  for (const char* setting : {"0", "-2", "4x", "many", "99999999999"}) {
    const ScopedVariable count("TILEWAVE_NUM_THREADS", setting);
    expect_in_new_process([] { EXPECT_TRUE(throws(ErrorKind::value, "TILEWAVE_NUM_THREADS", num_threads)); });
  }
}

}  // namespace
}  // namespace tilewave::test
