// Forward transforms of a few points held in registers: the butterflies of every FFT, on every device.
#if defined(TILEWAVE_MATH_BUTTERFLY) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_BUTTERFLY
#undef TILEWAVE_MATH_BUTTERFLY
#else
#define TILEWAVE_MATH_BUTTERFLY
#endif

#include "math/complex.hpp"
#include "math/integers.hpp"
#include "math/roots.hpp"
#include "math/unroll.hpp"

TW_TARGET_BEGIN

/// Replaces x by its discrete Fourier transform, in natural order.
template <int N, class V>
TW_INLINE void dft(Complex<V> (&x)[N]);

/// a * exp(-2 pi i K / N)
template <int K, int N, class V>
TW_INLINE Complex<V> rotated(const Complex<V>& a) {
  if constexpr (K % N == 0) {
    return a;
  } else if constexpr (4 * K == N) {
    return {a.im, -a.re};
  } else {
    constexpr Root root = unit_root(K, N);
    return a * Complex<V>{V(root.re), V(root.im)};
  }
}

namespace butterfly {

/// (sum, difference) = a +- b * exp(-2 pi i K / N). With the root's larger part factored out, that is six
/// multiply-adds in place of a product and two sums.
template <int K, int N, class V>
TW_INLINE void combine(Complex<V> a, Complex<V> b, Complex<V>& sum, Complex<V>& difference) {
  if constexpr (K == 0) {
    sum = a + b;
    difference = a - b;
  } else if constexpr (4 * K == N) {
    sum = {a.re + b.im, a.im - b.re};
    difference = {a.re - b.im, a.im + b.re};
  } else {
    constexpr Root root = unit_root(K, N);
    constexpr bool by_cosine = magnitude(root.re) >= magnitude(root.im);
    const V factor(by_cosine ? root.re : root.im);
    const V ratio(by_cosine ? root.im / root.re : root.re / root.im);
    const Complex<V> turned = by_cosine
                                  ? Complex<V>{neg_mul_add(ratio, b.im, b.re), mul_add(ratio, b.re, b.im)}
                                  : Complex<V>{mul_sub(ratio, b.re, b.im), mul_add(ratio, b.im, b.re)};
    sum = scale_add(turned, factor, a);
    difference = {neg_mul_add(turned.re, factor, a.re), neg_mul_add(turned.im, factor, a.im)};
  }
}

template <int N, class V>
TW_INLINE void deinterleave(const Complex<V> (&x)[N], Complex<V> (&even)[N / 2], Complex<V> (&odd)[N / 2]) {
  TW_UNROLL
  for (int i = 0; i < N / 2; ++i) {
    even[i] = x[2 * i];
    odd[i] = x[2 * i + 1];
  }
}

template <int N, class V>
TW_INLINE void power_of_two(Complex<V> (&x)[N]) {
  Complex<V> even[N / 2];
  Complex<V> odd[N / 2];
  deinterleave(x, even, odd);
  dft(even);
  dft(odd);
  unroll<N / 2>([&]<int K>() TW_LAMBDA { combine<K, N>(even[K], odd[K], x[K], x[K + N / 2]); });
}

/// cos and sin of -2 pi k / P, the sines divided by the largest so that one of them costs no multiplication.
template <int P>
struct PrimeConstants {
  static constexpr int steepest = (P + 2) / 4;
  Precise cosine[P];
  Precise sine[P];
  Precise scale = unit_root(steepest, P).im;

  constexpr PrimeConstants() : cosine(), sine() {
    for (int k = 0; k < P; ++k) {
      cosine[k] = unit_root(k, P).re;
      sine[k] = unit_root(k, P).im / scale;
    }
  }
};

/// Of the bins k and P - k, `bin` is the one in whose sum the difference `lead` has a sine of 1.
struct LeadingTerm {
  int lead;
  int bin;
};

template <int P>
constexpr LeadingTerm leading_term(int k) {
  const int unit = static_cast<int>(PrimeConstants<P>::steepest * power_mod(k, P - 2, P) % P);
  return unit > P / 2 ? LeadingTerm{P - unit, P - k} : LeadingTerm{unit, k};
}

/// A small odd prime, from the sums and differences of mirrored points.
template <int P, class V>
TW_INLINE void small_prime(Complex<V> (&x)[P]) {
  constexpr int half = P / 2;
  constexpr PrimeConstants<P> constants;
  const Complex<V> first = x[0];
  Complex<V> sums[half + 1];
  Complex<V> differences[half + 1];
  TW_UNROLL
  for (int j = 1; j <= half; ++j) {
    sums[j] = x[j] + x[P - j];
    differences[j] = x[j] - x[P - j];
    x[0] = x[0] + sums[j];
  }
  TW_UNROLL
  for (int k = 1; k <= half; ++k) {
    x[k] = first;
    TW_UNROLL
    for (int j = 1; j <= half; ++j) x[k] = scale_add(sums[j], V(constants.cosine[j * k % P]), x[k]);
  }
  const V scale(constants.scale);
  unroll<half + 1, 1>([&]<int K>() TW_LAMBDA {
    constexpr PrimeConstants<P> known;
    constexpr int lead = leading_term<P>(K).lead;
    constexpr int k = leading_term<P>(K).bin;
    const Complex<V> even = x[K];
    Complex<V> odd = differences[lead];
    TW_UNROLL
    for (int j = 1; j <= half; ++j) {
      if (j != lead) odd = scale_add(differences[j], V(known.sine[j * k % P]), odd);
    }
    x[k] = {neg_mul_add(odd.im, scale, even.re), mul_add(odd.re, scale, even.im)};
    x[P - k] = {mul_add(odd.im, scale, even.re), neg_mul_add(odd.re, scale, even.im)};
  });
}

/// The powers of a primitive root g, and the spectrum of exp(-2 pi i g^-q / P) divided by P - 1.
template <int P>
struct RaderConstants {
  int power[P];
  Root spectrum[P - 1];

