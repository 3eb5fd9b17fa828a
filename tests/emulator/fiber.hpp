// A stack of its own for each emulated thread.
#pragma once

#include <ucontext.h>

#include <cstddef>

#include "emulator/guarded_memory.hpp"

namespace emulator {

/// Switches with the compiler's own jumps. Unlike swapcontext they make no system call, and unlike longjmp
/// they are not taken over by sanitizers, which know nothing of these stacks.
class Fiber {
 public:
  /// All fibers are made and run by one host thread at a time.
  [[gnu::noinline]] Fiber(void (*body)(), int index) : body_(body), stack_(stack_bytes, 16) {
    ucontext_t context;
    getcontext(&context);
    // Stacks that all began at the same offset in a page would compete for the same cache sets.
    context.uc_stack = {.ss_sp = stack_.data(), .ss_size = stack_bytes - std::size_t{320} * (index % 64)};
    makecontext(&context, &Fiber::enter, 0);
    entering = this;
    if (__builtin_setjmp(caller) == 0) setcontext(&context);
  }

  /// Runs the body from its beginning, whatever became of its last run, until it suspends or ends.
  [[gnu::noinline]] void start() {
    if (__builtin_setjmp(caller) == 0) jump_to(beginning_);
  }

  [[gnu::noinline]] void resume() {
    if (__builtin_setjmp(caller) == 0) jump_to(suspended_);
  }

  /// Called on the fiber; returns from `start` or `resume`.
  [[gnu::noinline]] void suspend() {
    if (__builtin_setjmp(suspended_) == 0) leave();
  }

  /// Returns from `start` or `resume` for good.
  [[noreturn]] static void leave() { jump_to(caller); }

 private:
  using Place = void* [5];

  /// It must not be in the function that marked the place.
  [[noreturn, gnu::noinline]] static void jump_to(Place place) { __builtin_longjmp(place, 1); }

  static constexpr std::size_t stack_bytes = std::size_t{512} << 10;
  static inline Place caller;
  static inline Fiber* entering = nullptr;

  [[noreturn]] static void enter() {
    Fiber* volatile self = entering;
    if (__builtin_setjmp(self->beginning_) != 0) self->body_();
    leave();
  }

  void (*body_)();
  GuardedMemory stack_;
  Place beginning_;
  Place suspended_;
};

}  // namespace emulator
