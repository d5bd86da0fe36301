// Masks, lanes, comparisons, conversions and arithmetic, for `vector.h`.

// Masks

KZ_INLINE kz_bool kzv_any(kzv_bool mask) { return kzv_bits(mask) != 0; }
KZ_INLINE kz_bool kzv_all(kzv_bool mask) { return kzv_bits(mask) == (1u << KZ_LANES) - 1; }
KZ_INLINE kzv_bool kzv_splat_bool(kz_bool x) { return x ? KZV_TRUE : (kzv_bool){0}; }
KZ_INLINE kz_bool kzv_lane_bool(kzv_bool v, int i) { return kzv_bits(v) >> i & 1; }
KZ_INLINE kzv_bool kzv_with_lane_bool(kzv_bool v, int i, kz_bool x) {
  return kzv_from_bits((kzv_bits(v) & ~(1u << i)) | (kz_u32)x << i);
}
KZ_INLINE kzv_bool kzv_select_bool(kzv_bool mask, kzv_bool a, kzv_bool b) {
  return (kzv_bool)((mask & a) | (~mask & b));
}
KZV_UNARY_WHOLE(_not, _bool, ~a)
KZV_UNARY_WHOLE(_bool, _bool, a)
KZV_BINARY_WHOLE(_and, _bool, a & b)
KZV_BINARY_WHOLE(_or, _bool, a | b)
KZV_BINARY_WHOLE(_xor, _bool, a ^ b)
KZV_BINARY_WHOLE(_eq, _bool, ~(a ^ b))
KZV_BINARY_WHOLE(_ne, _bool, a ^ b)
KZV_BINARY_WHOLE(_lt, _bool, ~a & b)
KZV_BINARY_WHOLE(_le, _bool, ~a | b)

// Every number

#define KZV_LANES_WHOLE(T)                                                            \
  KZ_INLINE kzv##T kzv_splat##T(kz##T x) { return KZR_SPLAT(T, x); }                  \
  KZ_INLINE kz##T kzv_lane##T(kzv##T v, int i) { return v[i]; }                       \
  KZ_INLINE kzv##T kzv_with_lane##T(kzv##T v, int i, kz##T x) { return v[i] = x, v; } \
  KZ_INLINE kzv##T kzv_select##T(kzv_bool mask, kzv##T a, kzv##T b) {                 \
    return KZV_SURELY_ALL(mask) ? a : KZR_SELECT(T, KZR_MASK(T, mask), a, b);         \
  }
#define KZV_LANES_PAIR(T)                                                                       \
  KZ_INLINE kzv##T kzv_splat##T(kz##T x) { return (kzv##T){KZR_SPLAT(T, x), KZR_SPLAT(T, x)}; } \
  KZ_INLINE kz##T kzv_lane##T(kzv##T v, int i) {                                                \
    if (!KZ_IS_CONSTANT(i)) return (kzv_lanes##T){v}.at[i];                                     \
    return (i < KZR_LANES_PAIR ? v.lo : v.hi)[i % KZR_LANES_PAIR];                              \
  }                                                                                             \
  KZ_INLINE kzv##T kzv_with_lane##T(kzv##T v, int i, kz##T x) {                                 \
    kzv_lanes##T lanes = {v};                                                                   \
    return lanes.at[i] = x, lanes.vector;                                                       \
  }                                                                                             \
  KZ_INLINE kzv##T kzv_select##T(kzv_bool mask, kzv##T a, kzv##T b) {                           \
    if (KZV_SURELY_ALL(mask)) return a;                                                         \
    return (kzv##T){KZR_SELECT(T, KZR_MASK_LO(mask), a.lo, b.lo),                               \
                    KZR_SELECT(T, KZR_MASK_HI(mask), a.hi, b.hi)};                              \
  }
#define KZV_SURELY_ALL(mask) (KZ_IS_CONSTANT(kzv_bits(mask)) && kzv_all(mask))

#define KZV_COMPARE_WHOLE(relation, T) \
  KZV_BINARY(relation, T, _bool, KZV_MASK(T, KZR_COMPARE(T, relation, a, b)))
#define KZV_COMPARE_PAIR(relation, T)                                                \
  KZV_BINARY(relation, T, _bool, KZV_MASK_PAIR(KZR_COMPARE(T, relation, a.lo, b.lo), \
                                               KZR_COMPARE(T, relation, a.hi, b.hi)))

