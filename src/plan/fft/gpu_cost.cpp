#include "plan/fft/gpu_cost.hpp"

#include <algorithm>
#include <cmath>

#include "math/twiddle_slots.hpp"

namespace tilewave {
namespace {

using Kind = BlockPhase::Kind;

constexpr int warp = 32;
constexpr int cache_line = 128;
constexpr int sector = 32;

/// A least-squares fit to the times of about a thousand kernels of varied radices and shapes on an H100,
/// which it predicts to within about 10%. The terms overlap in hardware, so each is what a unit adds to the
/// total rather than what it would take alone.
struct Calibration {
  // Cycles of work, for a warp.
  double instruction = 0.079;
  double double_instruction = 0.0553;
  double butterfly = 2.84;
  double large_prime = 0.047;     ///< For each instruction of Rader's algorithm in registers.
  double access = 1.09;           ///< To shared memory or L1, of 8 bytes a thread.
  double permuted_access = 1.14;  ///< Added by the bank conflicts of Rader's scatter,
  double uneven_access = 0.159;   ///< by those of runs that are not whole rows of banks,
  double remote_access = 7.43;    ///< and by reading another block of the cluster.
  double remote_waste = 0.79;     ///< The share added to that by each unused cache line's worth,
  double remote_mirror = 2;       ///< and by mirrored columns, which are two misaligned runs.
  double folded_point = 9.27;
  double untangled_pair = 4.83;
  double column_request = 0.0853;  ///< For each extra cache line that an access to columns touches.
  double long_code = 0.141;  ///< The share added by each thousand instructions past the instruction cache.

  // Memory: a multiprocessor's share, and the bytes added for each byte wasted in one way or another.
  double bytes_per_cycle = 12.5;
  double column_read = 0.0826;
  double column_write = 0.00263;
  double short_run = 0.0106;
  double partial_row_sector = 0.441;
  double partial_column_sector = 1.91;
  double crowding = 0.0258;  ///< The share added by each 10000 cycles of traffic that are under way at once.
  double second_read = 0.261;    ///< Of a long irfft's mirrored bins.
  double spectrum_read = 0.099;  ///< Of a long convolution's spectrum.

  // Cycles for each cache line that a global access touches.
  double read_request = 1.82;
  double write_request = 3.2;

  // Cycles for which a byte holds its place in L1.
  double read_stay = 1090;
  double write_stay = 576;
  double table_stay = 75.1;

  // Cycles of latency.
  double start = 1040;
  double barrier = 11.2;
  double cluster_barrier = 4690;
  double cluster_member = 34.9;
  double own_instruction = 0.854;
  double butterfly_round = 49.3;
  double table_round = 399;
  double read_round = 2460;
  double own_work = 0.283;  ///< The shares of a block's work, traffic and stays that it waits for itself.
  double own_memory = 0.238;
  double own_stay = 1.42;
  double block_start = 274;  ///< Blocks follow one another no faster than this.

  // Cycles of a block that has its multiprocessor to itself.
  double lone_start = 2370;
  double lone_barrier = 154;
  double lone_instruction = 0.747;
  double lone_code = 0.567;  ///< For each instruction that is fetched.
  double lone_read = 424;
  double lone_cluster = 1390;
  double lone_work = 1.34;  ///< The shares of its work and its requests that it waits for.
  double lone_requests = 0.279;
  double first_block = 0.216;     ///< The blocks of a multiprocessor that this path accounts for.
  double shared_traffic = 0.359;  ///< The share of the GPU's traffic that adds to the path.
};
constexpr Calibration fit;

int butterfly_instructions(int radix) {
  const int prime = largest_prime_factor(radix);
  if (radix == 1) return 0;
  if (prime == 2) return radix <= 4 ? radix * radix : 2 * butterfly_instructions(radix / 2) + 3 * radix - 4;
  if (prime == radix)
    return prime > 13 ? 2 * butterfly_instructions(prime - 1) + 4 * prime : (prime - 1) * (prime + 3);
  const int power = prime_power_in(radix, prime);
  const int outer = power < radix ? power : prime;
  const int inner = radix / outer;
  const int rotations = power < radix ? 0 : (outer - 1) * (inner - 1);
  return outer * butterfly_instructions(inner) + inner * butterfly_instructions(outer) + 4 * rotations;
}

int twiddle_instructions(int radix) {
  return is_power_of_two(radix) ? 5 * radix - 16 + 32 / radix : 8 * (radix - 1) - 4 * twiddle_slots(radix);
}

/// The largest decides, softened because resources near their limits hold one another up.
double soft_maximum(double a, double b, double c = 0, double d = 0) {
  const auto fourth_power = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth_power(a) + fourth_power(b) + fourth_power(c) + fourth_power(d)));
}

bool is_light(const BlockPhase& phase) { return phase.kind == Kind::move || phase.kind == Kind::untangle; }

