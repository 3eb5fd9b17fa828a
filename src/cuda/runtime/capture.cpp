#include "cuda/runtime/capture.hpp"

#include <atomic>
#include <tuple>
#include <utility>

namespace tilewave::cuda {
namespace {

struct Kept {
  std::shared_ptr<const void> resource;
  Kept* next = nullptr;
};

std::atomic<Kept*> no_longer_needed = nullptr;

void on_graph_gone(void* object) {
  auto* kept = static_cast<Kept*>(object);
  kept->next = no_longer_needed;
  while (!no_longer_needed.compare_exchange_weak(kept->next, kept)) {
  }
}

}  // namespace

GraphHandle graph_being_captured(const Driver& api, StreamHandle stream) {
  if (stream == nullptr) return nullptr;  // The default stream cannot be captured.
  CaptureStatus status{};
  GraphHandle graph = nullptr;
  api.capture_info(stream, &status, nullptr, &graph, nullptr, nullptr);
  return status == CaptureStatus::active ? graph : nullptr;
}

void keep_for_graph(const Driver& api, GraphHandle graph, std::shared_ptr<const void> resource) {
  auto kept = std::make_unique<Kept>(Kept{std::move(resource)});
  UserObjectHandle object = nullptr;
  api.create_user_object(&object, kept.get(), on_graph_gone, 1, user_object_without_sync);
  std::ignore = kept.release();
  const Status status = api.retain_user_object.attempt(graph, object, 1, 0);
  api.release_user_object(object, 1);
  if (status != Status::success) throw_driver_error(status, api.retain_user_object.attempt.name());
}

void release_after_graphs() noexcept {
  for (Kept* kept = no_longer_needed.exchange(nullptr); kept != nullptr;)
    delete std::exchange(kept, kept->next);
}

}  // namespace tilewave::cuda
