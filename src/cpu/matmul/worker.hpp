// One thread's work on blocks of a product.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/matmul/epilogue.hpp"
#include "cpu/matmul/microkernels.hpp"
#include "cpu/matmul/sliced_product.hpp"
#include "cpu/transfer.hpp"
#include "plan/matmul/cpu_plan.hpp"

namespace tilewave::cpu::matmul {

/// Reads a factor's elements as sums. An integer that meets a 16-bit float is rounded to that on the way.
class FactorReader {
 public:
  FactorReader(DType stored, DType common);
  void operator()(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const;

 private:
  std::optional<Transfer> round_;
  Transfer widen_;
};

/// What the threads share. T is the type of the sums.
template <class T>
struct Job {
  Job(const matmul_plan::Problem& given, const matmul_plan::CpuMachine& machine);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  matmul_plan::CpuPlan plan;
  matmul_plan::Problem problem;  ///< Transposed if the plan says so.
  const Microkernels<T>& kernels;
  FactorReader read_a;
  FactorReader read_b;
  Transfer write;
  Slicer slicer;
  SlicedKernel multiply_slices = nullptr;
  std::optional<Epilogue> epilogue;
};

/// The magnitudes that the threads of one call have met in slicing its factors.
class Findings {
 public:
  void add(matmul_plan::Role role, Magnitudes found);
  /// Once this is false it stays so, and the results are void.
  bool are_fine() const { return can_slice(a_, b_); }

 private:
  std::atomic<Magnitudes> a_;
  std::atomic<Magnitudes> b_;
};

/// A part of the work, in `count` matrices that follow each other along the first batch axis.
struct Block {
  Matrices matrices;
  Range rows;
  Range columns;
  Range depth;
  std::int64_t count = 1;
};

/// Cuts blocks into the plan's steps, and stays one step behind, so that each can fetch the next one's data.
template <class T>
class Worker {
 public:
  Worker(const Job<T>& job, Findings& findings, bool prefetches)
      : job_(job), findings_(findings), prefetches_(prefetches) {}

  /// Writes a block of the result, of at most the plan's size.
  void compute(const Block& block);
  /// Sets the dense rows of `sums` to those over the block's depth.
  void sum(const Block& block, T* sums, std::int64_t pitch);
  /// Completes the two above.
  void flush();

  /// Makes complete sums into results, at once.
  void store(const Block& block, T* sums, std::int64_t pitch) const;

 private:
  struct Step : Block {
    T* sums;
    std::int64_t pitch;
    std::int64_t next_sums;  ///< From one matrix to the next.
    bool adds;
    bool stores;
    bool changes_a, changes_b;  ///< Whether these differ from the step before.
  };

  void cut(Step whole, bool keeps_sums);
  void look_ahead(const Step& step, const Step& next);
  void fetch(const Block& block, matmul_plan::Role role);
  void set_a(const Step& step);
  void set_b(const Step& step);
  void multiply_vectors(const Step& step);
  void multiply_slices(const Step& step);
  void run(const Step& step);

  const Job<T>& job_;
  Findings& findings_;
  bool prefetches_;
  Step steps_[2];
  Step* pending_ = nullptr;
  Lookahead lookahead_;
  TileSeries<T> product_{.lookahead = &lookahead_};
  std::int64_t panel_stride_ = 0;
  Slice* a_slices_ = nullptr;
  Slice* b_slices_ = nullptr;
};

}  // namespace tilewave::cpu::matmul
