// Objects that are made at their first use and never destroyed.
#pragma once

#include <atomic>
#include <memory>

namespace tilewave {

/// The one object of the lambda `make`. A static variable would hold a lock while it is made, on which a
/// child that is forked just then would wait for ever. Here threads may race, and all get the winner's.
template <class Make>
auto& lasting(const Make& make) {
  using Object = decltype(make());
  static constinit std::atomic<Object*> published = nullptr;
  Object* known = published.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  std::unique_ptr<Object> made(new Object(make()));
  return published.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace tilewave