  constexpr RaderConstants() : power(), spectrum() {
    const long long generator = primitive_root(P);
    Root filter[P - 1] = {};
    Root roots[P - 1] = {};
    for (int q = 0; q < P; ++q) power[q] = static_cast<int>(power_mod(generator, q, P));
    for (int q = 0; q < P - 1; ++q) {
      filter[q] = unit_root(power[P - 1 - q], P);
      roots[q] = unit_root(q, P - 1);
    }
    for (int k = 0; k < P - 1; ++k) {
      Root sum = {0, 0};
      for (int q = 0; q < P - 1; ++q) {
        const Root root = roots[k * q % (P - 1)];
        sum.re += filter[q].re * root.re - filter[q].im * root.im;
        sum.im += filter[q].re * root.im + filter[q].im * root.re;
      }
      spectrum[k] = {sum.re / (P - 1), sum.im / (P - 1)};
    }
  }
};

template <int P>
inline constexpr RaderConstants<P> rader_constants;

/// Rader's algorithm: in the order of a primitive root's powers, a prime transform is a cyclic convolution.
template <int P, class V>
TW_INLINE void rader(Complex<V> (&x)[P]) {
  Complex<V> y[P - 1];
  unroll<P - 1>([&]<int Q>() TW_LAMBDA {
    constexpr int index = rader_constants<P>.power[Q];
    y[Q] = x[index];
  });
  dft(y);
  const Complex<V> first = x[0];
  x[0] = first + y[0];
  unroll<P - 1>([&]<int K>() TW_LAMBDA {
    constexpr Root factor = rader_constants<P>.spectrum[K];
    y[K] = y[K] * Complex<V>{V(factor.re), V(factor.im)};
  });
  y[0] = y[0] + first;
  dft(y);  // A forward transform in place of the inverse reverses the order, which turns g^-q into g^q.
  unroll<P - 1>([&]<int Q>() TW_LAMBDA {
    constexpr int index = rader_constants<P>.power[Q];
    x[index] = y[Q];
  });
}

/// A transforms of B points, then B of A points. Coprime factors need no rotation in between (Good and
/// Thomas).
template <int A, int B, class V>
TW_INLINE void composite(Complex<V> (&x)[A * B]) {
  constexpr int n = A * B;
  constexpr bool coprime = B % smallest_prime_factor(A) != 0;
  Complex<V> rows[A][B];
  TW_UNROLL
  for (int a = 0; a < A; ++a) {
    TW_UNROLL
    for (int b = 0; b < B; ++b) rows[a][b] = x[(a * (coprime ? B : 1) + b * A) % n];
    dft(rows[a]);
  }
  unroll<B>([&]<int K>() TW_LAMBDA {
    Complex<V> column[A];
    unroll<A>([&]<int I>() TW_LAMBDA { column[I] = rotated<coprime ? 0 : I * K, n>(rows[I][K]); });
    dft(column);
    TW_UNROLL
    for (int a = 0; a < A; ++a) x[K + a * B] = column[coprime ? (K + a * B) % A : a];
  });
}

}  // namespace butterfly

template <int N, class V>
TW_INLINE void dft(Complex<V> (&x)[N]) {
  constexpr int prime = largest_prime_factor(N);
  if constexpr (prime == 2) {
    butterfly::power_of_two(x);
  } else if constexpr (prime < N) {
    constexpr int power = prime_power_in(N, prime);
    constexpr int outer = power < N ? power : prime;
    butterfly::composite<outer, N / outer>(x);
  } else if constexpr (N > 13) {
    butterfly::rader(x);
  } else if constexpr (N > 1) {
    butterfly::small_prime(x);
  }
}

TW_TARGET_END

#endif
