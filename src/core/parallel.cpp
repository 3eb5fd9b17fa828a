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
#include <span>
#include <thread>
#include <utility>

#include "core/cpu_quota.hpp"
#include "core/text.hpp"
#include "math/integers.hpp"
#include "tilewave/device.hpp"

namespace tilewave {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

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

/// Leaves the core to its other hardware thread for a moment.
void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Where one thread waits for another.
class Waiter {
 public:
  /// Spinning first spares back-to-back calls a wake-up through the kernel, which takes longer than many of
  /// them do. Soon it also yields, in case the thread that it waits for needs this very core.
  template <class Condition>
  void await(const Condition& is_ready) {
    while (!is_ready()) {
      const auto start = Clock::now();
      for (std::chrono::nanoseconds waited{}; waited < 1ms; waited = Clock::now() - start) {
        if (waited > 30us) sched_yield();
        for (int turn = 0; turn < 16; ++turn, relax()) {
          if (is_ready()) return;
        }
      }
      sleeps_ = 1;
      if (!is_ready()) sleeps_.wait(1);
      sleeps_ = 0;
    }
  }

  /// Follows whatever makes the condition true.
  void wake() {
    if (sleeps_ == 1 && sleeps_.exchange(0) == 1) sleeps_.notify_one();
  }

 private:
  std::atomic<int> sleeps_ = 0;
};

/// One thread's part in a job. Each has its own pair of cache lines, so that a job starts and ends without
/// all threads queueing for one.
struct alignas(128) Seat {
  enum State : std::uint8_t { idle, invited, working };

  bool change(int from, State to) { return state == from && state.compare_exchange_strong(from, to); }

  std::atomic<int> state = idle;
  Waiter worker;
  Waiter caller;
  std::atomic<std::int64_t> next = 0;  ///< With `end`, the grains of its share that nobody has taken yet.
  std::int64_t end = 0;
};

/// Runs one job at a time. Each thread starts on the same share of every job, whose data may so be in its
/// cache from the call before, and then helps with the others'. The threads are detached and the pool has no
/// destructor, so neither exit nor fork has anything to join.
class Pool {
 public:
  bool try_acquire() { return !busy_.test_and_set(); }

  /// Releases the pool when the job is done.
  void run(std::int64_t count, std::int64_t grain, int threads, detail::RangeTask task, const void* closure) {
    grow_to(threads - 1);
    threads = std::min(threads, workers_ + 1);
    const std::int64_t grains = ceil_div(count, grain);
    const std::int64_t share = grains / threads;
    std::exception_ptr error;
    job_ = {count, grain, std::max<std::int64_t>(share / 12, 1), threads, task, closure, &error};
    const auto edge = [rest = grains % threads, share](std::int64_t index) {
      return index * share + std::min(index, rest);
    };
    for (int index = 0; index < threads; ++index) {
      seats_[index].next.store(edge(index), std::memory_order_relaxed);
      seats_[index].end = edge(index + 1);
    }
    const std::span helpers(seats_ + 1, threads - 1);
    for (Seat& seat : helpers) seat.state.store(Seat::invited, std::memory_order_release);
    call_ = (call_ / call_unit + 1) * call_unit + threads;
    for (Seat& seat : helpers) seat.worker.wake();

    work(0);
    for (const Seat& seat : helpers) __builtin_prefetch(&seat);
    // Invitations are withdrawn, so the caller never waits for a worker that has not started.
    for (Seat& seat : helpers) {
      if (!seat.change(Seat::invited, Seat::idle))
        seat.caller.await([&] { return seat.state == Seat::idle; });
    }
    if (error) failed_.clear();
    busy_.clear(std::memory_order_release);
    if (error) std::rethrow_exception(error);
  }

  /// In a forked child, which has none of the threads.
  void start_over() {
    for (int index = 0; index <= workers_ + 1 && index < most_threads; ++index) new (seats_ + index) Seat;
    workers_ = 0;
    failed_.clear();
    busy_.clear();
  }

 private:
  static constexpr std::uint64_t call_unit = 2 * most_threads;

  struct Job {
    std::int64_t count;
    std::int64_t grain;
    std::int64_t least_grains;  ///< Of a range. Fewer would only shorten the runs through memory.
    int threads;
    detail::RangeTask task;
    const void* closure;
    std::exception_ptr* error;
  };

  void grow_to(int workers) {
    try {
      for (; workers_ < workers; ++workers_) std::thread(&Pool::serve, this, workers_ + 1).detach();
    } catch (const std::exception&) {  // Out of threads or of memory.
      if (logging()) log_line("working with fewer threads, since no more could be started");
    }
  }

  [[noreturn]] void serve(int index) {
    Seat& seat = seats_[index];
    for (std::uint64_t seen = 0;;) {
      seat.worker.await([&] {
        const std::uint64_t call = call_;
        return call != seen && std::cmp_less(index, call % call_unit);
      });
      seen = call_;
      if (!seat.change(Seat::invited, Seat::working)) continue;
      work(index);
      seat.state = Seat::idle;
      seat.caller.wake();
    }
  }

  void work(int index) {
    try {
      const auto start = Clock::now();
      work_off(seats_[index]);
      // Looking at all seats takes microseconds if all threads do, so after a short share only the caller
      // does.
      if (index > 0 && Clock::now() - start < 15us) return;
      for (const Seat& seat : std::span(seats_, job_.threads)) __builtin_prefetch(&seat);
      for (int other = 1; other < job_.threads; ++other) work_off(seats_[(index + other) % job_.threads]);
    } catch (...) {
      if (!failed_.test_and_set()) *job_.error = std::current_exception();
      for (Seat& seat : std::span(seats_, job_.threads)) seat.next = seat.end;
    }
  }

  /// Ranges get shorter toward the end of a share, which evens out cores of unequal speed.
  void work_off(Seat& seat) const {
    for (std::int64_t first = seat.next; first < seat.end;) {
      const std::int64_t end =
          std::min(first + std::max((seat.end - first) / 3, job_.least_grains), seat.end);
      if (!seat.next.compare_exchange_weak(first, end)) continue;
      job_.task(job_.closure, first * job_.grain, std::min(end * job_.grain, job_.count));
      first = seat.next;
    }
  }

  std::atomic_flag busy_;
  std::atomic_flag failed_;
  int workers_ = 0;
  /// A count of the jobs in units of `call_unit`, plus the threads of the last. Workers watch this and not
  /// their seats, which would take each seat away from the caller while it writes to it.
  alignas(128) std::atomic<std::uint64_t> call_ = 0;
  alignas(128) Job job_{};
  Seat seats_[most_threads];  ///< The first is the caller's.
};

constinit Pool pool;

[[maybe_unused]] const int renewed_by_fork = pthread_atfork(nullptr, nullptr, [] { pool.start_over(); });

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
  const auto threads = static_cast<int>(std::min<std::int64_t>(num_threads(), ceil_div(count, grain)));
  if (threads == 1 || !pool.try_acquire()) return task(closure, 0, count);
  pool.run(count, grain, threads, task, closure);
}

}  // namespace tilewave
