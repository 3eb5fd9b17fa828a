#include "api/c/call.hpp"
#include "tilewave/kernel_cache.hpp"

using namespace tilewave::c;

namespace {

template <class Pointer>
std::span<Pointer> data_of(const Call& call, const std::vector<Slot>& slots, Pointer* given,
                           std::int32_t count, const char* name) {
  if (count != std::ssize(slots))
    call.refuse(name, "_count is ", count, ", but the plan takes ", slots.size());
  const std::span data = call.list(given, count, "a list of data");
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (slots[index].has_elements && data[index] == nullptr)
      call.refuse(slots[index].name, "'s data is null");
  }
  return data;
}

}  // namespace

tilewave_status tilewave_plan_run(const tilewave_plan* plan, const void* const* inputs, int32_t input_count,
                                  void* const* outputs, int32_t output_count,
                                  const tilewave_context* context) {
  return guarded(plan == nullptr ? "plan_run" : plan->operation, Purpose::run, [&](Call& call) {
    const tilewave_plan& made = call.required(plan, "plan");
    made.run(data_of(call, made.inputs, inputs, input_count, "input"),
             data_of(call, made.outputs, outputs, output_count, "output"), call.context(context));
  });
}

const char* tilewave_plan_describe(const tilewave_plan* plan) {
  return plan == nullptr ? "" : plan->description.c_str();
}

void tilewave_plan_destroy(tilewave_plan* plan) { delete plan; }

tilewave_status tilewave_clear_plan_cache() {
  return guarded("clear_plan_cache", Purpose::run, [](Call& /*call*/) { tilewave::clear_plan_cache(); });
}
