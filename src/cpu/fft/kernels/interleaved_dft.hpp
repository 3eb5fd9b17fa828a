// Butterflies on points whose parts alternate in one vector, as in the caller's arrays.
#if defined(TILEWAVE_CPU_FFT_KERNELS_INTERLEAVED_DFT) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_FFT_KERNELS_INTERLEAVED_DFT
#undef TILEWAVE_CPU_FFT_KERNELS_INTERLEAVED_DFT
#else
#define TILEWAVE_CPU_FFT_KERNELS_INTERLEAVED_DFT
#endif

#include "cpu/fft/kernels/points.hpp"
#include "math/butterfly.hpp"
#include "math/integers.hpp"
#include "math/roots.hpp"

TW_TARGET_BEGIN
namespace fft {

constexpr int pick_other_part(int lane) { return lane ^ 1; }

template <class V>
constexpr int pick_alternately(int lane) {
  return lane + lane % 2 * lanes_of<V>;
}

/// (value, -value, value, ...)
template <class V>
TW_INLINE V alternating(Precise value) {
  return shuffle<pick_alternately<V>>(V(value), V(-value));
}

template <class V>
TW_INLINE V exchanged(V points) {
  return shuffle<pick_other_part>(points, points);
}

/// A factor's real part in all lanes, and its imaginary part as (-im, im, ...).
template <class V>
TW_INLINE V multiplied(V points, const Complex<V>& factor) {
  return mul_add(exchanged(points), factor.im, points * factor.re);
}

template <class V>
TW_INLINE V real_parts(V points) {
  return shuffle<pick_alternately<V>>(points, V(0));
}

/// Makes points of the real parts of two vectors.
template <class V>
constexpr int pick_real_parts(int lane) {
  return lane / 2 * 2 + lane % 2 * lanes_of<V>;
}

/// Bins k and h - k of a real spectrum from those of a packed one of h points, or the reverse, times `scale`.
/// `factor` is the scale times the root k + h/2 of 2h, in the direction of the transform.
template <class V>
TW_INLINE void untangle_points(V bin, V mirror, V scale, const Complex<V>& factor, V& new_bin,
                               V& new_mirror) {
  const V even = mul_add(mirror, alternating<V>(1), bin);
  const V odd = multiplied(neg_mul_add(mirror, alternating<V>(1), bin), factor);
  new_bin = mul_add(even, scale, odd);
  new_mirror = mul_sub(even, scale, odd) * alternating<V>(1);
}

template <bool Inverse>
constexpr Root directed_root(int k, int n) {
  return unit_root(Inverse ? n - k : k, n);
}

/// The transform of vectors of interleaved points. A tile of them takes half the registers that vector points
/// do.
template <bool Inverse, int N, class V>
TW_INLINE void interleaved_dft(V (&x)[N]);

template <bool Inverse, int N, class V>
TW_INLINE void interleaved_power_of_two(V (&x)[N]) {
  V even[N / 2];
  V odd[N / 2];
  TW_UNROLL
  for (int i = 0; i < N / 2; ++i) {
    even[i] = x[2 * i];
    odd[i] = x[2 * i + 1];
  }
  interleaved_dft<Inverse>(even);
  interleaved_dft<Inverse>(odd);
  x[0] = even[0] + odd[0];
  x[N / 2] = even[0] - odd[0];
  unroll<N / 2, 1>([&]<int K>() TW_LAMBDA {
    // b * (c + is) = c * b - s * (b.im, -b.re), with c factored out unless it is zero.
    constexpr Root root = directed_root<Inverse>(K, N);
    constexpr bool quarter = 4 * K == N;
    V turned = exchanged(odd[K]);
    if constexpr (!quarter) turned = mul_add(turned, alternating<V>(-root.im / root.re), odd[K]);
    const V factor = quarter ? alternating<V>(-root.im) : V(root.re);
    x[K] = mul_add(turned, factor, even[K]);
    x[K + N / 2] = neg_mul_add(turned, factor, even[K]);
  });
}

/// Rounds as butterfly::small_prime does, since SciPy's tests expect the same short transform of any layout.
template <bool Inverse, int P, class V>
TW_INLINE void interleaved_prime(V (&x)[P]) {
  constexpr int half = P / 2;
  const V first = x[0];
  V sums[half + 1];
  V differences[half + 1];
  TW_UNROLL
  for (int j = 1; j <= half; ++j) {
    sums[j] = x[j] + x[P - j];
    differences[j] = exchanged(x[j] - x[P - j]);
    x[0] = x[0] + sums[j];
  }
  unroll<half + 1, 1>([&]<int K>() TW_LAMBDA {
    constexpr butterfly::PrimeConstants<P> constants;
    constexpr int lead = butterfly::leading_term<P>(K).lead;
    constexpr int k = butterfly::leading_term<P>(K).bin;
    V even = first;
    V odd = differences[lead];
    unroll<half + 1, 1>([&]<int J>() TW_LAMBDA {
      constexpr butterfly::PrimeConstants<P> known;
      even = mul_add(sums[J], V(known.cosine[J * K % P]), even);
      if constexpr (J != lead) odd = mul_add(differences[J], V(known.sine[J * k % P]), odd);
    });
    const V scale = alternating<V>(Inverse ? constants.scale : -constants.scale);
    x[k] = mul_add(odd, scale, even);
    x[P - k] = neg_mul_add(odd, scale, even);
  });
}

/// A transforms of B points, then B of A points, with no rotation in between if they are coprime.
template <bool Inverse, int A, int B, class V>
TW_INLINE void interleaved_composite(V (&x)[A * B]) {
  constexpr bool coprime = B % smallest_prime_factor(A) != 0;
  V rows[A][B];
  TW_UNROLL
  for (int a = 0; a < A; ++a) {
    TW_UNROLL
    for (int b = 0; b < B; ++b) rows[a][b] = x[(a * (coprime ? B : 1) + b * A) % (A * B)];
    interleaved_dft<Inverse>(rows[a]);
  }
  unroll<B>([&]<int K>() TW_LAMBDA {
    V column[A];
    unroll<A>([&]<int I>() TW_LAMBDA {
      constexpr Root root = directed_root<Inverse>(I * K, A * B);
      column[I] = rows[I][K];
      if constexpr (!coprime && I * K > 0)
        column[I] = multiplied(column[I], {V(root.re), alternating<V>(-root.im)});
    });
    interleaved_dft<Inverse>(column);
    TW_UNROLL
    for (int a = 0; a < A; ++a) x[K + a * B] = column[coprime ? (K + a * B) % A : a];
  });
}

template <bool Inverse, int N, class V>
TW_INLINE void interleaved_dft(V (&x)[N]) {
  constexpr int prime = largest_prime_factor(N);
  if constexpr (prime == 2) {
    interleaved_power_of_two<Inverse>(x);
  } else if constexpr (prime < N) {
    constexpr int power = prime_power_in(N, prime);
    constexpr int outer = power < N ? power : prime;
    interleaved_composite<Inverse, outer, N / outer>(x);
  } else if constexpr (N > 1) {
    interleaved_prime<Inverse>(x);
  }
}

}  // namespace fft
TW_TARGET_END

#endif
