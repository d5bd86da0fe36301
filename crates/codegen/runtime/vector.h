// Every primitive operation on vectors of KZ_LANES values, as `kzv_NAME_TYPE`, and the ways to
// load, store and rearrange them. The vectoriser emits only these, and knows no instruction set.
//
// `kzv_T` is one register, or a pair of them for a 64-bit type: GCC would keep an oversize vector
// in memory. Macros take this kind as K, which is WHOLE or PAIR. `kzr_T` is one register in either
// case, and `kzv_flat_T` an oversize vector, used only for conversions.
#ifndef KZ_VECTOR_H
#define KZ_VECTOR_H

#include "scalar.h"

#ifndef __clang__ // no vector crosses a call that another compiler could make
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define KZ_LANES 16
#define KZV_LIST_PAIR(f, i) \
  f(i), f(i + 1), f(i + 2), f(i + 3), f(i + 4), f(i + 5), f(i + 6), f(i + 7)
#elif defined(__AVX2__)
#define KZ_LANES 8
#define KZV_LIST_PAIR(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)
#else
#define KZ_LANES 4
#define KZV_LIST_PAIR(f, i) f(i), f(i + 1)
#endif

// The lanes of one register, and `f` of their numbers, counted from `i`.
#define KZR_LANES_WHOLE KZ_LANES
#define KZR_LANES_PAIR (KZ_LANES / 2)
#define KZV_LIST_WHOLE(f, i) KZV_LIST_PAIR(f, i), KZV_LIST_PAIR(f, i + KZR_LANES_PAIR)
#define KZR_IOTA(K, T, first) ((kzr##T){KZV_LIST_##K(, first)})
#define KZR_SPLAT(T, x) ((kz##T)(x) - (kzr##T){0})

#define KZV_TYPEDEF_WHOLE(T) typedef kzr##T kzv##T;
#define KZV_TYPEDEF_PAIR(T) typedef struct { kzr##T lo, hi; } kzv##T;
#define KZV_TYPES(K, T)                                                             \
  typedef kz##T kzr##T __attribute__((vector_size(KZR_LANES_##K * sizeof(kz##T)))); \
  typedef kz##T kzv_flat##T __attribute__((vector_size(KZ_LANES * sizeof(kz##T)))); \
  KZV_TYPEDEF_##K(T)                                                                \
  typedef union { kzv##T vector; kzv_flat##T flat; kz##T at[KZ_LANES]; } kzv_lanes##T;

KZV_TYPES(WHOLE, _i8) KZV_TYPES(WHOLE, _i16) KZV_TYPES(WHOLE, _i32) KZV_TYPES(PAIR, _i64)
KZV_TYPES(WHOLE, _u8) KZV_TYPES(WHOLE, _u16) KZV_TYPES(WHOLE, _u32) KZV_TYPES(PAIR, _u64)
KZV_TYPES(WHOLE, _f32) KZV_TYPES(PAIR, _f64)

// Converts each lane as a C cast would.
#define KZV_CONVERT(TO, FROM, v) \
  ((kzv_lanes##TO){.flat = __builtin_convertvector((kzv_lanes##FROM){v}.flat, kzv_flat##TO)}.vector)

// Gives the bits of the variable `v` another type of the same width.
#define KZV_CAST_WHOLE(T, v) ((kzv##T)(v))
#define KZV_CAST_PAIR(T, v) ((kzv##T){(kzr##T)v.lo, (kzr##T)v.hi})

// A function whose `value` is an expression in the registers `a` and `b`.
#define KZV_UNARY_WHOLE(name, T, value) \
  KZ_INLINE kzv##T kzv##name##T(kzv##T a) { return (kzv##T)(value); }
#define KZV_BINARY_WHOLE(name, T, value) \
  KZ_INLINE kzv##T kzv##name##T(kzv##T a, kzv##T b) { return (kzv##T)(value); }
#define KZV_UNARY_PAIR(name, T, value)              \
  KZ_INLINE kzv##T kzv##name##T(kzv##T x) {         \
    kzr##T a = x.lo, lo = (kzr##T)(value);          \
    return a = x.hi, (kzv##T){lo, (kzr##T)(value)}; \
  }
#define KZV_BINARY_PAIR(name, T, value)                       \
  KZ_INLINE kzv##T kzv##name##T(kzv##T x, kzv##T y) {         \
    kzr##T a = x.lo, b = y.lo, lo = (kzr##T)(value);          \
    return a = x.hi, b = y.hi, (kzv##T){lo, (kzr##T)(value)}; \
  }

// A function whose `value` is an expression in the vectors `a` and `b`.
#define KZV_UNARY(name, T, R, value) KZ_INLINE kzv##R kzv##name##T(kzv##T a) { return value; }
#define KZV_BINARY(name, T, R, value) \
  KZ_INLINE kzv##R kzv##name##T(kzv##T a, kzv##T b) { return value; }

// Rare operations call the scalar function for each lane.
#define KZV_BY_LANE(R, declarations, value)                                          \
  ({                                                                                 \
    declarations;                                                                    \
    kzv_lanes##R kz_out;                                                             \
    for (int kz_lane = 0; kz_lane < KZ_LANES; kz_lane++) kz_out.at[kz_lane] = value; \
    kz_out.vector;                                                                   \
  })
#define KZV_BY_LANE_1(name, T, R) \
  KZV_UNARY(name, T, R, KZV_BY_LANE(R, kzv_lanes##T x = {a}, kz##name##T(x.at[kz_lane])))
#define KZV_BY_LANE_2(name, T)                                                      \
  KZV_BINARY(name, T, T, KZV_BY_LANE(T, kzv_lanes##T x = {a}; kzv_lanes##T y = {b}, \
                                     kz##name##T(x.at[kz_lane], y.at[kz_lane])))

#if KZ_LANES == 16
#include "vector_avx512.h"
#else
#include "vector_generic.h"
#endif
#include "vector_arithmetic.h"
#include "vector_memory.h"
#include "vector_blocks.h"
#include "vector_math.h"

#endif
