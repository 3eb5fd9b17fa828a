#include "api/fused_executors.hpp"

#include <vector>

#include "core/text.hpp"
#include "cpu/elementwise/executor.hpp"
#include "cpu/fusion/executors.hpp"
#include "cpu/matmul/executor.hpp"
#include "cuda/launch/elementwise/executor.hpp"
#include "cuda/launch/fft/fused_executor.hpp"
#include "cuda/launch/fusion/overlap_add.hpp"
#include "cuda/launch/matmul/executor.hpp"

namespace tilewave::fusion {
namespace {

using Operands = std::span<const std::byte* const>;
using Results = std::span<std::byte* const>;

class Map final : public Executor {
 public:
  Map(const MapProblem& map, Device device) {
    const std::vector<elementwise::Operand> operands(map.operands.begin(), map.operands.end());
    elementwise::Problem problem = make_problem(map.expression, operands, map.result);
    problem.serves_any_size = true;
    starts_ = problem.starts;
    executor_ = device.is_cpu() ? cpu::make_elementwise_executor(problem)
                                : cuda::make_elementwise_executor(problem, device.index);
  }

  void run(Operands operands, Results results, const Context& context) const override {
    elementwise::PerOperand<std::byte*> data;
    data[0] = results[0] + starts_[0];
    for (std::size_t operand = 1; operand <= operands.size(); ++operand)
      data[operand] = const_cast<std::byte*>(operands[operand - 1]) + starts_[operand];
    executor_->run(std::span(data).first(operands.size() + 1), context.stream);
  }

  std::string describe() const override { return executor_->describe(); }

 private:
  elementwise::PerOperand<std::int64_t> starts_;
  std::unique_ptr<const elementwise::Executor> executor_;
};

class Product final : public Executor {
 public:
  Product(const ProductProblem& product, Device device) {
    const MapProblem& epilogue = product.epilogue;
    const DType type = elementwise::common_type(product.a.dtype, product.b.dtype).value();
    const matmul_plan::Problem problem = matmul_plan::problem_of(product.a, product.b, epilogue.result, type,
                                                                 epilogue.expression, epilogue.operands);
    executor_ = device.is_cpu() ? cpu::make_matmul_executor(problem)
                                : cuda::make_matmul_executor(problem, device.index);
  }

  void run(Operands operands, Results results, const Context& context) const override {
    executor_->run(operands[0], operands[1], operands.data() + 2, results[0], context);
  }

  std::string describe() const override { return executor_->describe(); }

 private:
  std::unique_ptr<const matmul_plan::Executor> executor_;
};

}  // namespace

std::unique_ptr<const Executor> make_executor(const MapProblem& problem, Device device) {
  return std::make_unique<Map>(problem, device);
}

std::unique_ptr<const Executor> make_executor(const ProductProblem& problem, Device device) {
  return std::make_unique<Product>(problem, device);
}

std::unique_ptr<const Executor> make_executor(const OverlapAddProblem& problem, Device device) {
  return device.is_cpu() ? cpu::make_overlap_add_executor(problem)
                         : cuda::make_overlap_add_executor(problem, device.index);
}

std::unique_ptr<const Executor> make_executor(const SpectralProblem& problem, Device device) {
  return device.is_cpu() ? cpu::make_spectral_executor(problem)
                         : cuda::make_spectral_executor(problem, device.index);
}

}  // namespace tilewave::fusion
