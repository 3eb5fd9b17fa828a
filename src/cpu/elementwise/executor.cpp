#include "cpu/elementwise/executor.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/elementwise/tiles.hpp"

namespace tilewave::cpu {
namespace {

using elementwise::Addresses;

class Executor final : public elementwise::Executor {
 public:
  explicit Executor(const elementwise::Problem& problem)
      : program_(problem.expression, problem.is_number),
        plan_(plan_for_cpu(problem, program_.memory())),
        columns_(problem.axes[0]),
        rows_(plan_.row_axis == 0 ? Walked{1, {}} : problem.axes[plan_.row_axis]) {}

  void run(Addresses data, void* /*stream*/) const override {
    parallel_for(plan_.tiles, plan_.grain,
                 [&](std::int64_t begin, std::int64_t end) { run_tiles(data, begin, end); });
  }

  std::string describe() const override { return text(plan_); }

 private:
  using Walked = Axis<elementwise::most_operands>;

  void run_tiles(Addresses data, std::int64_t begin, std::int64_t end) const {
    const auto& grid = plan_.grid;
    const int count = static_cast<int>(data.size());
    elementwise::PerOperand<Strided> tile;
    for (int operand = 0; operand < count; ++operand)
      tile[operand] = {data[operand], columns_.strides[operand], rows_.strides[operand]};
    TileRunner runner(program_, tile.data(), plan_.columns * plan_.rows);

    Dims position;
    for (int axis = 0; axis < grid.size(); ++axis) position.push_back(0);
    const auto move_to = [&](int axis, std::int64_t index) {
      for (int operand = 0; operand < count; ++operand)
        tile[operand].data += (index - position[axis]) * grid[axis].strides[operand];
      position[axis] = index;
    };
    for (std::int64_t rest = begin, axis = 0; rest > 0; rest /= grid[axis++].extent) {
      move_to(axis, rest % grid[axis].extent);
    }

    for (std::int64_t index = begin;;) {
      const std::int64_t first_row = plan_.row_axis == 0 ? 0 : position[plan_.row_axis] * plan_.rows;
      runner.run(std::min(plan_.columns, columns_.extent - position[0] * plan_.columns),
                 std::min(plan_.rows, rows_.extent - first_row));
      if (++index == end) return;
      int axis = 0;
      for (; position[axis] + 1 == grid[axis].extent; ++axis) move_to(axis, 0);
      move_to(axis, position[axis] + 1);
    }
  }

  TileProgram program_;
  elementwise::CpuPlan plan_;
  Walked columns_;
  Walked rows_;
};

}  // namespace

std::unique_ptr<const elementwise::Executor> make_elementwise_executor(const elementwise::Problem& problem) {
  return std::make_unique<Executor>(problem);
}

}  // namespace tilewave::cpu
