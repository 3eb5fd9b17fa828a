#include "cpu/fft/four_step.hpp"

namespace tilewave::cpu::fft {
namespace {

/// A band's dense points come first in the scratch.
constexpr Place band_points{Buffer::scratch};

template <class T>
bool is_fused(const Kernels<T>& kernels, const FftPlan& plan) {
  return fuses_first_pass(plan.parts[0].length, kernels.lanes) && is_small_matrix(plan.length, 2 * sizeof(T));
}

std::vector<Band> spread_all(std::span<const Band> bands, int spread) {
  std::vector<Band> result;
  for (const Band& band : bands) result.push_back(band * spread);
  return result;
}

}  // namespace

template <class T>
TwoPasses<T>::TwoPasses(const Kernels<T>& kernels, std::int64_t length, Direction direction,
                        ColumnPass<T> first, ColumnPass<T> second, int spread)
    : kernels_(kernels),
      first_(std::move(first)),
      second_(std::move(second)),
      twister_(kernels, spread_all(first_.bands(), spread), {&second_.whole(), 1}, length, direction),
      matrix_(kernels, spread * first_.whole().columns, second_.whole().panels),
      sweeps_(kernels, length / spread) {}

template <class T>
void TwoPasses<T>::add_second_pass() {
  sweeps_.add_pass(second_, Sweeps<T>::Access::writes, second_.scratch_bytes(),
                   [&](Program<T>& program, const Band& band, const Panels& row) {
                     twister_.add_next_pass(program, second_.transform(), matrix_.band(band), band, row,
                                            band_points);
                   });
}

template <class T>
std::size_t TwoPasses<T>::passes_table_bytes() const {
  return first_.transform().table_bytes() + second_.transform().table_bytes() + twister_.table_bytes() +
         sweeps_.table_bytes();
}

template <class T>
FirstHalf<T>::FirstHalf(const Kernels<T>& kernels, const FftPlan& plan, Direction direction)
    : TwoPasses<T>(kernels, plan.length, direction,
                   {kernels, plan.parts[0], plan.parts[1].length, direction, is_fused(kernels, plan)},
                   {kernels, plan.parts[1], plan.parts[0].length, direction}, 1) {
  const bool fused = is_fused(kernels, plan);
  const ColumnPass<T>& first = this->first_;
  const Band& all = this->second_.whole();
  const Panels matrix = this->matrix_.band(all);
  this->sweeps_.add_pass(
      first, Sweeps<T>::Access::reads, fused ? 0 : first.band_bytes() + first.scratch_bytes(),
      [&](Program<T>& program, const Band& band, const Panels& row) {
        if (fused) return program.add(this->twister_.fused_first_pass(row, matrix));
        const Panels points = kernels.dense(band_points, band.panels);
        first.transform().add_steps(program, row, points, band.panels, band_points + first.band_bytes());
        program.add(this->twister_.transposing(points, band, matrix, all, true));
      });
}

template <class T>
FourStep<T>::FourStep(const Kernels<T>& kernels, const FftPlan& plan, Direction direction)
    : FirstHalf<T>(kernels, plan, direction) {
  this->add_second_pass();
  matrix_offset_ = this->sweeps_.workspace_bytes();
}

template <class T>
void FourStep<T>::run(const Source& in, const Sink& out, const RowCall<T>& call) const {
  this->sweeps_.run(in, out, call.workspace + matrix_offset_, call);
}

template <class T>
Convolution<T>::Convolution(const Kernels<T>& kernels, const FftPlan& plan,
                            std::span<const std::complex<T>> spectrum, bool with_offset)
    : FirstHalf<T>(kernels, plan, Direction::forward),
      first_back_(kernels, plan.parts[0], plan.parts[1].length, Direction::inverse),
      second_back_(make_lane_transform(kernels, plan.parts[1], {plan.parts[1].length}, Direction::inverse)),
      twister_back_(kernels, {&this->second_.whole(), 1}, first_back_.bands(), plan.length,
                    Direction::inverse),
      first_factor_(spectrum[0].real()) {
  const ColumnPass<T>& second = this->second_;
  this->sweeps_.add_pass(second, Sweeps<T>::Access::none, second.band_bytes() + second.scratch_bytes(),
                         [&](Program<T>& program, const Band& band, const Panels& /*row*/) {
                           add_product(program, band, spectrum, with_offset);
                         });
  this->sweeps_.add_pass(first_back_, Sweeps<T>::Access::writes,
                         first_back_.band_bytes() + first_back_.scratch_bytes(),
                         [&](Program<T>& program, const Band& band, const Panels& row) {
                           const Panels points = kernels.dense(band_points, band.panels);
                           program.add(twister_back_.transposing(this->matrix_.band(second.whole()),
                                                                 second.whole(), points, band, false));
                           twister_back_.add_next_pass(program, first_back_.transform(), points, band, row,
                                                       band_points + first_back_.band_bytes());
                         });
  matrix_offset_ = this->sweeps_.workspace_bytes();
}

template <class T>
void Convolution<T>::add_product(Program<T>& program, const Band& band,
                                 std::span<const std::complex<T>> spectrum, bool with_offset) const {
  const Kernels<T>& kernels = this->kernels_;
  const ColumnPass<T>& second = this->second_;
  const Panels bins = kernels.dense(band_points, band.panels);
  const Place ends{Buffer::matrix, this->matrix_.bytes()};
  const Place scratch = band_points + second.band_bytes();

  // The offset joins the first bin after its product, so this step does that product too.
  const auto exchange_ends = [](const Step<T>& step, const std::byte* ends_bytes, std::byte* first_bin,
                                T /*scale*/) {
    auto* shared = reinterpret_cast<Ends*>(const_cast<std::byte*>(ends_bytes));
    T& re = *reinterpret_cast<T*>(first_bin);
    T& im = *reinterpret_cast<T*>(first_bin + step.out_leg);
    shared->sum = {re, im};
    re = shared->sum.real() * shared->factor + shared->offset.real();
    im = shared->sum.imag() * shared->factor + shared->offset.imag();
  };
  const auto factors = [&](std::int64_t point, std::int64_t panel, std::byte* to) {
    set_vector_point(kernels, to, first_column_of(band, panel, kernels.lanes), [&](std::int64_t column) {
      const std::int64_t bin = point * second.whole().columns + column;
      return with_offset && bin == 0 ? 1 : spectrum[bin];
    });
  };
  this->twister_.add_next_pass(program, second.transform(), this->matrix_.band(band), band, bins, scratch);
  if (with_offset && band.first_panel == 0)
    program.add({exchange_ends, ends, bins.start, 0, kernels.vector_bytes()});
  second_back_->add_multiplied_steps(program, bins, factors, this->matrix_.band(band), band.panels, scratch);
}

template <class T>
std::complex<T> Convolution<T>::run(const Source& in, const Sink& out, const RowCall<T>& call,
                                    std::complex<T> offset) const {
  std::byte* matrix = call.workspace + matrix_offset_;
  const Ends* ends = new (matrix + this->matrix_.bytes()) Ends{first_factor_, offset, 0};
  this->sweeps_.run(in, out, matrix, call);
  return ends->sum;
}

template class TwoPasses<float>;
template class TwoPasses<double>;
template class FirstHalf<float>;
template class FirstHalf<double>;
template class FourStep<float>;
template class FourStep<double>;
template class Convolution<float>;
template class Convolution<double>;

}  // namespace tilewave::cpu::fft
