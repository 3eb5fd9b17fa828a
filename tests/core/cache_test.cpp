#include "core/cache.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <stdexcept>
#include <thread>

#include "support/forking.hpp"

namespace tilewave::test {
namespace {

using Numbers = Cache<int, int>;

/// Asks for `key`, whose value is itself, and tells whether it was already there.
bool hits(Numbers& cache, int key) {
  bool made = false;
  const auto make = [&] {
    made = true;
    return std::make_shared<int>(key);
  };
  return *cache.get(key, make) == key && !made;
}

TEST(Cache, ForgetsTheLeastRecentlyUsed) {
  Numbers cache(2);
  EXPECT_FALSE(hits(cache, 1));
  EXPECT_FALSE(hits(cache, 2));
  EXPECT_TRUE(hits(cache, 1));
  EXPECT_FALSE(hits(cache, 3));
  EXPECT_TRUE(hits(cache, 1));
  EXPECT_FALSE(hits(cache, 2));
}

TEST(Cache, CountsWeightsButKeepsTheNewest) {
  Numbers cache(10, [](const int& value) { return static_cast<std::size_t>(value); });
  for (const int key : {4, 6}) hits(cache, key);
  EXPECT_TRUE(hits(cache, 4));
  EXPECT_FALSE(hits(cache, 50));
  EXPECT_TRUE(hits(cache, 50));
  EXPECT_FALSE(hits(cache, 4));
}

TEST(Cache, AllCanBeEmptiedAtOnce) {
  Numbers numbers(2);
  hits(numbers, 1);
  Cache<int, Numbers> caches(1);
  const std::weak_ptr<const Numbers> inner = caches.get(0, [] { return std::make_shared<Numbers>(1); });
  empty_every_cache();
  EXPECT_TRUE(inner.expired());
  for (const int key : {1, 2}) EXPECT_FALSE(hits(numbers, key));
  EXPECT_TRUE(hits(numbers, 1));
}

TEST(Cache, KeepsNothingOfAFailure) {
  Numbers cache(2);
  EXPECT_THROW(cache.get(1, []() -> Numbers::Pointer { throw std::runtime_error("failed"); }),
               std::runtime_error);
  EXPECT_FALSE(hits(cache, 1));
}

TEST(Cache, ValuesMayUseCachesAsTheyAreMadeAndFreed) {
  Numbers outer(1);
  Numbers inner(2);
  outer.get(0, [&] {
    static const int value = 0;
    hits(inner, 1);
    return Numbers::Pointer(&value, [&](const int*) { hits(inner, 2); });
  });
  hits(outer, 5);
  EXPECT_TRUE(hits(inner, 1));
  EXPECT_TRUE(hits(inner, 2));
}

TEST(Cache, ThreadsThatMakeTheSameValueAtOnceShareOne) {
  Numbers cache(2);
  std::latch both_making(2);
  const auto make = [&] {
    both_making.arrive_and_wait();
    return std::make_shared<int>(7);
  };
  Numbers::Pointer theirs;
  std::thread other([&] { theirs = cache.get(1, make); });
  const Numbers::Pointer ours = cache.get(1, make);
  other.join();
  EXPECT_EQ(ours, theirs);
}

TEST(Cache, WorksInAChildForkedWhileItIsInUse) {
  Numbers cache(2);
  hits(cache, 1);
  const std::jthread user([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) hits(cache, 1);
  });
  for (int round = 0; round < 20; ++round) ASSERT_TRUE(holds_after_fork([&] { return hits(cache, 1); }));
}

}  // namespace
}  // namespace tilewave::test
