// A stage as text.
#include "core/text.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave::fusion {
namespace {

using elementwise::Expression;

std::string name_of(const Location& location) {
  static constexpr const char* kinds[] = {"input ", "result ", "temporary "};
  return location.kind > Location::Kind::temporary
             ? "a number"
             : text(kinds[static_cast<int>(location.kind)], location.index);
}

std::string name_of(const FftProblem& transform) {
  if (transform.trig)
    return text(transform.trig->is_sine ? "dst" : "dct", " of type ", transform.trig->type, " of ",
                transform.trig->length, " points");
  static constexpr const char* kinds[] = {"fft", "ifft", "rfft", "irfft", "", "", "ihfft", "hfft"};
  return text(kinds[static_cast<int>(transform.kind) + (transform.conjugates_bins ? 4 : 0)], " of ",
              transform.length, " points");
}

class Describer {
 public:
  explicit Describer(const Stage& stage) : stage_(stage) {}

  std::string operator()(const MapProblem& problem) { return "elementwise " + work(problem.expression); }

  std::string operator()(const ProductProblem& problem) {
    const std::string product = "matmul of " + operands(2);
    const Expression& epilogue = problem.epilogue.expression;
    return epilogue.steps.empty() ? product : text(product, "\nthen ", work(epilogue, "the product"));
  }

  std::string operator()(const OverlapAddProblem& problem) {
    const std::string sum = text("overlap-add of ", operands(1), " with a hop of ", problem.hop);
    return problem.divides ? text(sum, "\nthen divided by ", operands(1)) : sum;
  }

  std::string operator()(const AttentionProblem& problem) {
    return "attention of " + operands(problem.operands.size());
  }

  std::string operator()(const SpectralProblem& problem) {
    const Expression& before = problem.before.expression;
    std::string lines = name_of(problem.transform) + ", from ";
    lines += before.steps.empty() ? operands(1) : work(before);
    if (problem.before.boundary) lines += ", padded";
    const auto add_work = [&](const Side& side) {
      if (!side.expression.steps.empty()) lines += "\nthen " + work(side.expression, "that");
    };
    if (problem.round_trip) {
      add_work(problem.round_trip->middle);
      lines += "\nthen " + name_of(problem.last());
    }
    if (problem.kept < problem.last().stored_length()) lines += text(", cropped to ", problem.kept);
    add_work(problem.after);
    return problem.after.boundary ? lines + "\nwith the rows laid end to end" : lines;
  }

 private:
  std::string operands(std::size_t count) {
    std::vector<std::string> names;
    while (names.size() < count) names.push_back(name_of(stage_.operands[next_++]));
    return join(names, ", ");
  }

  std::string work(const Expression& expression, const char* core = nullptr) {
    std::vector<std::string> inputs;
    inputs.reserve(expression.inputs.size());
    for (int input = 0; input < expression.input_count(); ++input)
      inputs.push_back(text('x', input, " is ", input == 0 && core != nullptr ? core : operands(1)));
    return text(expression, " where ", join(inputs, ", "));
  }

  const Stage& stage_;
  int next_ = 0;
};

}  // namespace

std::string describe(const Stage& stage) {
  std::vector<std::string> results;
  results.reserve(stage.results.size());
  for (const Location& result : stage.results) results.push_back(name_of(result));
  return text(std::visit(Describer(stage), stage.problem), "\ninto ", join(results, " and "));
}

}  // namespace tilewave::fusion
