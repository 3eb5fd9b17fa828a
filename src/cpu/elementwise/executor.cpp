#include "cpu/elementwise/executor.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/elementwise/tiles.hpp"
#include "cpu/processor.hpp"
#include "tilewave/device.hpp"

namespace tilewave::cpu {
namespace {

using elementwise::Addresses;

class Executor final : public elementwise::Executor {
 public:
  explicit Executor(const elementwise::Problem& problem)
      : program_(problem.expression, problem.is_number), plan_(plan_for_cpu(problem, program_.memory())) {}

  void run(Addresses data, void* /*stream*/) const override {
    const elementwise::Traffic traffic =
        plan_.traffic(plan_.tiles > plan_.grain ? num_threads() : 1, is_intel);
    parallel_for(plan_.tiles, plan_.grain, [&](std::int64_t begin, std::int64_t end) {
      run_tiles(data, traffic, begin, end);
      if (traffic.streams) hwy::FlushStream();
    });
  }

  std::string describe() const override { return text(plan_); }

 private:
  void run_tiles(Addresses data, elementwise::Traffic traffic, std::int64_t begin, std::int64_t end) const {
    const auto& grid = plan_.grid;
    const elementwise::TileSide& columns = plan_.columns;
    const elementwise::TileSide& rows = plan_.rows;
    const int count = static_cast<int>(data.size());
    elementwise::PerOperand<Strided> tile;
    for (int operand = 0; operand < count; ++operand)
      tile[operand] = {data[operand], columns.axis.strides[operand], rows.axis.strides[operand]};
    TileRunner runner(program_, tile.data(), columns.length * rows.length, plan_.offsets, traffic);
    if (plan_.tiles == 1) return runner.run(columns.length, rows.length);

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

    if (plan_.is_plain_loop && end - begin > 1) {
      // A result in place takes the buffer for a ragged end, which is therefore left to the last tile.
      runner.run((end - 1 - begin) * columns.length, 1);
      move_to(0, begin = end - 1);
    }

    const auto length_of = [&](const elementwise::TileSide& side) {
      return side.length == side.axis.extent
                 ? side.length
                 : std::min(side.length, side.axis.extent - position[side.place] * side.length);
    };
    for (std::int64_t index = begin;;) {
      runner.run(length_of(columns), length_of(rows));
      if (++index == end) return;
      int axis = 0;
      for (; position[axis] + 1 == grid[axis].extent; ++axis) move_to(axis, 0);
      move_to(axis, position[axis] + 1);
    }
  }

  TileProgram program_;
  elementwise::CpuPlan plan_;
};

}  // namespace

std::unique_ptr<const elementwise::Executor> make_elementwise_executor(const elementwise::Problem& problem) {
  return std::make_unique<Executor>(problem);
}

}  // namespace tilewave::cpu
