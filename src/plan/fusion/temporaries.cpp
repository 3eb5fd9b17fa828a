// Sharing one workspace among the arrays between a graph's kernels.
#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "math/integers.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave::fusion {

void place_temporaries(Schedule& schedule, std::span<const std::int64_t> sizes) {
  constexpr std::int64_t alignment = 256;
  constexpr std::int64_t most_bytes = std::int64_t{1} << 60;
  const auto count = static_cast<int>(schedule.stages.size());
  struct Life {
    int first;
    int last = 0;
  };
  std::vector<Life> lives(sizes.size(), {count});
  for (int stage = 0; stage < count; ++stage) {
    for (const auto* locations : {&schedule.stages[stage].operands, &schedule.stages[stage].results}) {
      for (const Location& location : *locations) {
        if (location.kind != Location::Kind::temporary) continue;
        lives[location.index] = {std::min(lives[location.index].first, stage), stage};
      }
    }
  }

  // Temporaries are numbered as they are first written, and each takes the lowest gap that holds it.
  for (std::size_t next = 0; next < sizes.size(); ++next) {
    std::multimap<std::int64_t, std::int64_t> taken;
    for (std::size_t earlier = 0; earlier < next; ++earlier) {
      if (lives[earlier].last >= lives[next].first)
        taken.emplace(schedule.temporary_offsets[earlier], sizes[earlier]);
    }
    if (sizes[next] > most_bytes - schedule.workspace_bytes)
      fail(ErrorKind::memory, "fuse", "the arrays between the graph's kernels need more than 2^60 bytes");
    std::int64_t offset = 0;
    for (const auto& [start, size] : taken) {
      if (offset + sizes[next] <= start) break;
      offset = std::max(offset, round_up(start + size, alignment));
    }
    schedule.temporary_offsets.push_back(offset);
    schedule.workspace_bytes = std::max(schedule.workspace_bytes, offset + sizes[next]);
  }
}

}  // namespace tilewave::fusion
