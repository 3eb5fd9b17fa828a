#include "cuda/launch/fft/device_tables.hpp"

#include <complex>

#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cuda/launch/fft/digits.hpp"
#include "math/twiddle_slots.hpp"
#include "plan/fft/tables.hpp"
#include "plan/fft/trig.hpp"

namespace tilewave::cuda {
namespace {

using fft_kernel::Format;
using fft_kernel::Step;

Cache<std::string, Table>& table_cache() {
  return lasting([] {
    return Cache<std::string, Table>(std::size_t{1} << 28,
                                     [](const Table& table) { return table.size() + (1 << 16); });
  });
}

/// `count` powers of exp(-2 pi i / period), `spacing` apart.
struct RootRun {
  std::int64_t count;
  std::int64_t spacing;
  std::int64_t period;
};

std::ostream& operator<<(std::ostream& out, const RootRun& run) {
  return out << run.count << '*' << run.spacing << '/' << run.period;
}

/// The stored powers of a stage's twiddle factor, for `count` frequencies of a transform that reaches
/// `period` points.
void append_slots(std::vector<RootRun>& runs, int radix, std::int64_t count, std::int64_t period) {
  for (int slot = 0; slot < twiddle_slots(radix); ++slot)
    runs.push_back({count, twiddle_exponent(radix, slot), period});
}

/// Writes a spectrum in the order in which four-step passes leave it: the first pass's digit most
/// significant.
template <class Point>
void reverse_digits(const Point* natural, std::int64_t stride, std::span<const FftPlan> parts,
                    std::int64_t length, Point* reversed) {
  if (parts.size() <= 1) {
    for (std::int64_t k = 0; k < length; ++k) reversed[k] = natural[k * stride];
    return;
  }
  const std::int64_t rest = length / parts[0].length;
  parallel_for(parts[0].length, 16, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      reverse_digits(natural + k * stride, stride * parts[0].length, parts.subspan(1), rest,
                     reversed + k * rest);
    }
  });
}

template <class T>
class TableBuilder {
  using Point = std::complex<T>;

 public:
  TableBuilder(fft_kernel::PassArguments& arguments, const FftJob& job, const GpuPass& pass,
               const PassConfig& config, int device)
      : arguments_(arguments), job_(job), pass_(pass), config_(config), device_(device) {}

  TableOwners build() {
    add_twiddles();
    if (config_.source.format == Format::tangled_bins) add_untangling_roots(arguments_.source);
    if (config_.target.format == Format::tangled_bins) add_untangling_roots(arguments_.target);
    if (pass_.work.core == BlockCore::rader) add_rader();
    if (pass_.work.paired) add_pair_roots();
    if ((pass_.work.core == BlockCore::convolution && !pass_.work.middle) || config_.source.chirped ||
        config_.target.chirped)
      add_bluestein();
    if (config_.source.folds > 0 || config_.target.folds > 0) add_weights(job_.problem.trig.value());
    return std::move(owners_);
  }

 private:
  /// The table that `key` describes, from `make()` unless it is on the device already.
  template <class Make>
  const auto* share(const std::string& key, const Make& make) {
    const auto table = table_cache().get(text(device_, ' ', sizeof(T), ' ', key), [&] {
      const auto contents = make();
      return std::make_shared<Table>(std::as_bytes(std::span(contents)), device_);
    });
    owners_.insert(table);
    return reinterpret_cast<const typename decltype(make())::value_type*>(table->data());
  }

  const Point* share_roots(const std::vector<RootRun>& runs) {
    if (runs.empty()) return nullptr;
    return share(join(runs, " "), [&] {
      std::vector<Point> table;
      for (const auto& [count, spacing, period] : runs) {
        const UnitRoots<T> roots(period);
        for (std::int64_t k = 0; k < count; ++k) table.push_back(roots(k * spacing % period));
      }
      return table;
    });
  }

  void add_twiddles() {
    std::vector<RootRun> twiddles;
    std::vector<RootRun> shifts;
    for (const Step& step : config_.steps.steps) {
      const std::int64_t period = std::int64_t{step.twiddle_count} * step.radix;
      if (step.twiddle_entries() > 1) append_slots(twiddles, step.radix, step.twiddle_entries(), period);
      if (step.shift_slot >= 0)
        append_slots(shifts, step.radix, arguments_.shift_count, period * pass_.shift_count);
    }
    arguments_.tables.twiddles = share_roots(twiddles);
    arguments_.tables.shifts = share_roots(shifts);
  }

