// For tilewave.bench, through ctypes: a native loop, since one call from Python outlasts a short transform.
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>

#include "tilewave/fft.hpp"

namespace {

using tilewave::DType;
using tilewave::Layout;
namespace fft = tilewave::fft;

/// The form that tilewave's, FFTW's and MKL's calls all have.
using Execute = void (*)(void* plan, void* in, void* out);

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

double seconds_of_calls(Execute execute, void* plan, void* in, void* out, std::int64_t count) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t call = 0; call < count; ++call) execute(plan, in, out);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// An unnormalised transform along all but the first and the last axis of a dense array, or null.
void* bench_plan(int kind_code, int bits, int rank, const std::int64_t* shape, const std::int64_t* lengths,
                 int threads) try {
  tilewave::set_num_threads(threads);
  const auto kind = static_cast<fft::Kind>(kind_code);
  const DType real = bits == 32 ? DType::float32 : DType::float64;
  const bool is_inverse = kind == fft::Kind::ifft || kind == fft::Kind::irfft;
  tilewave::Dims axes;
  for (int axis = 1; axis < rank - 1; ++axis) axes.push_back(axis);
  const fft::OptionsN options{tilewave::Dims(lengths, lengths + axes.size()), axes,
                              is_inverse ? fft::Norm::forward : fft::Norm::backward};
  const Layout x =
      Layout::contiguous(kind == fft::Kind::rfft ? real : complex_of(real), {shape, shape + rank});
  return new fft::Plan(fft::Plan::over_axes(kind, x, fft::result_layout_n(kind, x, options), options));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return nullptr;
}

void bench_execute(void* plan, void* in, void* out) { (*static_cast<fft::Plan*>(plan))(in, out); }

void bench_destroy(void* plan) { delete static_cast<fft::Plan*>(plan); }
}
#pragma GCC visibility pop