// Arithmetic is done in U, which is unsigned if T is an integer.
#define KZV_NUMBER(K, T, U)                                 \
  KZV_LANES_##K(T)                                          \
  KZV_COMPARE_##K(_eq, T) KZV_COMPARE_##K(_ne, T)           \
  KZV_COMPARE_##K(_lt, T) KZV_COMPARE_##K(_le, T)           \
  KZV_BINARY_##K(_add, T, (kzr##U)a + (kzr##U)b)            \
  KZV_BINARY_##K(_sub, T, (kzr##U)a - (kzr##U)b)            \
  KZV_BINARY_##K(_mul, T, (kzr##U)a * (kzr##U)b)            \
  KZV_UNARY_##K(_neg, T, -(kzr##U)a)                        \
  KZV_UNARY(_bool, T, _bool, kzv_ne##T(a, kzv_splat##T(0))) \
  KZV_UNARY(T, _bool, T, kzv_select##T(a, kzv_splat##T(1), kzv_splat##T(0)))

// Integers

#define KZV_BY_SCALAR(name, T, value) \
  KZ_INLINE kzv##T kzv##name##_by##T(kzv##T a, kz##T b) { return value; }
#define KZV_SHIFT_WHOLE(T, AS, shift) ((kzv##T)((kzr##AS)a shift))
#define KZV_SHIFT_PAIR(T, AS, shift) \
  ((kzv##T){(kzr##T)((kzr##AS)a.lo shift), (kzr##T)((kzr##AS)a.hi shift)})
#define KZR_SHIFT_OUT(U, shift) \
  ((kzr##U)a shift (kzr##U)(b & (KZ_WIDTH(U) - 1))) & (kzr##U)((kzr##U)b < KZ_WIDTH(U))

#define KZV_INTEGER(K, T, U)                                                                   \
  KZV_NUMBER(K, T, U)                                                                          \
  KZV_BINARY_##K(_and, T, a & b) KZV_BINARY_##K(_or, T, a | b) KZV_BINARY_##K(_xor, T, a ^ b)  \
  KZV_UNARY_##K(_not, T, ~a)                                                                   \
  KZV_BINARY_##K(_min, T, KZR_MIN(T, a, b)) KZV_BINARY_##K(_max, T, KZR_MAX(T, a, b))          \
  KZV_BINARY_##K(_shl, T, KZR_SHIFT_OUT(U, <<)) KZV_BINARY_##K(_lshr, T, KZR_SHIFT_OUT(U, >>)) \
  KZV_BY_SCALAR(_shl, T,                                                                       \
                (kz##U)b < KZ_WIDTH(T) ? KZV_SHIFT_##K(T, U, << (int)b) : kzv_splat##T(0))     \
  KZV_BY_SCALAR(_lshr, T,                                                                      \
                (kz##U)b < KZ_WIDTH(T) ? KZV_SHIFT_##K(T, U, >> (int)b) : kzv_splat##T(0))     \
  KZV_BY_LANE_1(_popc, T, _i32) KZV_BY_LANE_1(_clz, T, _i32) KZV_BY_LANE_1(_ctz, T, _i32)      \
  KZ_INLINE kzv##T kzv_ramp##T(kz##T base, kz##T stride) {                                     \
    kzv##T lanes = (kzv_lanes##T){.flat = {KZV_LIST_WHOLE(, 0)}}.vector;                       \
    return kzv_add##T(kzv_splat##T(base), kzv_mul##T(lanes, kzv_splat##T(stride)));            \
  }

KZV_INTEGER(WHOLE, _u8, _u8) KZV_INTEGER(WHOLE, _u16, _u16)
KZV_INTEGER(WHOLE, _u32, _u32) KZV_INTEGER(PAIR, _u64, _u64)
KZV_INTEGER(WHOLE, _i8, _u8) KZV_INTEGER(WHOLE, _i16, _u16)
KZV_INTEGER(WHOLE, _i32, _u32) KZV_INTEGER(PAIR, _i64, _u64)

// Floats

#define KZR_SIGN_BIT(U) ((kz##U)1 << (KZ_WIDTH(U) - 1))
#define KZR_ABS(T, U, a) ((kzr##T)((kzr##U)(a) & ~KZR_SIGN_BIT(U)))
#define KZR_COPYSIGN(T, U, a, b) \
  ((kzr##T)(((kzr##U)(a) & ~KZR_SIGN_BIT(U)) | ((kzr##U)(b) & KZR_SIGN_BIT(U))))
#define KZV_FMA_WHOLE(T) kzr_fma##T(a, b, c)
#define KZV_FMA_PAIR(T) (kzv##T){kzr_fma##T(a.lo, b.lo, c.lo), kzr_fma##T(a.hi, b.hi, c.hi)}

#define KZV_FLOAT(K, T, U)                                                                        \
  KZV_NUMBER(K, T, T)                                                                             \
  KZV_BINARY_##K(_div, T, a / b)                                                                  \
  KZV_BINARY_##K(_min, T, kzr_min##T(a, b)) KZV_BINARY_##K(_max, T, kzr_max##T(a, b))             \
  KZV_UNARY_##K(_abs, T, KZR_ABS(T, U, a)) KZV_BINARY_##K(_copysign, T, KZR_COPYSIGN(T, U, a, b)) \
  KZV_UNARY_##K(_sqrt, T, kzr_sqrt##T(a)) KZV_UNARY_##K(_rsqrt, T, 1 / kzr_sqrt##T(a))            \
  KZV_UNARY_##K(_round, T, KZR_ROUND##T(_round, 0, a))                                            \
  KZV_UNARY_##K(_floor, T, KZR_ROUND##T(_floor, 1, a))                                            \
  KZV_UNARY_##K(_ceil, T, KZR_ROUND##T(_ceil, 2, a))                                              \
  KZV_UNARY_##K(_trunc, T, KZR_ROUND##T(_trunc, 3, a))                                            \
  KZ_INLINE kzv##T kzv_fma##T(kzv##T a, kzv##T b, kzv##T c) { return KZV_FMA_##K(T); }            \
  KZV_UNARY(_to_bits, T, U, KZV_CAST_##K(U, a))                                                   \
  KZ_INLINE kzv##T kzv_from_bits##T(kzv##U a) { return KZV_CAST_##K(T, a); }                      \
  KZV_UNARY(_isnan, T, _bool, kzv_ne##T(a, a))                                                    \
  KZV_UNARY(_isinf, T, _bool, kzv_eq##T(kzv_abs##T(a), kzv_splat##T(__builtin_inff())))           \
  KZV_UNARY(_sgn, T, T,                                                                           \
            kzv_select##T(kzv_isnan##T(a), a,                                                     \
                          kzv_sub##T(kzv##T##_bool(kzv_lt##T(kzv_splat##T(0), a)),                \
                                     kzv##T##_bool(kzv_lt##T(a, kzv_splat##T(0))))))

KZV_FLOAT(WHOLE, _f32, _u32)
KZV_FLOAT(PAIR, _f64, _u64)

// Conversions. Those that change the width much go through i32, for which there are instructions.

#define KZV_DIRECT(TO, FROM) KZV_UNARY(TO, FROM, TO, KZV_CONVERT(TO, FROM, a))
#define KZV_THROUGH(TO, VIA, FROM) KZV_UNARY(TO, FROM, TO, kzv##TO##VIA(kzv##VIA##FROM(a)))
#define KZV_TRUNCATE(TO, FROM, limit)                                                        \
  KZ_INLINE kzv##TO kzv##TO##FROM(kzv##FROM a) {                                             \
    kzv##FROM size = kzv_abs##FROM(a), zero = kzv_splat##FROM(0);                            \
    kzv_bool finite = kzv_lt##FROM(size, kzv_splat##FROM(__builtin_inff()));                 \
    kzv_bool fits = kzv_lt##FROM(size, kzv_splat##FROM(limit));                              \
    kzv##FROM otherwise = kzv_select##FROM(finite, kzv_splat##FROM(-limit), zero);           \
    return KZV_CONVERT(TO, FROM, kzv_select##FROM(fits, a, otherwise));                      \
  }

// To both integers of one width. Where signs do not matter, `FROM` is read `AS` signed.
#define KZV_RESIZED(I, U, FROM, AS)                                \
  KZV_UNARY(I, FROM, I, (kzv##I)KZV_RESIZE(I, AS, (kzv##AS)a))     \
  KZV_UNARY(U, FROM, U, (kzv##U)KZV_RESIZE(I, AS, (kzv##AS)a))
#define KZV_FROM_BYTES(T) KZV_DIRECT(_i8, T) KZV_DIRECT(_u8, T) KZV_RESIZED(_i16, _u16, T, T)
#define KZV_FROM_SHORTS(T) KZV_DIRECT(_i16, T) KZV_DIRECT(_u16, T) KZV_RESIZED(_i8, _u8, T, _i16)
#define KZV_TO_NARROW(FROM)                                  \
  KZV_THROUGH(_i8, _i32, FROM) KZV_THROUGH(_i16, _i32, FROM) \
  KZV_THROUGH(_u8, _i32, FROM) KZV_THROUGH(_u16, _i32, FROM)
#define KZV_FROM_NARROW(T)                                                      \
  KZV_RESIZED(_i32, _u32, T, T)                                                 \
  KZV_THROUGH(_i64, _i32, T) KZV_THROUGH(_u64, _i32, T)                         \
  KZV_THROUGH(_f32, _i32, T) KZV_THROUGH(_f64, _i32, T)
#define KZV_FROM_WIDE(T)                                                          \
  KZV_DIRECT(_i32, T) KZV_DIRECT(_i64, T) KZV_DIRECT(_u32, T) KZV_DIRECT(_u64, T) \
  KZV_DIRECT(_f32, T) KZV_DIRECT(_f64, T)
#define KZV_FROM_FLOAT(T)                                                 \
  KZV_TRUNCATE(_i32, T, 0x1p31) KZV_TRUNCATE(_i64, T, 0x1p63)             \
  KZV_THROUGH(_u32, _i64, T) KZV_BY_LANE_1(_u64, T, _u64)                 \
  KZV_DIRECT(_f32, T) KZV_DIRECT(_f64, T) KZV_TO_NARROW(T)

KZV_FROM_WIDE(_i32) KZV_FROM_WIDE(_i64) KZV_FROM_WIDE(_u32) KZV_FROM_WIDE(_u64)
KZV_RESIZED(_i8, _u8, _i32, _i32) KZV_RESIZED(_i16, _u16, _i32, _i32)
KZV_FROM_BYTES(_i8) KZV_FROM_BYTES(_u8) KZV_FROM_SHORTS(_i16) KZV_FROM_SHORTS(_u16)
KZV_TO_NARROW(_i64) KZV_TO_NARROW(_u32) KZV_TO_NARROW(_u64)
KZV_FROM_NARROW(_i8) KZV_FROM_NARROW(_i16) KZV_FROM_NARROW(_u8) KZV_FROM_NARROW(_u16)
KZV_FROM_FLOAT(_f32) KZV_FROM_FLOAT(_f64)

// Division, which no instruction set has for integers

// For operands below 2^52, where dividing in f64 gives the exact whole part.
KZ_INLINE kzr_u64 kzr_short_quot(kzr_u64 a, kzr_u64 b) {
  kz_u64 bias = kz_to_bits_f64(0x1p52);
  kzr_f64 ratio = ((kzr_f64)(a | bias) - 0x1p52) / ((kzr_f64)(b | bias) - 0x1p52);
  kzr_f64 nearest = ratio + 0x1p52;
  return (kzr_u64)nearest - bias + (kzr_u64)(nearest - 0x1p52 > ratio);
}
KZV_BINARY_PAIR(_short_quot, _u64, kzr_short_quot(a, b))

static __attribute__((noinline, unused)) void kzv_long_quot(kz_u64 *a, const kz_u64 *b) {
  for (int i = 0; i < KZ_LANES; i++) a[i] = kz_quot_u64(a[i], b[i]);
}

KZ_INLINE kzv_u64 kzv_quot_u64(kzv_u64 a, kzv_u64 b) {
  kzv_bool is_short = kzv_lt_u64(kzv_or_u64(a, b), kzv_splat_u64((kz_u64)1 << 52));
  if (__builtin_expect(kzv_all(is_short), 1)) return kzv_short_quot_u64(a, b);
  kzv_lanes_u64 x = {a}, y = {b};
  return kzv_long_quot(x.at, y.at), x.vector;
}

KZ_INLINE kzr_u64 kzr_mul_hi_u64(kzr_u64 a, kzr_u64 b) {
  kzr_u64 a_low = a & 0xffffffff, b_low = b & 0xffffffff;
  kzr_u64 middle = (a >> 32) * b_low + (a_low * b_low >> 32);
  kzr_u64 other_middle = a_low * (b >> 32) + (middle & 0xffffffff);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32);
}
KZV_BINARY_PAIR(_mul_hi, _u64, kzr_mul_hi_u64(a, b))

// Multiplies by a reciprocal of 65 bits (Granlund and Montgomery), which the C compiler computes.
KZ_INLINE kzv_u64 kzv_quot_by_constant_u64(kzv_u64 a, kz_u64 b) {
  int bits = 64 - kz_clz_u64(b - 1);
  kz_u64 reciprocal = (kz_u64)(((((unsigned __int128)1 << bits) - b) << 64) / b) + 1;
  kzv_u64 high = kzv_mul_hi_u64(a, kzv_splat_u64(reciprocal));
  return kzv_lshr_by_u64(kzv_add_u64(high, kzv_lshr_by_u64(kzv_sub_u64(a, high), 1)), bits - 1);
}

#define KZV_THROUGH_U64(T)                                                                \
  KZV_BINARY(_quot, T, T, kzv##T##_u64(kzv_short_quot_u64(kzv_u64##T(a), kzv_u64##T(b)))) \
  KZV_BINARY(_mul_hi, T, T,                                                               \
             kzv##T##_u64(kzv_lshr_by_u64(kzv_mul_u64(kzv_u64##T(a), kzv_u64##T(b)),      \
                                          KZ_WIDTH(T))))                                  \
  KZ_INLINE kzv##T kzv_quot_by_constant##T(kzv##T a, kz##T b) { return a / b; }
KZV_THROUGH_U64(_u8) KZV_THROUGH_U64(_u16) KZV_THROUGH_U64(_u32)

#define KZV_SURELY_POWER_OF_TWO(b) (KZ_IS_CONSTANT(b) && b > 0 && (b & (b - 1)) == 0)
#define KZV_REST(T, quotient, divisor) kzv_sub##T(a, kzv_mul##T(quotient, divisor))
#define KZV_REMAINDERS(T)                                                    \
  KZV_BINARY(_rem, T, T, KZV_REST(T, kzv_quot##T(a, b), b))                  \
  KZV_BINARY(_mod, T, T, KZV_REST(T, kzv_div##T(a, b), b))                   \
  KZV_BY_SCALAR(_rem, T, KZV_REST(T, kzv_quot_by##T(a, b), kzv_splat##T(b))) \
  KZV_BY_SCALAR(_mod, T, KZV_SURELY_POWER_OF_TWO(b)                          \
                             ? kzv_and##T(a, kzv_splat##T(b - 1))            \
                             : KZV_REST(T, kzv_div_by##T(a, b), kzv_splat##T(b)))

#define KZV_UNSIGNED(T)                                                               \
  KZV_UNARY(_abs, T, T, a)                                                            \
  KZV_UNARY(_sgn, T, T, kzv_min##T(a, kzv_splat##T(1)))                               \
  KZV_BINARY(_shr, T, T, kzv_lshr##T(a, b))                                           \
  KZV_BY_SCALAR(_shr, T, kzv_lshr_by##T(a, b))                                        \
  KZ_INLINE kzv##T kzv_quot_by##T(kzv##T a, kz##T b) {                                \
    if (KZV_SURELY_POWER_OF_TWO(b)) return kzv_lshr_by##T(a, (kz##T)kz_ctz##T(b));    \
    if (KZ_IS_CONSTANT(b) && b > 0) return kzv_quot_by_constant##T(a, b);             \
    return kzv_quot##T(a, kzv_splat##T(b));                                           \
  }                                                                                   \
  KZV_BINARY(_div, T, T, kzv_quot##T(a, b))                                           \
  KZV_BY_SCALAR(_div, T, kzv_quot_by##T(a, b))                                        \
  KZV_REMAINDERS(T)                                                                   \
  KZ_INLINE kzv##T kzv_pow##T(kzv##T a, kzv##T b) {                                   \
    kzv##T result = kzv_splat##T(1);                                                  \
    for (; kzv_any(kzv_bool##T(b)); b = kzv_lshr_by##T(b, 1), a = kzv_mul##T(a, a)) { \
      kzv_bool odd = kzv_bool##T(kzv_and##T(b, kzv_splat##T(1)));                     \
      result = kzv_select##T(odd, kzv_mul##T(result, a), result);                     \
    }                                                                                 \
    return result;                                                                    \
  }

// Signed operations are unsigned ones with a correction. A sign mask is -1 in negative lanes.
#define KZV_SIGNED(K, T, U)                                                                        \
  KZV_BINARY_##K(_shr, T, a >> ((b | ((kzr##U)b >= KZ_WIDTH(T))) & (KZ_WIDTH(T) - 1)))             \
  KZV_BY_SCALAR(_shr, T,                                                                           \
                KZV_SHIFT_##K(T, T, >> (int)((kz##U)b < KZ_WIDTH(T) ? b : KZ_WIDTH(T) - 1)))       \
  KZV_UNARY_##K(_sign_mask, T, a >> (KZ_WIDTH(T) - 1))                                             \
  KZV_BINARY(_negate_where, T, T, kzv_sub##T(kzv_xor##T(a, b), b))                                 \
  KZV_UNARY(_abs, T, T, kzv_max##T(a, kzv_neg##T(a)))                                              \
  KZV_UNARY_##K(_sgn, T, (a < 0) - (a > 0))                                                        \
  KZV_BINARY(_pow, T, T, kzv##T##U(kzv_pow##U(kzv##U##T(a), kzv##U##T(b))))                        \
  KZ_INLINE kzv##T kzv_mul_hi##T(kzv##T a, kzv##T b) {                                             \
    kzv##T high = kzv##T##U(kzv_mul_hi##U(kzv##U##T(a), kzv##U##T(b)));                            \
    high = kzv_sub##T(high, kzv_and##T(kzv_sign_mask##T(a), b));                                   \
    return kzv_sub##T(high, kzv_and##T(kzv_sign_mask##T(b), a));                                   \
  }                                                                                                \
  KZ_INLINE kzv##T kzv_quot##T(kzv##T a, kzv##T b) {                                               \
    kzv##U size = kzv_quot##U(kzv##U##T(kzv_abs##T(a)), kzv##U##T(kzv_abs##T(b)));                 \
    return kzv_negate_where##T(kzv##T##U(size), kzv_sign_mask##T(kzv_xor##T(a, b)));               \
  }                                                                                                \
  KZ_INLINE kzv##T kzv_quot_by##T(kzv##T a, kz##T b) {                                             \
    kzv##U size = kzv_quot_by##U(kzv##U##T(kzv_abs##T(a)), (kz##U)kz_abs##T(b));                   \
    return kzv_negate_where##T(kzv##T##U(size), kzv_sign_mask##T(kzv_xor##T(a, kzv_splat##T(b)))); \
  }                                                                                                \
  KZ_INLINE kzv##T kzv_div##T(kzv##T a, kzv##T b) {                                                \
    kzv##T quotient = kzv_quot##T(a, b), lower = kzv_sign_mask##T(kzv_xor##T(a, b));               \
    kzv_bool exact = kzv_eq##T(kzv_mul##T(quotient, b), a);                                        \
    return kzv_select##T(exact, quotient, kzv_add##T(quotient, lower));                            \
  }                                                                                                \
  KZ_INLINE kzv##T kzv_div_by##T(kzv##T a, kz##T b) {                                              \
    if (KZV_SURELY_POWER_OF_TWO(b)) return kzv_shr_by##T(a, (kz##T)kz_ctz##T(b));                  \
    if (!KZ_IS_CONSTANT(b) || b <= 0) return kzv_div##T(a, kzv_splat##T(b));                       \
    kzv##T sign = kzv_sign_mask##T(a);                                                             \
    return kzv_xor##T(kzv##T##U(kzv_quot_by##U(kzv##U##T(kzv_xor##T(a, sign)), (kz##U)b)), sign);  \
  }                                                                                                \
  KZV_REMAINDERS(T)

KZV_UNSIGNED(_u8) KZV_UNSIGNED(_u16) KZV_UNSIGNED(_u32) KZV_UNSIGNED(_u64)
KZV_SIGNED(WHOLE, _i8, _u8) KZV_SIGNED(WHOLE, _i16, _u16)
KZV_SIGNED(WHOLE, _i32, _u32) KZV_SIGNED(PAIR, _i64, _u64)
