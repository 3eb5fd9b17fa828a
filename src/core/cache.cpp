#include "core/cache.hpp"

#include <pthread.h>

#include <vector>

#include "core/lasting.hpp"

namespace tilewave {
namespace {

std::list<detail::CacheListing::Empty>& listed_caches() {
  return lasting([] { return std::list<detail::CacheListing::Empty>(); });
}

constinit std::mutex mutex;

// At load, since a fork in the middle of a first use would leave the child waiting for that to end.
[[maybe_unused]] const int held_across_fork =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

}  // namespace

std::mutex& cache_mutex() { return mutex; }

detail::CacheListing::CacheListing(Empty empty) {
  const std::lock_guard lock(mutex);
  place_ = listed_caches().insert(listed_caches().end(), std::move(empty));
}

detail::CacheListing::~CacheListing() {
  const std::lock_guard lock(mutex);
  listed_caches().erase(place_);
}

void empty_every_cache() {
  std::vector<std::shared_ptr<void>> contents;  // Outlives the lock, because values may have caches.
  const std::lock_guard lock(mutex);
  contents.reserve(listed_caches().size());
  for (const auto& empty : listed_caches()) contents.push_back(empty());
}

}  // namespace tilewave