/// The bytes of aligned units that a run touches on average without using them, over its own bytes.
double waste(int run, int alignment, int unit) {
  return static_cast<double>(unit - std::min({alignment, run & -run, unit})) / run;
}

void add_traffic(BlockDemand& demand, const BlockPhase& phase, const BlockWork& work, int lines,
                 bool is_read) {
  const BlockSide& side = is_read ? work.source : work.target;
  const int element = work.point_bytes / (side.real ? 2 : 1);
  const double bytes = lines * work.length() * element * (side.half ? 0.5 : 1);
  // A move runs on from one line into the next, so only a block's first and last access can be ragged.
  const bool is_seamless = phase.kind == Kind::move && !side.across && work.core != BlockCore::convolution;
  const int points = side.across   ? lines / (work.mirrored ? 2 : 1)
                     : is_seamless ? lines * phase.items
                                   : phase.items;
  const int alignment = std::min(is_seamless ? cache_line : side.alignment, (points & -points) * element);
  const int run = std::min(points, warp) * element;
  const double line_waste = waste(run, alignment, cache_line);

  double factor = 1;
  if (!is_read)
    factor +=
        waste(run, alignment, sector) * (side.across ? fit.partial_column_sector : fit.partial_row_sector);
  if (side.across) {
    factor += line_waste * (is_read ? fit.column_read : fit.column_write) +
              fit.short_run * 2 * cache_line / std::max(2 * cache_line, points * element);
    if (is_read && side.tangled) factor += fit.second_read;
    demand.work += fit.column_request * bytes * line_waste / cache_line;
  }
  demand.memory += bytes * side.fused.bytes * factor / fit.bytes_per_cycle;
  demand.requests += bytes * side.fused.bytes * (1 + line_waste) / cache_line *
                     (is_read ? fit.read_request : fit.write_request);
  demand.l1_occupation += bytes * side.fused.bytes * (1 + line_waste) *
                          (!is_read       ? fit.write_stay
                           : side.tangled ? 2 * fit.read_stay
                                          : fit.read_stay);
}

int registers_for(const BlockPhase& phase, const BlockWork& work, int group) {
  // In eighths. A point that is being read holds its mirror, or its own address, too.
  const bool reads_twice = phase.loads && (work.source.tangled || work.source.folded);
  const int per_point =
      work.point_bytes / 4 * (reads_twice ? 12 : 9) + (phase.kind == Kind::move && !phase.holds ? 6 : 0);
  const int fixed = 22 + (work.shifted ? 8 : 0) + (work.point_bytes == 16 ? 8 : 0);
  const int points = group * phase.radix * (phase.kind == Kind::convolve_pairs ? 2 : 1);
  return round_up(points * per_point / 8 + fixed, 8);
}

}  // namespace

KernelCost::KernelCost(std::span<const BlockWork> passes) {
  for (const BlockWork& work : passes) {
    for (const BlockPhase& phase : work.phases()) phases_.push_back(priced(phase, work));
  }
}

KernelCost::Phase KernelCost::priced(const BlockPhase& phase, const BlockWork& work) {
  const int radix = phase.radix;
  Phase cost{phase, &work};
  double accesses = 2 * radix * fit.access;
  if (is_light(phase)) {
    cost.instructions = phase.kind == Kind::move ? 12 : 25 + 10 * radix;
    if (phase.kind == Kind::untangle) cost.cycles = fit.untangled_pair * (0.7 + 0.15 * radix);
    if (work.core == BlockCore::rader) accesses += radix * fit.permuted_access;
  } else {
    const bool convolves = phase.kind == Kind::convolve || phase.kind == Kind::convolve_pairs;
    const int arithmetic = butterfly_instructions(radix) * (convolves ? 2 : 1);
    const int tables = int{phase.twiddled} + int{work.shifted && phase.kind != Kind::backward};
    const int slots = twiddle_slots(radix);
    cost.instructions = arithmetic + (convolves ? 7 : 2) * radix +
                        (tables > 0 ? twiddle_instructions(radix) + slots * (5 * tables - 4) : 0);
    cost.cycles = fit.butterfly + (largest_prime_factor(radix) > 13 ? arithmetic * fit.large_prime : 0);
    accesses += (0.75 * slots * tables + (convolves ? radix : 0)) * fit.access;
    const bool is_uneven = work.radices.size() > 2 ? !is_power_of_two(work.length())
                                                   : phase.items * work.point_bytes % cache_line != 0;
    if (is_uneven) accesses += radix * (int{!phase.loads} + int{!phase.stores}) * fit.uneven_access;
    if (convolves && work.middle) {
      cost.instructions += radix * (work.middle->instructions - 5 + (work.paired ? 13 : 0));
      accesses += radix * work.middle->accesses * fit.access;
    }
  }
  for (const BlockSide* side :
       {phase.loads ? &work.source : nullptr, phase.stores ? &work.target : nullptr}) {
    if (side == nullptr) continue;
    const double points = side->half && !is_light(phase) ? radix / 2.0 : radix;
    if (side->folded)
      cost.cycles += points * fit.folded_point * (side == &work.target && !side->tangled ? 4 : 1);
    cost.instructions += points * side->fused.instructions;
    accesses += points * side->fused.accesses * fit.access;
    if (phase.kind == Kind::untangle) continue;
    cost.instructions += points * ((side->across ? 4 : 2) + (side->tangled ? 14 : 0) +
                                   (side->half && !side->real && !work.middle ? 6 : 0));
    if (side->tangled) accesses += 2 * points * fit.access;
  }
  const bool is_double = work.point_bytes == 16;
  cost.cycles += is_double ? cost.instructions * fit.double_instruction + 2 * accesses
                           : cost.instructions * fit.instruction + accesses;
  if (phase.kind == Kind::convolve_pairs) {
    cost.instructions *= 2;
    cost.cycles *= 2;
  }
  return cost;
}