  void add_untangling_roots(fft_kernel::PortArguments& port) {
    const std::int64_t period = 2 * job_.shape().length;
    const Point* roots = share_roots({{pass_.work.length(), port.step, period}, {port.step, 1, period}});
    port.point_roots = roots;
    port.column_roots = roots + pass_.work.length();
  }

  /// By the first point of a butterfly, and then by a line's shift.
  void add_pair_roots() {
    const std::int64_t period = 2 * job_.shape().length;
    const int butterflies = pass_.work.length() / pass_.work.radices.back();
    arguments_.tables.spectrum =
        share_roots({{butterflies, pass_.shift_count, period}, {pass_.shift_count, 1, period}});
  }

  void add_weights(const TrigTransform& trig) {
    const Point* both = share(text("trig ", trig.is_sine, trig.type, trig.orthogonalize, trig.length), [&] {
      auto [table, output] = weights_of<T>(trig);
      table.insert(table.end(), output.begin(), output.end());
      return std::move(table);
    });
    arguments_.source.weights = both;
    arguments_.target.weights = both + job_.problem.input_length();
  }

  void add_bluestein() {
    const FftShape shape = job_.shape();
    const FftPlan& padded = job_.plan.parts[0];
    const Point* both = share(text(shape.inputs, ' ', shape.outputs, ' ', job_.plan.describe()), [&] {
      auto [table, spectrum] = bluestein_tables<T>(shape, padded.length);
      table.resize(2 * padded.length);
      reverse_digits(spectrum.data(), 1, padded.parts, padded.length, table.data() + padded.length);
      return std::move(table);
    });
    arguments_.source.chirp = arguments_.target.chirp = both;
    arguments_.tables.spectrum = both + padded.length;
  }

  void add_rader() {
    const int prime = product_of(pass_.work.radices) + 1;
    arguments_.tables.spectrum =
        share(text("rader ", prime), [&] { return rader_tables<T>(prime).spectrum; });
    std::vector<std::uint16_t> positions = rader_positions(prime);
    const std::string key(reinterpret_cast<const char*>(positions.data()),
                          positions.size() * sizeof positions[0]);
    arguments_.tables.positions = share("positions " + key, [&] { return std::move(positions); });
  }

  /// Where each input point goes in shared memory, then where each output bin is. Good and Thomas's index
  /// maps separate the prime from its cofactor, and Rader's orders the prime's points by the powers of a
  /// primitive root.
  std::vector<std::uint16_t> rader_positions(int prime) const {
    const BlockSteps& block = config_.steps;
    std::vector<int> point_offset(prime, block.zero_offset);
    std::vector<int> bin_offset(prime, block.zero_offset);
    const auto generator = static_cast<int>(primitive_root(prime));
    for (int q = 0, power = 1; q < prime - 1; ++q, power = power * generator % prime) {
      point_offset[power] = evaluate(block.convolution_position, q);
      bin_offset[power] = evaluate(block.convolution_position, (prime - 1 - q) % (prime - 1));
    }
    const int length = pass_.work.length();
    const int cofactor = length / prime;
    std::vector<std::uint16_t> positions(std::size_t{2} * length);
    for (int i = 0; i < length; ++i) {
      const int row = i / prime;
      positions[(row * prime + i % prime * cofactor) % length] =
          row * block.row_offset + point_offset[i % prime];
      positions[length + i] = evaluate(block.cofactor_position, i % cofactor) + bin_offset[i % prime];
    }
    return positions;
  }

  fft_kernel::PassArguments& arguments_;
  const FftJob& job_;
  const GpuPass& pass_;
  const PassConfig& config_;
  int device_;
  TableOwners owners_;
};

}  // namespace

TableOwners attach_tables(fft_kernel::PassArguments& arguments, const FftJob& job, const GpuPass& pass,
                          const PassConfig& config, int device) {
  return job.problem.precision == DType::float32
             ? TableBuilder<float>(arguments, job, pass, config, device).build()
             : TableBuilder<double>(arguments, job, pass, config, device).build();
}

}  // namespace tilewave::cuda
