#include "cpu/fft/program.hpp"

#include <algorithm>
#include <utility>

#include "math/integers.hpp"

namespace tilewave::cpu::fft {
namespace {

constexpr std::ptrdiff_t line_bytes = 64;
/// A burst of more fetches than a core can have in flight stalls it.
constexpr std::int64_t bytes_between_fetches = 512;

class Prefetcher {
 public:
  Prefetcher(const Upcoming& memory, std::int64_t shares)
      : memory_(memory),
        share_(ceil_div(ceil_div(memory.run_bytes, line_bytes) * memory.runs, shares) * line_bytes) {}

  void fetch_share() {
    for (std::ptrdiff_t left = share_; left > 0 && memory_.runs > 0;) {
      const std::ptrdiff_t end = std::min(done_ + left, memory_.run_bytes);
      for (; done_ < end; done_ += line_bytes, left -= line_bytes)
        __builtin_prefetch(memory_.start + done_, 0, 2);
      if (done_ < memory_.run_bytes) return;
      done_ = 0;
      memory_.start += memory_.stride;
      --memory_.runs;
    }
  }

 private:
  Upcoming memory_;
  std::ptrdiff_t share_;
  std::ptrdiff_t done_ = 0;
};

}  // namespace

template <class T>
void Program<T>::add(Step<T> step, std::array<Loop, 3> loops) {
  for (const int index : {1, 0}) {
    if (loops[index].count == 1) std::rotate(loops.begin() + index, loops.begin() + index + 1, loops.end());
  }
  step.inner = loops[0];
  step.outer = loops[1];
  step.divisible = true;
  for (std::int64_t turn = 0; turn < loops[2].count; ++turn) steps_.push_back(advanced(step, loops[2], turn));
}

template <class T>
void Program<T>::divide(std::int64_t fetched_bytes) {
  const std::int64_t pieces =
      std::max<std::int64_t>(1, fetched_bytes / bytes_between_fetches / std::ssize(steps_));
  for (const Step<T>& step : std::exchange(steps_, {})) {
    const auto cut = step.outer.count > 1 ? &Step<T>::outer : &Step<T>::inner;
    const Loop& loop = step.*cut;
    const std::int64_t turns = step.divisible ? ceil_div(loop.count, pieces) : loop.count;
    for (std::int64_t first = 0; first < loop.count; first += turns) {
      Step<T>& piece = steps_.emplace_back(advanced(step, loop, first));
      (piece.*cut).count = std::min(turns, loop.count - first);
      (piece.*cut).in.furthest -= piece.in.offset - step.in.offset;
      (piece.*cut).out.furthest -= piece.out.offset - step.out.offset;
    }
  }
}

template <class T>
std::size_t Program<T>::bytes() const {
  std::size_t total = bytes_in(steps_);
  for (const AlignedBytes& table : tables_) total += table.size();
  return total;
}

template <class T>
void Program<T>::run_on_stack(const std::byte* in, std::byte* out, T scale,
                              std::ptrdiff_t matrix_bytes) const {
  alignas(64) std::byte scratch[stack_bytes];
  run({in, out, scratch, scratch + matrix_bytes}, scale);
}

template <class T>
void Program<T>::run_prefetching(const Buffers& buffers, T scale, const Lookahead& upcoming) const {
  Prefetcher reads(upcoming[0], std::ssize(steps_));
  Prefetcher writes(upcoming[1], std::ssize(steps_));
  run_steps(buffers, scale, [&] {
    reads.fetch_share();
    writes.fetch_share();
  });
}

template class Program<float>;
template class Program<double>;

}  // namespace tilewave::cpu::fft