BlockDemand KernelCost::demand(const KernelShape& shape) const {
  BlockDemand demand{.latency = fit.start, .path = fit.lone_start};
  double code = 0;
  for (const Phase& phase : phases_) {
    const BlockWork& work = *phase.work;
    const int lines = shape.lines(work);
    const int items = shape.items(phase, work);
    const int group = shape.group(phase, work);
    const int rounds = ceil_div(items, shape.threads);
    const int trips = ceil_div(rounds, group);
    const int width = work.point_bytes / 8;
    code += group * phase.instructions;
    demand.work += ceil_div(items, warp) * phase.cycles;
    demand.latency +=
        (shape.threads > warp ? fit.barrier : 0) + rounds * phase.instructions * width * fit.own_instruction;
    demand.path += fit.lone_barrier + rounds * phase.instructions * width * fit.lone_instruction;
    demand.registers = std::max(demand.registers, registers_for(phase, work, group));

    if (!phase.loads) {
      const bool needs_table = phase.kind == Kind::untangle || work.core == BlockCore::rader;
      demand.latency += trips * (!is_light(phase) ? fit.butterfly_round : needs_table ? fit.table_round : 0);
    } else if (!work.source.on_chip) {
      add_traffic(demand, phase, work, lines, true);
      demand.latency += (trips - 1) * fit.read_round;
      demand.path += (trips - 1) * fit.lone_read;
    } else if (shape.cluster > 1) {
      demand.work += ceil_div(items, warp) * phase.radix * width * fit.remote_access *
                     (1 + (work.mirrored ? fit.remote_mirror : 0) +
                      fit.remote_waste * waste(std::min(lines, warp) * work.point_bytes,
                                               (lines & -lines) * work.point_bytes, cache_line));
      demand.latency += fit.cluster_barrier + shape.cluster * fit.cluster_member;
      demand.path += fit.lone_cluster;
    }
    if (phase.stores && !work.target.on_chip) add_traffic(demand, phase, work, lines, false);
    if (phase.kind == Kind::convolve || phase.kind == Kind::convolve_pairs) {
      const double spectrum_bytes = work.length() * work.point_bytes * (work.shifted ? lines : 1);
      demand.table_bytes += 1.5 * spectrum_bytes;
      if (work.shifted) demand.memory += spectrum_bytes * fit.spectrum_read / fit.bytes_per_cycle;
      // A caller's spectrum is in natural order, so a request finds only one bin of each line in a cache
      // line.
      const int run = std::min(lines / (work.mirrored ? 2 : 1), cache_line / work.point_bytes);
      if (work.shifted && work.middle)
        demand.work += 1.0 * lines * work.length() * (1 + work.middle->accesses) / run;
    }
  }
  demand.work *= 1 + fit.long_code * std::max(0.0, code / 1000 - 2);
  demand.path += code * fit.lone_code;
  return demand;
}

double BlockDemand::cycles(int resident, int l1_bytes) const {
  const double missed_bytes = table_bytes * table_bytes / (table_bytes + l1_bytes);
  const double stays = (l1_occupation + missed_bytes * fit.table_stay) / l1_bytes;
  const double busy =
      work + (latency + fit.own_work * work + fit.own_memory * memory + fit.own_stay * stays) / resident;
  const double traffic = memory * (1 + fit.crowding * memory * resident / 10000);
  return std::max(fit.block_start, soft_maximum(traffic, busy, stays, requests));
}

double BlockDemand::launch_cycles(double blocks, int resident, int l1_bytes) const {
  const double alone = path + fit.lone_work * work + fit.lone_requests * requests;
  const double others = std::max(0.0, blocks - fit.first_block) * cycles(resident, l1_bytes);
  return alone + soft_maximum(others, fit.shared_traffic * blocks * memory);
}

int KernelCost::fewest_items(const KernelShape& shape) const {
  int fewest = shape.items(phases_.front(), *phases_.front().work);
  for (const Phase& phase : phases_) fewest = std::min(fewest, shape.items(phase, *phase.work));
  return fewest;
}

}  // namespace tilewave
