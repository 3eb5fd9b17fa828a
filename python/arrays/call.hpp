// One call of an operation from Python: its arrays, its result, its stream and its workspace.
#pragma once

#include <string_view>
#include <vector>

#include "arrays/framework.hpp"
#include "arrays/gil.hpp"
#include "arrays/stable_list.hpp"

namespace tilewave::python {

/// Used in three steps: `input` for each array, then `allocate` or `write_to` for each result, then `run`.
///
/// The first input that is not NumPy's leads: its framework makes the result and the workspace, and its
/// current stream runs the work. The streams of other frameworks among the arrays are ordered around that.
class Call final : private Allocator {
 public:
  /// `operation` is the name in errors, such as "fft.rfft".
  explicit Call(std::string_view operation) : operation_(operation) {}

  /// Any framework's array, or anything that numpy.asarray accepts. The view lasts as long as the call.
  const View& input(nb::handle object, std::string_view name);

  /// Makes a result. `layout` is dense, with its axes in any order. Write through the view that is
  /// returned, whose strides may differ.
  const View& allocate(const Layout& layout);

  /// Takes the caller's `out` as a result. The operation checks its shape, type and device.
  const View& write_to(nb::handle out);

  /// Calls `work(const Context&)`, which must not touch Python, and returns the result, or a tuple of
  /// several.
  template <class Work>
  nb::object run(const Work& work) {
    if (guests_.empty() && is_brief()) {
      work(Context{});
    } else {
      const Context context = join_streams();
      const WithoutGil released;
      work(context);
      leave_streams(context.stream);
    }
    return finish();
  }

 private:
  /// A few microseconds of work. Giving the GIL up for less can cost a whole switch interval to get it back.
  static constexpr std::int64_t most_elements_under_gil = 1024;

  bool is_brief() const;
  Context join_streams();
  void leave_streams(void* stream) const;

  struct Result : Operand {
    nb::handle out;  ///< This and its framework are set if the caller gave the array.
    const Framework* out_framework = nullptr;
  };
  nb::object deliver(Result& result) const;
  nb::object finish();

  void* allocate(std::size_t bytes, Device device, void* stream) override;
  void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept override;

  struct Guest {
    const Framework* framework;
    void* stream;
  };
  void admit(const Framework& framework, Device device);

  std::string_view operation_;
  StableList<Operand, 5> inputs_;
  StableList<Result, 2> results_;
  const Framework* leader_ = nullptr;
  nb::handle leading_input_;
  Device leading_device_;
  PerAxis<Guest> guests_;  // The frameworks that have an array on a GPU.
  Device gpu_;             // The first of those GPUs. Operations refuse a second.
  bool must_wait_ = false;
  std::vector<Operand> workspaces_;
};

}  // namespace tilewave::python
