// What C callers can get wrong, and their allocators.
#include <stdexcept>
#include <thread>

#include "c/tensors.hpp"

namespace tilewave::test {
namespace {

constexpr tilewave_status bad_value = TILEWAVE_ERROR_VALUE;

class CBorder : public testing::Test {
 protected:
  const Tensor x_{Device::cpu(), {4}, Floats{1, 2, 3, 4}};
  const Tensor out_{Device::cpu(), {4}, Floats{9, 9, 9, 9}};

  template <class Change>
  tilewave_status cast_changed(const Change& change) const {
    tilewave_tensor changed = *x_.get();
    change(changed);
    return tilewave_astype(&changed, out_.get(), nullptr);
  }

  /// Reversing in place needs a copy of x.
  tilewave_status reverse(const tilewave_allocator& allocator, void* stream = nullptr) const {
    tilewave_tensor reversed = *x_.get();
    reversed.data = static_cast<float*>(x_.data()) + 3;
    reversed.byte_strides[0] = -4;
    const tilewave_context context{stream, &allocator};
    return tilewave_astype(&reversed, x_.get(), &context);
  }

  void TearDown() override { EXPECT_EQ(out_.values(), Floats(4, 9)); }
};

TEST_F(CBorder, ABadDescriptorIsNamed) {
  EXPECT_TRUE(failed(tilewave_astype(nullptr, out_.get(), nullptr), bad_value, "tilewave.astype: x is null"));
  EXPECT_TRUE(failed(cast_changed([](auto& x) { x.data = nullptr; }), bad_value, "x's data is null"));
  EXPECT_TRUE(failed(cast_changed([](auto& x) { x.rank = 17; }), bad_value, "x has 17 axes"));
  EXPECT_TRUE(failed(cast_changed([](auto& x) { x.rank = -1; }), bad_value, "x has -1 axes"));
  EXPECT_TRUE(failed(cast_changed([](auto& x) { x.shape[0] = -4; }), bad_value, "x has the shape [-4]"));
  EXPECT_TRUE(
      failed(cast_changed([](auto& x) { x.byte_strides[0] = INT64_MIN; }), bad_value, "byte strides"));
  EXPECT_TRUE(failed(cast_changed([](auto& x) { x.device.kind = 2; }), bad_value, "x is on no device"));
  EXPECT_TRUE(failed(cast_changed([](auto& x) { x.dtype = 256 + TILEWAVE_FLOAT32; }), TILEWAVE_ERROR_TYPE,
                     "unknown type 269"));
}

TEST_F(CBorder, BadCodesAndCountsAreNamed) {
  const tilewave_operand operands[] = {{.tensor = x_.get()}, {.kind = 99}};
  const auto apply = [&](tilewave_operation operation, const tilewave_operand* list, int count) {
    return tilewave_elementwise(operation, list, count, out_.get(), nullptr);
  };
  EXPECT_TRUE(failed(apply(256, operands, 1), bad_value, "the operation is 256"));
  EXPECT_TRUE(failed(apply(TILEWAVE_ADD, operands, 2), bad_value, "kind 99"));
  EXPECT_TRUE(failed(apply(TILEWAVE_ADD, operands, 1), bad_value, "tilewave.add"));
  EXPECT_TRUE(failed(apply(TILEWAVE_ADD, operands, 1000), bad_value, "1000 operands"));
  EXPECT_TRUE(failed(apply(TILEWAVE_ADD, operands, -1), bad_value, "-1 items"));
  EXPECT_TRUE(failed(apply(TILEWAVE_ADD, nullptr, 2), bad_value, "operands is null"));

  const std::int64_t axis = 1;
  const auto transform = [&](tilewave_fft_kind kind, const tilewave_fft_options& options) {
    return tilewave_fft(kind, x_.get(), &options, out_.get(), nullptr);
  };
  EXPECT_TRUE(failed(transform(-1, {}), bad_value, "the kind is -1"));
  EXPECT_TRUE(failed(transform(TILEWAVE_DCT, {.norm = 3}), bad_value, "norm is 3"));
  EXPECT_TRUE(failed(transform(TILEWAVE_DCT, {.axis_count = 17}), bad_value, "axis_count is 17"));
  EXPECT_TRUE(failed(transform(TILEWAVE_DCT, {.axes = &axis}), TILEWAVE_ERROR_AXIS, "axes"));
  EXPECT_TRUE(failed(transform(TILEWAVE_FFT, {}), TILEWAVE_ERROR_TYPE, "out is float32"));
}

TEST_F(CBorder, APlanChecksWhatItIsGiven) {
  tilewave_plan* plan = nullptr;
  EXPECT_TRUE(failed(tilewave_astype_plan(x_.get(), out_.get(), nullptr), bad_value, "plan is null"));
  EXPECT_OK(tilewave_astype_plan(x_.get(), out_.get(), &plan));
  const void* inputs[] = {nullptr, nullptr};
  void* out = out_.data();
  EXPECT_TRUE(failed(tilewave_plan_run(plan, inputs, 2, &out, 1, nullptr), bad_value,
                     "input_count is 2, but the plan takes 1"));
  EXPECT_TRUE(failed(tilewave_plan_run(plan, inputs, 1, &out, 1, nullptr), bad_value, "x's data is null"));
  EXPECT_TRUE(failed(tilewave_plan_run(nullptr, inputs, 1, &out, 1, nullptr), bad_value, "plan is null"));
  tilewave_plan_destroy(plan);
  tilewave_plan_destroy(nullptr);
}

TEST_F(CBorder, AnEmptyTensorNeedsNoData) {
  const std::int64_t shape[] = {0, 3};
  tilewave_tensor empty;
  EXPECT_OK(tilewave_contiguous(nullptr, TILEWAVE_FLOAT32, host, 2, shape, &empty));
  EXPECT_OK(tilewave_astype(&empty, &empty, nullptr));
}

TEST_F(CBorder, AMissingCudaDeviceIsAnError) {
  EXPECT_NE(tilewave_synchronize({TILEWAVE_CUDA, 1000}, nullptr), TILEWAVE_OK);
  std::int32_t count = -1;
  EXPECT_OK(tilewave_gpu_count(&count));
  EXPECT_EQ(count > 0, has_gpu());
}

TEST_F(CBorder, EachThreadHasItsOwnMessage) {
  EXPECT_EQ(tilewave_num_threads(nullptr), bad_value);
  std::thread([] {
    EXPECT_STREQ(tilewave_last_error(), "");
    EXPECT_TRUE(failed(tilewave_set_num_threads(0), bad_value, "set_num_threads"));
  }).join();
  EXPECT_STREQ(tilewave_last_error(), "tilewave.num_threads: count is null");
}

struct Arena {
  alignas(64) std::byte bytes[128];
  void* offered = bytes;
  void* stream = nullptr;
  int taken = 0;
  int returned = 0;

