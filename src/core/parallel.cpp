#include "core/parallel.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <thread>
#include <utility>

#include "core/cpu_quota.hpp"
#include "core/text.hpp"
#include "math/integers.hpp"
#include "tilewave/device.hpp"

namespace tilewave {
namespace {

constexpr int most_threads = 1024;

int default_thread_count() {
  if (const char* setting = std::getenv("TILEWAVE_NUM_THREADS"); setting != nullptr && *setting != '\0') {
    int count = 0;
    const char* end = setting + std::strlen(setting);
    if (std::from_chars(setting, end, count).ptr != end || count < 1 || count > most_threads) {
      throw Error(ErrorKind::value, text("tilewave: TILEWAVE_NUM_THREADS must be from 1 to ", most_threads,
                                         ", but is '", setting, "'"));
    }
    return count;
  }
  cpu_set_t usable;
  const int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  // Threads beyond a container's quota would use it up early in each period, and then all stand still.
  return std::min(cores, cpu_quota().value_or(cores));
}

std::atomic<int> thread_limit = 0;  // 0 until it is first asked for or set.
thread_local int own_limit = most_threads;

/// Waits until `value` is no longer `old`. Spinning for a while first spares back-to-back calls a wake-up
/// through the kernel, which takes longer than many of them do.
void await_change(const std::atomic<int>& value, int old) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (value.load() == old) {
    if (std::chrono::steady_clock::now() > deadline) value.wait(old);
  }
}

/// Runs one job at a time. Its threads are detached and it has no destructor, so neither exit nor fork has
/// anything to join.
class Pool {
 public:
  bool try_acquire() { return !busy_.test_and_set(); }

  /// Releases the pool when the job is done.
  void run(std::int64_t count, std::int64_t step, int helpers, detail::RangeTask task, const void* closure) {
    std::exception_ptr error;
    job_ = {count, step, task, closure, &error};
    next_ = 0;
    grow_to(helpers);
    seats_ = helpers;
    ++generation_;
    generation_.notify_all();
    work();
    // Workers that wake after this find no seat, so the caller never waits for one that has not started.
    seats_ = 0;
    for (int active = active_; active != 0; active = active_) await_change(active_, active);
    failed_.clear();
    busy_.clear();
    if (error) std::rethrow_exception(error);
  }

 private:
  struct Job {
    std::int64_t count;
    std::int64_t step;
    detail::RangeTask task;
    const void* closure;
    std::exception_ptr* error;
  };

  void grow_to(int workers) {
    try {
      for (; workers_ < workers; ++workers_) std::thread(&Pool::serve, this, generation_.load()).detach();
    } catch (const std::exception&) {  // Out of threads or of memory.
      if (logging()) log_line("working with fewer threads, since no more could be started");
    }
  }

  [[noreturn]] void serve(int seen) {
    for (;;) {
      await_change(generation_, seen);
      seen = generation_;
      ++active_;
      if (seats_.fetch_sub(1) > 0) work();
      if (--active_ == 0) active_.notify_one();
    }
  }

  void work() {
    try {
      for (std::int64_t begin = next_.fetch_add(job_.step); begin < job_.count;
           begin = next_.fetch_add(job_.step)) {
        job_.task(job_.closure, begin, std::min(begin + job_.step, job_.count));
      }
    } catch (...) {
      if (!failed_.test_and_set()) *job_.error = std::current_exception();
      next_ = job_.count;
    }
  }

  std::atomic_flag busy_;
  int workers_ = 0;
  Job job_{};
  std::atomic_flag failed_;
  alignas(64) std::atomic<int> generation_ = 0;
  alignas(64) std::atomic<int> seats_ = 0;
  std::atomic<int> active_ = 0;
  alignas(64) std::atomic<std::int64_t> next_ = 0;
};

constinit Pool pool;

// A forked child has none of the threads, so it starts over with an empty pool.
[[maybe_unused]] const int renewed_by_fork = pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool; });

}  // namespace

int num_threads() {
  if (thread_limit == 0) thread_limit = default_thread_count();
  return std::min<int>(thread_limit, own_limit);
}

ThreadLimit::ThreadLimit(int count) : outer_(std::exchange(own_limit, std::clamp(count, 1, own_limit))) {}

ThreadLimit::~ThreadLimit() { own_limit = outer_; }

void set_num_threads(int count) {
  if (count < 1 || count > most_threads) {
    fail(ErrorKind::value, "set_num_threads", "n must be from 1 to ", most_threads, ", but is ", count);
  }
  thread_limit = count;
}

void detail::run_in_pool(std::int64_t count, std::int64_t grain, RangeTask task, const void* closure) {
  const std::int64_t grains = ceil_div(count, grain);
  const std::int64_t threads = std::min<std::int64_t>(num_threads(), grains);
  if (threads == 1 || !pool.try_acquire()) return task(closure, 0, count);
  // A few ranges a thread even out cores of unequal speed; more would only shorten the runs through memory.
  const std::int64_t step = grain * std::max<std::int64_t>(1, grains / (4 * threads));
  pool.run(count, step, static_cast<int>(threads) - 1, task, closure);
}

}  // namespace tilewave
