// Transposing an input through shared memory: the block copies a box of it as it lies, and each thread then
// picks its elements out.
#pragma once

#include "cuda/device/block.hpp"
#include "cuda/device/elementwise/reader.hpp"

namespace tilewave::elementwise {

inline constexpr unsigned chunk_bytes = 16;

/// Starts a copy from global to shared memory, which takes no registers.
TW_INLINE void copy_chunk(unsigned char* target, const unsigned char* source) {
#ifdef __CUDACC__
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(target));
  // Memory serves 256 bytes almost as fast as a shorter strip, and a neighbouring tile wants the rest.
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(shared), "l"(source) : "memory");
#else
  store<chunk_bytes>(target, load<memory::Word16>(source));
#endif
}

TW_INLINE void await_chunks() {
#ifdef __CUDACC__
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

/// The box's columns lie along the result's finest axis. Its strips lie along the rows or, where a line joins
/// two axes, along the second of them.
template <Walk W, int K>
class StagedBox {
  static constexpr bool wraps = W.operands[K].wraps;
  using Offset = Index<W>;

 public:
  TW_INLINE StagedBox(const Arguments<W>& arguments, const Tile<W>& tile) : arguments_(arguments) {
    const Geometry& geometry = arguments.geometry;
    const Offset first = tile.position - scalar::lesser<Offset>(tile.position, W.realigns ? W.run - 1 : 0);
    const Offset end = scalar::lesser<Offset>(tile.position + tile.width, geometry.length);
    if constexpr (wraps) {
      const Offset first_wrap = geometry.period.divide(first);
      copy(tile, 0, geometry.period.value(), first_wrap, geometry.period.divide(end - 1) + 1 - first_wrap);
    } else {
      copy(tile, first, end - first, tile.row, scalar::lesser<Offset>(geometry.rows - tile.row, tile.height));
    }
  }

  TW_INLINE RunOf<W, K> values(const Place<W>& place) const {
    const unsigned line = origin_ + (wraps ? 0 : static_cast<unsigned>(place.row) * strip_step());
    Stepper<W, wraps, unsigned> stepper(arguments_.geometry.period, place.position, line, stage().pitch,
                                        strip_step());
    RunOf<W, K> run;
    TW_UNROLL
    for (Element<W, K>& item : run.items) item = load<Element<W, K>>(shared(stepper.next()));
    return run;
  }

 private:
  TW_INLINE const OperandSteps& operand() const { return arguments_.steps[K]; }
  TW_INLINE const Stage& stage() const { return operand().stage; }
  TW_INLINE int strip_step() const {
    return static_cast<int>(wraps ? operand().wrap_step : arguments_.axes[0].strides[K]);
  }

  TW_INLINE unsigned char* shared(unsigned offset) const {
    return shared_memory() + stage().start + (offset + (offset >> stage().pad_shift) * chunk_bytes);
  }

  TW_INLINE void copy(const Tile<W>& tile, Offset column, unsigned columns, Offset depth, unsigned depths) {
    const auto step = static_cast<Offset>(operand().step);
    const Offset lowest_depth = strip_step() < 0 ? depth + depths - 1 : depth;
    const Offset corner = tile.plane.of[K] + column * step + lowest_depth * static_cast<Offset>(strip_step());
    const auto base =
        static_cast<unsigned>(reinterpret_cast<unsigned long long>(arguments_.operands[K].base));
    const unsigned shared_corner = stage().guard + (base + static_cast<unsigned>(corner)) % chunk_bytes;
    origin_ = shared_corner - static_cast<unsigned>(column) * stage().pitch -
              static_cast<unsigned>(lowest_depth) * strip_step();

    unsigned strip_bytes =
        (depths - 1) * (strip_step() < 0 ? -strip_step() : strip_step()) + sizeof(Element<W, K>);
    if (stage().is_one_strip) strip_bytes += (columns - 1) * stage().pitch;
    const unsigned slots =
        (stage().is_one_strip ? 1 : columns) * static_cast<unsigned>(stage().chunks.value());
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (unsigned slot = threadIdx.x; slot < slots; slot += blockDim.x) {
      unsigned strip = slot;
      const unsigned within = stage().chunks.split(strip) * chunk_bytes;
      const unsigned target = shared_corner + strip * stage().pitch;
      const unsigned skew = target % chunk_bytes;
      if (within < skew + strip_bytes)
        copy_within_input(shared(target - skew + within), corner + strip * step - skew + within);
    }
  }

  /// The input's first and last chunk may reach outside it.
  TW_INLINE void copy_within_input(unsigned char* target, Offset offset) const {
    const Offset end = operand().last + sizeof(Element<W, K>);
    if (offset < end && offset + chunk_bytes <= end)
      return copy_chunk(target, arguments_.operands[K].base + offset);
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (unsigned byte = 0; byte < chunk_bytes; ++byte) {
      if (offset + byte < end) target[byte] = arguments_.operands[K].base[offset + byte];
    }
  }

  const Arguments<W>& arguments_;
  unsigned origin_;  // Where the plane's first element would be in the box.
};

}  // namespace tilewave::elementwise
