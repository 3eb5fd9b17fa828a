#include "plan/fft/gpu_shape.hpp"

#include <algorithm>

#include "math/twiddle_slots.hpp"
#include "plan/fft/gpu_cost.hpp"

namespace tilewave {
namespace {

constexpr int warp = 32;
constexpr int kibibyte = 1024;
/// What a brief kernel holds of its tables while it brings them into L1.
constexpr int warming_registers = 8;
constexpr int reserved_by_driver = kibibyte;
/// What stays L1 cache when all that can be is shared memory.
constexpr int least_l1_bytes = 28 * kibibyte;

class ShapeSearch {
 public:
  ShapeSearch(std::span<const BlockWork> passes, const GpuDescription& gpu, std::int64_t tiles)
      : passes_(passes), gpu_(gpu), tiles_(tiles), cost_(passes) {}

  PricedShape best() {
    const bool takes_columns = passes_.front().source.across || passes_.back().target.across;
    for (const int tiles : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128}) {
      // Columns are taken in runs that divide a cache line.
      if (takes_columns && passes_.size() == 1 && !is_power_of_two(tiles)) continue;
      // Larger blocks have stopped paying.
      if (best_.shape.tiles > 0 && tiles > (tiles_ > 0 ? 2 : 4) * best_.shape.tiles) break;
      try_threads({.tiles = tiles});
    }
    if (passes_.size() > 1 && gpu_.architecture == 90) {
      for (int cluster = 2; cluster <= 8; ++cluster) try_threads({.tiles = 1, .cluster = cluster});
      // Sixteen blocks need as many multiprocessors in one of the chip's eight parts, which smaller models
      // may lack.
      if (gpu_.multiprocessors > 8 * 15) try_threads({.tiles = 1, .cluster = 16});
    }
    return best_;
  }

 private:
  int shared_bytes(const KernelShape& shape) const {
    int points = 0;
    int shifts = 0;
    for (const BlockWork& work : passes_) {
      // Room to pad against bank conflicts, and for Rader's extra point or a real signal's extra bin.
      const bool is_even = work.radices.size() > 1 && work.radices.back() % 2 == 0;
      const int padding =
          (1 + (is_even ? work.radices.front() : 0)) * product_of(work.cofactor) + work.length() / 128;
      const int line = std::max(
          work.length() + padding,
          work.target.on_chip ? tile_pitch(work, shape, work.length() + int{work.target.tangled}) : 0);
      points = std::max(points, shape.lines(work) * line * work.point_bytes);
      shifts = std::max(shifts, kept_shift_bytes(work, shape));
    }
    return points + shifts;
  }

  void try_threads(KernelShape shape) {
    const int bytes = round_up(shared_bytes(shape), 128);
    if (bytes > gpu_.shared_bytes_per_block) return;
    const int items = cost_.fewest_items(shape);
    int most = 1024;
    // Threads that take the items of the narrowest phase in a whole number of rounds, or half of them.
    for (const int half_rounds : {1, 2, 3, 4, 6, 8}) {
      shape.threads = round_up(ceil_div(2 * items, half_rounds), warp);
      if (shape.threads > most) continue;
      most = shape.threads - 1;
      try_residence(shape, bytes + reserved_by_driver);
    }
  }

  void try_residence(KernelShape shape, int bytes) {
    BlockDemand demand = cost_.demand(shape);
    if (tiles_ > 0) demand.registers += warming_registers;
    if (demand.registers > 255) return;
    // Each of the four schedulers has its own registers.
    const int warps = 4 * (16384 / (demand.registers * warp));
    const int most = std::min(gpu_.architecture == 80 || gpu_.architecture == 90 ? 32 : 16,
                              std::min(warps * warp, gpu_.threads_per_multiprocessor) / shape.threads);
    int tried = 0;
    for (const int kibibytes : {32, 64, 100, 132, 164, 196, 228}) {
      shape.set_aside = std::min(kibibytes * kibibyte, gpu_.shared_bytes_per_multiprocessor);
      shape.resident = std::min(most, shape.set_aside / bytes);
      if (shape.resident == tried) continue;
      tried = shape.resident;
      const int l1_bytes = gpu_.shared_bytes_per_multiprocessor + least_l1_bytes - shape.set_aside;
      if (const double cycles = cycles_of(shape, demand, l1_bytes); cycles < best_.cycles)
        best_ = {shape, cycles};
    }
  }

  double cycles_of(const KernelShape& shape, const BlockDemand& demand, int l1_bytes) const {
    if (tiles_ == 0) return demand.cycles(shape.resident, l1_bytes) * shape.cluster / shape.tiles;
    const auto blocks = static_cast<double>(ceil_div<std::int64_t>(tiles_, shape.tiles) * shape.cluster);
    return demand.launch_cycles(blocks / gpu_.multiprocessors, shape.resident, l1_bytes) *
           gpu_.multiprocessors / static_cast<double>(tiles_);
  }

  std::span<const BlockWork> passes_;
  const GpuDescription& gpu_;
  std::int64_t tiles_;
  KernelCost cost_;
  PricedShape best_;
};

}  // namespace

PricedShape best_shape(std::span<const BlockWork> passes, const GpuDescription& gpu, std::int64_t tiles) {
  return ShapeSearch(passes, gpu, tiles).best();
}

int shared_budget(const KernelShape& shape) {
  return shape.set_aside / shape.resident / 128 * 128 - reserved_by_driver;
}

int kept_shift_bytes(const BlockWork& work, const KernelShape& shape) {
  int slots = 0;
  if (work.shifted) {
    for (const int radix : work.radices) slots += twiddle_slots(radix);
  }
  return slots * shape.lines(work) * work.point_bytes;
}

int tile_pitch(const BlockWork& work, const KernelShape& shape, int elements) {
  // Other blocks read whole cache lines fastest, which matters more than conflicts in the block's own writes.
  if (shape.cluster > 1) return round_up(elements, 128 / work.point_bytes);
  // Threads write runs of this many points, one row after the other. The runs of neighbouring rows fall in
  // different banks if the pitch is an odd multiple of the same power of two.
  const int run = work.length() / work.radices.back();
  const int unit = run & -run;
  if (work.target.tangled || unit * work.point_bytes >= 128) return elements;
  return round_up(elements + unit, 2 * unit) - unit;
}

}  // namespace tilewave
