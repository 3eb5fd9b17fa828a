// What tilewave/tile/ptx/shared.hpp and pipeline.hpp ask of a GPU. It is part of the prelude.
#pragma once

namespace emulator {

/// Shared addresses start here, so that a kernel that needs more alignment has to see to it.
inline constexpr unsigned first_shared_address = 16;

inline unsigned char* shared_in_block(unsigned address, unsigned rank = __clusterRelativeBlockRank()) {
  if (rank >= emulated_machine.cluster_size) __trap();
  return emulated_machine.cluster_shared_memory[rank] + (address - first_shared_address);
}

inline unsigned swizzled(unsigned address, unsigned row_bytes) {
  return address ^ (address >> 3 & (row_bytes - 16));
}

/// A thread's copies land as late as they may, which shows a missing wait.
struct CopyQueue {
  static constexpr unsigned capacity = 512;
  struct Copy {
    unsigned char* target;
    const void* source;
    int bytes, valid;
    unsigned group;
  } copies[capacity];
  unsigned started, landed, groups;

  static CopyQueue& of_this_thread() {
    static CopyQueue queues[1024];
    return queues[threadIdx.x];
  }
};

struct Barrier {
  unsigned char parity, arrivals;
  short pending;
  int bytes;

  static Barrier& at(unsigned address, unsigned rank = __clusterRelativeBlockRank()) {
    return *reinterpret_cast<Barrier*>(shared_in_block(address, rank));
  }

  void update(int arrived, int expected_bytes) {
    // Memory that is not yet a barrier, or whose block has left, is poison.
    if (parity > 1 || pending < arrived) __trap();
    pending -= arrived;
    bytes += expected_bytes;
    if (pending == 0 && bytes == 0) *this = {static_cast<unsigned char>(parity ^ 1), arrivals, arrivals, 0};
  }
};

/// A block must leave none of these half full.
struct NumberedBarrier {
  unsigned char openings;
  int arrivals;

  static NumberedBarrier& at(int number) {
    static NumberedBarrier barriers[16][16];
    return barriers[__clusterRelativeBlockRank()][number];
  }
};

/// Calls `visit(in shared memory, in global memory or null beyond the edges, bytes)` for each element of a
/// box. Returns the box's bytes.
template <class Visit>
int for_each_in_box(unsigned shared, const void* opaque, const int (&origin)[4], unsigned rank,
                    const Visit& visit) {
  const auto& map = *static_cast<const TensorMap*>(opaque);
  const size_t size = map.byte_strides[0];
  const unsigned count = map.box[0] * map.box[1] * map.box[2] * map.box[3];
  if (shared % 128 != 0 || origin[0] * size % 16 != 0) __trap();
  for (unsigned index = 0; index < count; ++index) {
    bool inside = true;
    size_t offset = 0;
    for (unsigned axis = 0, rest = index; axis < 4; rest /= map.box[axis++]) {
      if (origin[axis] < 0) __trap();
      const size_t at = origin[axis] + size_t{rest % map.box[axis]};
      inside = inside && at < map.extents[axis];
      offset += at * map.byte_strides[axis];
    }
    visit(shared_in_block(swizzled(shared + index * size, map.box[0] * size), rank),
          inside ? const_cast<unsigned char*>(map.data) + offset : nullptr, size);
  }
  return count * size;
}

/// It lands as early as it may, which shows a stage that is filled before it was released.
inline void copy_box(unsigned target, const void* map, const int (&origin)[4], unsigned barrier,
                     unsigned rank) {
  const auto copy = [](unsigned char* to, const unsigned char* from, size_t bytes) {
    for (size_t byte = 0; byte < bytes; ++byte) to[byte] = from != nullptr ? from[byte] : 0;
  };
  Barrier::at(barrier, rank).update(0, -for_each_in_box(target, map, origin, rank, copy));
}

/// A thread's tensor stores happen as late as they may, which shows a missing wait.
struct StoreQueue {
  static constexpr unsigned capacity = 8;
  struct Store {
    const void* map;
    int origin[4];
    unsigned source;
  } stores[capacity];
  unsigned count;

  static StoreQueue& of_this_thread() {
    static StoreQueue queues[1024];
    return queues[threadIdx.x];
  }
};

}  // namespace emulator