  tilewave_allocator allocator() {
    const auto allocate = [](void* user, std::size_t /*bytes*/, tilewave_device /*device*/, void* stream) {
      Arena& arena = *static_cast<Arena*>(user);
      arena.stream = stream;
      ++arena.taken;
      return arena.offered;
    };
    const auto deallocate = [](void* user, void* memory, std::size_t /*bytes*/, tilewave_device /*device*/,
                               void* /*stream*/) {
      Arena& arena = *static_cast<Arena*>(user);
      arena.returned += static_cast<int>(memory == arena.offered);
    };
    return {allocate, deallocate, this};
  }
};

TEST_F(CBorder, WorkspaceComesFromTheAllocatorWithTheStream) {
  Arena arena;
  EXPECT_OK(reverse(arena.allocator(), &arena));
  EXPECT_EQ(x_.values(), (Floats{4, 3, 2, 1}));
  EXPECT_EQ(arena.stream, &arena);
  EXPECT_EQ(arena.taken, 1);
  EXPECT_EQ(arena.returned, 1);
}

TEST_F(CBorder, AFailingAllocatorLosesNothing) {
  Arena arena;
  tilewave_allocator allocator = arena.allocator();
  arena.offered = nullptr;
  EXPECT_TRUE(failed(reverse(allocator), TILEWAVE_ERROR_MEMORY, "the allocator has no"));
  arena.offered = arena.bytes + 16;
  EXPECT_TRUE(failed(reverse(allocator), bad_value, "not aligned"));
  EXPECT_EQ(arena.returned, 1);
  allocator.allocate = [](void*, std::size_t, tilewave_device, void*) -> void* {
    throw std::logic_error("from C++");
  };
  EXPECT_TRUE(failed(reverse(allocator), TILEWAVE_ERROR_INTERNAL, "from C++"));
  allocator.allocate = [](void*, std::size_t, tilewave_device, void*) -> void* { throw std::bad_alloc(); };
  EXPECT_TRUE(failed(reverse(allocator), TILEWAVE_ERROR_MEMORY, "out of memory"));
  allocator.deallocate = nullptr;
  EXPECT_TRUE(failed(reverse(allocator), bad_value, "needs both"));
  EXPECT_EQ(x_.values(), (Floats{1, 2, 3, 4}));
}

}  // namespace
}  // namespace tilewave::test
