// The adjoint of a transform is its inverse with the other direction's scale, but for the points at the ends
// that a symmetric extension does not repeat.
#include "api/gradient/rules.hpp"

namespace tilewave::gradient {
namespace {

using fft::Kind;

struct Ends {
  bool first = false;
  bool last = false;
};

/// x times `at_ends` at the chosen ends of `axis`, and times `inside` elsewhere.
Value weighted(const Value& x, int axis, Ends ends, double at_ends, double inside) {
  const int before = ends.first ? 1 : 0;
  const int after = ends.last ? 1 : 0;
  const std::int64_t inner = x.shape()[axis] - before - after;
  if (inner <= 0) return x * at_ends;
  if (before + after == 0) return x * inside;
  Dims shape{inner};
  for (int later = axis + 1; later < x.rank(); ++later) shape.push_back(1);
  const Value extra = Graph(x).full(shape, elementwise::Scalar(inside - at_ends), real_of(x.dtype()));
  return x * (pad(extra, 0, before, after) + at_ends);
}

/// The kinds are listed in pairs.
Kind inverse_of(Kind kind) { return static_cast<Kind>(static_cast<int>(kind) ^ 1); }

fft::Norm opposite_of(fft::Norm norm) {
  if (norm == fft::Norm::ortho) return norm;
  return norm == fft::Norm::backward ? fft::Norm::forward : fft::Norm::backward;
}

Value adjoint(const fusion::Transform& transform, const Value& cotangent) {
  const Kind kind = transform.kind;
  const int axis = transform.axis;
  const auto invert = [&](const Value& x) {
    return fft::transform(
        inverse_of(kind), x,
        {transform.length, axis, opposite_of(transform.norm), transform.type, transform.orthogonalize});
  };
  // Half of a spectrum stands for each of its other bins twice.
  const Ends real_bins{true, transform.length % 2 == 0};
  if (kind == Kind::rfft || kind == Kind::ihfft) return invert(weighted(cotangent, axis, real_bins, 1, 0.5));
  if (kind == Kind::irfft || kind == Kind::hfft) return weighted(invert(cotangent), axis, real_bins, 1, 2);

  const bool is_cosine = kind == Kind::dct || kind == Kind::idct;
  const bool is_symmetric = transform.type == 4 || (transform.type == 1 && !is_cosine);
  if (kind == Kind::fft || kind == Kind::ifft || transform.orthogonalize || is_symmetric)
    return invert(cotangent);
  if (transform.type == 1) {
    return weighted(invert(weighted(cotangent, axis, {true, true}, 2, 1)), axis, {true, true}, 0.5, 1);
  }
  // Type 3, which is also the inverse of type 2, gives one end of its input half the weight.
  const Ends end{is_cosine, !is_cosine};
  const bool is_inverse = kind == Kind::idct || kind == Kind::idst;
  if ((transform.type == 3) != is_inverse) return weighted(invert(cotangent), axis, end, 0.5, 1);
  return invert(weighted(cotangent, axis, end, 2, 1));
}

}  // namespace

Value pull_back(const fusion::Transform& transform, const Step& step) {
  const std::int64_t extent = step.argument().shape()[transform.axis];
  return place(adjoint(transform, step.cotangent), transform.axis, 0, extent);
}

}  // namespace tilewave::gradient