namespace tilewave::tile::ptx {

inline unsigned shared_address(const void* pointer) {
  return static_cast<const unsigned char*>(pointer) - emulated_machine.shared_memory +
         emulator::first_shared_address;
}
inline void* shared_pointer(unsigned address) { return emulator::shared_in_block(address); }

template <int Bytes>
void copy_async(unsigned target, const void* source, int valid) {
  auto& queue = emulator::CopyQueue::of_this_thread();
  if ((target | reinterpret_cast<size_t>(source)) % Bytes != 0 || valid < 0 || valid > Bytes) __trap();
  if (queue.started - queue.landed == queue.capacity) __trap();
  unsigned char* bytes = emulator::shared_in_block(target);
  __builtin_memset(bytes, 0xFF, Bytes);
  queue.copies[queue.started++ % queue.capacity] = {bytes, source, Bytes, valid, queue.groups};
}

template <class Chunk>
void store_chunk(void* global, const Chunk& chunk) {
  *static_cast<Chunk*>(global) = chunk;
}

/// It reads, so that an address out of bounds shows.
inline void prefetch(const void* global) { static_cast<void>(*static_cast<const volatile char*>(global)); }

inline void commit_copies() { ++emulator::CopyQueue::of_this_thread().groups; }

template <int Pending>
void wait_for_copies() {
  for (auto& queue = emulator::CopyQueue::of_this_thread(); queue.landed != queue.started; ++queue.landed) {
    const auto& copy = queue.copies[queue.landed % queue.capacity];
    if (queue.groups - copy.group <= Pending) break;
    __builtin_memset(copy.target, 0, copy.bytes);
    __builtin_memcpy(copy.target, copy.source, copy.valid);
  }
}

inline void initialize_barrier(unsigned barrier, int arrivals) {
  emulator::Barrier::at(barrier) = {0, static_cast<unsigned char>(arrivals), static_cast<short>(arrivals), 0};
}
inline void arrive(unsigned barrier) { emulator::Barrier::at(barrier).update(1, 0); }
inline void arrive_in_block(unsigned barrier, int block) {
  emulator::Barrier::at(barrier, block).update(1, 0);
}
inline void arrive_expecting(unsigned barrier, int bytes) { emulator::Barrier::at(barrier).update(1, bytes); }

inline void wait_for_phase(unsigned barrier, unsigned parity) {
  const unsigned char& current = emulator::Barrier::at(barrier).parity;
  if (current == parity) emulated_machine.await_change(&current);
}

template <int Blocks>
void copy_box(unsigned target, const void* map, int x, int y, int z, unsigned barrier, bool /*once*/) {
  for (unsigned block = 0; block < Blocks; ++block)
    emulator::copy_box(target, map, {x, y, z, 0}, barrier,
                       Blocks == 1 ? __clusterRelativeBlockRank() : block);
}

inline void copy_box(unsigned target, const void* map, int x, const int (&rest)[3], unsigned barrier) {
  emulator::copy_box(target, map, {x, rest[0], rest[1], rest[2]}, barrier, __clusterRelativeBlockRank());
}

inline void store_box(const void* map, int x, const int (&rest)[3], unsigned source) {
  auto& queue = emulator::StoreQueue::of_this_thread();
  if (queue.count == queue.capacity) __trap();
  queue.stores[queue.count++] = {map, {x, rest[0], rest[1], rest[2]}, source};
}

inline void commit_stores() {}

inline void wait_for_stores() {
  const auto copy = [](const unsigned char* from, unsigned char* to, size_t bytes) {
    if (to != nullptr) __builtin_memcpy(to, from, bytes);
  };
  for (auto& queue = emulator::StoreQueue::of_this_thread(); queue.count > 0;) {
    const auto& store = queue.stores[--queue.count];
    emulator::for_each_in_box(store.source, store.map, store.origin, __clusterRelativeBlockRank(), copy);
  }
}

inline void arrive_at_barrier(int number, int threads) {
  auto& barrier = emulator::NumberedBarrier::at(number);
  if (++barrier.arrivals == threads) barrier = {static_cast<unsigned char>(barrier.openings + 1), 0};
}

inline void wait_at_barrier(int number, int threads) {
  arrive_at_barrier(number, threads);
  const auto& barrier = emulator::NumberedBarrier::at(number);
  if (barrier.arrivals > 0) emulated_machine.await_change(&barrier.openings);
}

inline bool elect() { return emulator::lane() == 0; }
inline void synchronize_cluster() { emulated_machine.await_cluster(); }
inline void publish_barriers() {}
inline void prefetch_tensor_map(const void* /*map*/) {}

}  // namespace tilewave::tile::ptx
