// A partitioned graph as problems for the back ends, with the places of their arrays.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "plan/fusion/nodes.hpp"
#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

/// Where a stage finds an array.
struct Location {
  enum class Kind : std::uint8_t { input, result, temporary, number, zero, truth };

  Kind kind;
  int index = 0;
  std::int64_t offset = 0;  ///< In bytes, from the array's origin to that of the part that is used.
  std::int64_t bytes = 0;   ///< Of the elements that are used.
};

struct AttentionProblem {
  Attend call;
  std::vector<Layout> operands;
  std::vector<Layout> results;  ///< `out`, and `lse` if it is wanted.
};

struct Stage {
  std::variant<MapProblem, SpectralProblem, ProductProblem, OverlapAddProblem, AttentionProblem> problem;
  std::vector<Location> operands;
  std::vector<Location> results;
};

struct Schedule {
  std::vector<Stage> stages;
  std::vector<std::int64_t> temporary_offsets;  ///< In the workspace.
  std::int64_t workspace_bytes = 0;
};

/// `layouts` are those of the results in memory.
Schedule schedule_of(const Nodes& nodes, std::span<const int> results, std::span<const Layout> layouts);

/// Gives each temporary, of which `sizes` has the bytes, a part of the workspace for as long as it is needed.
void place_temporaries(Schedule& schedule, std::span<const std::int64_t> sizes);

/// What a stage computes from what, in a few lines.
std::string describe(const Stage& stage);

}  // namespace tilewave::fusion
