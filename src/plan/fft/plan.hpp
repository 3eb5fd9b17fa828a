// How one complex transform is computed, and the planner that decides it for every device.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace tilewave {

enum class FftAlgorithm : std::uint8_t {
  stockham,   ///< One stage for each of `radices`. A prime radix above 13 is Rader's algorithm in registers.
  rader,      ///< parts[0] convolves p - 1 points for the largest prime factor p; parts[1] is length / p.
  bluestein,  ///< parts[0] convolves the padded length.
  four_step,  ///< One pass over memory for each of `parts`, whose lengths multiply to `length`.
};

/// The cost of what a machine cannot run.
inline constexpr double impossible = std::numeric_limits<double>::infinity();

struct FftPlan {
  FftAlgorithm algorithm = FftAlgorithm::stockham;
  std::int64_t length = 1;
  std::vector<int> radices;
  std::vector<FftPlan> parts;
  double cost = impossible;  ///< Of one transform in its role, in the machine's own unit.

  /// For example "bluestein 83 over [stockham 168 = 14 x 12]".
  std::string describe() const;
};

/// What a transform is for, which changes what it costs.
enum class FftRole : std::uint8_t {
  whole,        ///< It is the caller's transform, or Rader's cofactor.
  convolution,  ///< It runs forward and back around a product. So does the last pass of a four-step in this
                ///< role.
  column,       ///< It is any other pass of a four-step.
};

/// The hardware as the planner sees it, for one precision and one layout of the data.
class FftMachine {
 public:
  virtual ~FftMachine() = default;

  /// The butterflies it has, in descending order.
  virtual std::span<const int> radices() const = 0;
  /// The longest Stockham transform in a role.
  virtual std::int64_t longest_block(FftRole role) const = 0;
  /// The length beyond which four-step passes are tried as well.
  virtual std::int64_t longest_unsplit(FftRole role) const { return longest_block(role); }
  /// Sets `plan.cost`, given its parts' costs. It may reorder a Stockham plan's radices, which come
  /// descending.
  virtual void price(FftPlan& plan, FftRole role) const = 0;
  /// If not null, every four-step has exactly two passes, each of which that machine runs by any algorithm.
  virtual const FftMachine* column_machine() const { return nullptr; }
};

/// A complex transform of which only the first `inputs` points are non-zero and the first `outputs` are
/// wanted.
struct FftShape {
  std::int64_t length = 1;
  std::int64_t inputs = length;
  std::int64_t outputs = length;
};

/// The cheapest plan by the machine's prices. It measures nothing, so the same question gets the same answer.
FftPlan plan_fft(const FftShape& shape, const FftMachine& machine);

/// Likewise for a transform and its inverse with work between them. The length must be 13-smooth.
FftPlan plan_round_trip(std::int64_t length, const FftMachine& machine);

}  // namespace tilewave
