#include "matmul/trial.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "cuda/launch/matmul/executor.hpp"

namespace tilewave::test {
namespace {

Layout layout_of(const Storage& storage, std::int64_t rows, std::int64_t columns, Device device) {
  const std::int64_t length = storage.transposed ? rows : columns;
  const std::int64_t size = size_of(storage.type);
  const std::int64_t pitch =
      round_up<std::int64_t>(length * std::max(std::abs(storage.step), 1), storage.pitch_multiple);
  Dims shape = storage.batch;
  shape.push_back(storage.transposed ? columns : rows);
  shape.push_back(pitch);
  Layout layout = Layout::contiguous(storage.type, shape, device);
  const int last = layout.rank() - 1;
  layout.byte_strides[last] = storage.step * size;
  if (storage.transposed) std::swap(layout.byte_strides[last - 1], layout.byte_strides[last]);
  layout.shape[last - 1] = rows;
  layout.shape[last] = columns;
  return layout;
}

Storage with_broadcast_batch(const Trial& trial) {
  Storage storage = trial.out;
  const bool a_is_longer = trial.a.batch.size() > trial.b.batch.size();
  storage.batch = a_is_longer ? trial.a.batch : trial.b.batch;
  const Dims& other = a_is_longer ? trial.b.batch : trial.a.batch;
  for (int axis = 0; axis < other.size(); ++axis) {
    if (other[axis] != 1) storage.batch[storage.batch.size() - other.size() + axis] = other[axis];
  }
  return storage;
}

/// Which of a factor's matrices takes part in one of the result's.
std::int64_t matrix_of(const Dims& own, const Dims& result_shape, std::int64_t matrix) {
  std::int64_t index = 0;
  std::int64_t weight = 1;
  for (int from_end = 1; from_end <= own.size(); ++from_end) {
    const std::int64_t extent = result_shape[result_shape.size() - 2 - from_end];
    index += matrix % extent % own[own.size() - from_end] * weight;
    weight *= own[own.size() - from_end];
    matrix /= extent;
  }
  return index;
}

double unit_roundoff(DType type) {
  return type == DType::float16    ? 0x1p-11
         : type == DType::bfloat16 ? 0x1p-8
         : type == DType::float32  ? 0x1p-24
                                   : 0x1p-53;
}

DType common_type(const Trial& trial) {
  const auto layout = [](DType type) { return Layout::contiguous(type, {1}); };
  return matmul_layout(layout(trial.a.type), layout(trial.b.type)).dtype;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Trial& trial) {
  out << trial.rows << 'x' << trial.columns << 'x' << trial.depth;
  for (const Storage& storage : {trial.a, trial.b, trial.out}) {
    out << ", " << storage.type << storage.batch << (storage.transposed ? " transposed" : "") << " pitch "
        << storage.pitch_multiple << " step " << storage.step << " offset " << storage.offset;
  }
  return out;
}

Trial dense_trial(DType type, std::int64_t rows, std::int64_t columns, std::int64_t depth,
                  const Dims& batch) {
  return {rows, columns, depth, {type, batch}, {type, batch}, {type}};
}

TrialArray::TrialArray(const Storage& storage, std::int64_t rows, std::int64_t columns, Device device)
    : GappedArray(layout_of(storage, rows, columns, device), storage.offset) {}

TrialArrays::TrialArrays(const Trial& trial, Device device, unsigned seed)
    : a(trial.a, trial.rows, trial.depth, device),
      b(trial.b, trial.depth, trial.columns, device),
      out(with_broadcast_batch(trial), trial.rows, trial.columns, device),
      trial_(trial) {
  std::mt19937_64 random(seed);
  for (TrialArray* factor : {&a, &b}) {
    const double scale = is_float(factor->view().dtype) ? 0x1p-63 : 0x1p-58;
    factor->fill([&](std::int64_t) { return static_cast<std::int64_t>(random()) * scale; });
  }
}

matmul_plan::Problem TrialArrays::problem() const {
  matmul_plan::Problem problem = matmul_plan::problem_of(a.view(), b.view(), out.view(), common_type(trial_));
  const TrialArray* arrays[] = {&out, problem.swapped ? &b : &a, problem.swapped ? &a : &b};
  for (int role = 0; role < 3; ++role)
    problem.arrays[role].address_alignment =
        alignment_of(reinterpret_cast<std::uintptr_t>(arrays[role]->view().data));
  return problem;
}

void TrialArrays::multiply() const { matmul(a.view(), b.view(), out.view(), {trial_.out.type}); }

void TrialArrays::multiply(const matmul_plan::GpuPlan& plan) const {
  const auto bytes = [](const TrialArray& array) { return static_cast<std::byte*>(array.view().data); };
  cuda::make_matmul_executor(problem(), plan, 0)->run(bytes(a), bytes(b), nullptr, bytes(out), {});
}

void TrialArrays::for_each_result(
    const std::function<void(double, const double*, const double*)>& visit) const {
  const auto [rows, columns, depth] = std::tuple(trial_.rows, trial_.columns, trial_.depth);
  const std::vector<double> left = a.read();
  const std::vector<double> right = b.read();
  const std::vector<double> results = out.read();
  std::vector<double> column(depth);
  for (std::int64_t matrix = 0; matrix * rows * columns < std::ssize(results); ++matrix) {
    const double* x = left.data() + matrix_of(trial_.a.batch, out.view().shape, matrix) * rows * depth;
    const double* y = right.data() + matrix_of(trial_.b.batch, out.view().shape, matrix) * depth * columns;
    for (std::int64_t j = 0; j < columns; ++j) {
      for (std::int64_t k = 0; k < depth; ++k) column[k] = y[k * columns + j];
      for (std::int64_t i = 0; i < rows; ++i)
        visit(results[(matrix * rows + i) * columns + j], x + i * depth, column.data());
    }
  }
}

testing::AssertionResult TrialArrays::is_right() const {
  const double sum_roundoff =
      unit_roundoff(working_float_of(common_type(trial_))) * (4 + std::sqrt(trial_.depth) / 2);
  const double underflow = trial_.out.type == DType::float16 ? 0x1p-25 : 0x1p-149 * trial_.depth;
  testing::AssertionResult verdict = testing::AssertionSuccess();
  std::int64_t index = 0;
  for_each_result([&](double result, const double* x, const double* y) {
    long double sum = 0;
    double magnitude = 0;
    for (std::int64_t k = 0; k < trial_.depth; ++k) {
      sum += static_cast<long double>(x[k]) * y[k];
      magnitude += std::abs(x[k] * y[k]);
    }
    const auto expected = static_cast<double>(sum);
    const double allowed =
        sum_roundoff * magnitude + unit_roundoff(trial_.out.type) * std::abs(expected) + underflow;
    const bool agrees = std::isfinite(expected)
                            ? std::abs(result - expected) <= allowed
                            : result == expected || (std::isnan(result) && std::isnan(expected));
    if (!agrees && verdict) {
      verdict = testing::AssertionFailure()
                << trial_ << ": row " << index % trial_.rows << " of column " << index / trial_.rows << " is "
                << result << ", not " << expected;
    }
    ++index;
  });
  return verdict;
}

double TrialArrays::error_over_plain_float32() const {
  double own = 0;
  double plain = 0;
  for_each_result([&](double result, const double* x, const double* y) {
    double exact = 0;
    float rounded = 0;
    for (std::int64_t k = 0; k < trial_.depth; ++k) {
      exact += x[k] * y[k];
      rounded = static_cast<float>(rounded + x[k] * y[k]);
    }
    own += (result - exact) * (result - exact);
    plain += (rounded - exact) * (rounded - exact);
  });
  return std::sqrt(own / plain);
}

testing::AssertionResult passes(const Trial& trial, Device device) {
  const TrialArrays arrays(trial, device);
  arrays.multiply();
  return arrays.is_right();
}

}  // namespace tilewave::test
