// The cache behind plans, tables and kernels.
#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace tilewave {

/// The lock of every cache. It is held across fork(), so that a child never inherits it taken.
std::mutex& cache_mutex();

/// Makes every cache of the process forget all its values.
void empty_every_cache();

namespace detail {

/// A cache's place in the list of all.
class CacheListing {
 public:
  /// Empties the cache, under the lock, and returns what was in it.
  using Empty = std::function<std::shared_ptr<void>()>;

  explicit CacheListing(Empty empty);
  CacheListing(const CacheListing&) = delete;
  CacheListing& operator=(const CacheListing&) = delete;
  ~CacheListing();

 private:
  std::list<Empty>::iterator place_;
};

}  // namespace detail

/// A thread-safe map that forgets its least recently used values once their weights pass a budget. The newest
/// value always stays, and a forgotten one lives on while a caller holds it.
template <class Key, class Value, class Hash = std::hash<Key>>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;
  using Weigh = std::size_t (*)(const Value&);

  /// Without `weigh`, the budget is a number of values.
  explicit Cache(std::size_t budget, Weigh weigh = nullptr) : budget_(budget), weigh_(weigh) {}

  /// The value for `key`, from `make()` if there is none. `make` runs unlocked, so that slow values are made
  /// in parallel; if two threads make the same one, both get the first.
  template <class Make>
  Pointer get(const Key& key, const Make& make) {
    if (Pointer found = find(key)) return found;
    return insert(key, make());
  }

 private:
  struct Entry {
    Key key;
    Pointer value;
    std::size_t weight;
  };

  Pointer find(const Key& key) {
    const std::lock_guard lock(cache_mutex());
    // Programs mostly repeat their last call, which then costs no hash.
    if (!entries_.empty() && entries_.front().key == key) return entries_.front().value;
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  Pointer insert(const Key& key, Pointer value) {
    // These outlive the lock, because freeing GPU memory can wait for the device.
    std::list<Entry> added{{key, value, weigh_ ? weigh_(*value) : 1}};
    std::list<Entry> evicted;
    const std::lock_guard lock(cache_mutex());
    const auto [place, is_new] = index_.try_emplace(key, added.begin());  // The last step that can fail.
    if (!is_new) return place->second->value;
    entries_.splice(entries_.begin(), added);
    weight_ += entries_.front().weight;
    while (weight_ > budget_ && entries_.size() > 1) {
      weight_ -= entries_.back().weight;
      index_.erase(entries_.back().key);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
    return value;
  }

  std::shared_ptr<void> take_all() {
    auto taken = std::make_shared<std::list<Entry>>();
    taken->swap(entries_);
    index_.clear();
    weight_ = 0;
    return taken;
  }

  std::size_t budget_;
  Weigh weigh_;
  std::size_t weight_ = 0;
  std::list<Entry> entries_;  // Most recently used first.
  std::unordered_map<Key, typename std::list<Entry>::iterator, Hash> index_;
  detail::CacheListing listing_{[this] { return take_all(); }};  // Last, so that it lists only a whole cache.
};

}  // namespace tilewave
