#include "api/overlap.hpp"

#include "api/default_allocator.hpp"
#include "tilewave/buffer.hpp"

namespace tilewave {
namespace {

/// The copy keeps the original's address modulo this, so that the same kernels serve both.
constexpr std::size_t kept_alignment = 16;

}  // namespace

InputCopy::InputCopy(const void* data, ByteSpan span, Device device, const Context& context)
    : workspace_(span.size() + kept_alignment, device, context, default_allocator(device)) {
  const std::byte* original = static_cast<const std::byte*>(data) + span.begin;
  std::byte* copy = workspace_.data() + reinterpret_cast<std::uintptr_t>(original) % kept_alignment;
  copy_bytes(copy, device, original, device, span.size(), context.stream);
  data_ = copy - span.begin;
}

}  // namespace tilewave
