// Elementary functions, for `vector.h`. Ours are within 4 ULP, and a lane's result never depends on
// the other lanes. `fit_polynomials.py` derives the constants.

#ifdef KZV_HAS_FMA // whatever the C compiler's flags say about contraction
#define KZR_MUL_ADD(T, a, b, c) kzr_fma##T(a, b, c)
#else
#define KZR_MUL_ADD(T, a, b, c) ((a) * (b) + (c))
#endif
#define KZR_ADD_MULTIPLE(T, x, n, constant) KZR_MUL_ADD(T, n, KZR_SPLAT(T, constant), x)
#define KZR_IS(T, a, relation, constant) KZR_COMPARE(T, relation, a, KZR_SPLAT(T, constant))

// Coefficients come highest power first.
#define KZR_POLYNOMIAL(T, x, ...)                                                        \
  ({                                                                                     \
    static const kz##T terms[] = {__VA_ARGS__};                                          \
    kzr##T sum = KZR_SPLAT(T, terms[0]);                                                 \
    _Pragma("GCC unroll 16") for (unsigned i = 1; i < sizeof terms / sizeof *terms; i++) \
      sum = KZR_MUL_ADD(T, sum, x, KZR_SPLAT(T, terms[i]));                              \
    sum;                                                                                 \
  })

#define KZ_FRACTION_BITS_f32 23
#define KZ_FRACTION_BITS_f64 52
#define KZ_EXPONENT_BIAS_f32 127
#define KZ_EXPONENT_BIAS_f64 1023
#define KZ_LEAST_NORMAL_f32 0x1p-126f
#define KZ_LEAST_NORMAL_f64 0x1p-1022
// Adding this rounds a number to an integer, and leaves that in the low bits.
#define KZ_ROUNDER_f32 0x1.8p23f
#define KZ_ROUNDER_f64 0x1.8p52
#define KZ_LOG2_E 1.4426950408889634
// The product of the high part and an exponent is exact.
#define KZ_LN2_HIGH_f32 0x1.62e4p-1f
#define KZ_LN2_LOW_f32 0x1.7f7d1cp-20f
#define KZ_LN2_HIGH_f64 0x1.62e42fefa2p-1
#define KZ_LN2_LOW_f64 0x1.9ef35793c7673p-41

// exp: 2^n * exp(r), where |r| <= ln(2) / 2

#ifndef KZV_HAS_SCALE // in two steps, since 2^n itself may be out of range
#define KZR_SCALE(T, U)                                                                      \
  KZ_INLINE kzr##T kzr_scale##T(kzr##T a, kzr##T n) {                                        \
    kzr##U both = (kzr##U)(n + (KZ_ROUNDER##T + 2 * KZ_EXPONENT_BIAS##T)), half = both >> 1; \
    return a * (kzr##T)(half << KZ_FRACTION_BITS##T) *                                       \
           (kzr##T)((both - half) << KZ_FRACTION_BITS##T);                                   \
  }
KZR_SCALE(_f32, _u32)
KZR_SCALE(_f64, _u64)
#endif

// `kzr_exp_less` takes an argument in range, and a tiny correction to subtract from it.
#define KZR_EXP(T, lowest, highest, ...)                                                       \
  KZ_INLINE kzr##T kzr_exp_less##T(kzr##T x, kzr##T correction) {                              \
    kzr##T n = KZR_ADD_MULTIPLE(T, KZR_SPLAT(T, KZ_ROUNDER##T), x, KZ_LOG2_E) - KZ_ROUNDER##T; \
    kzr##T r = KZR_ADD_MULTIPLE(T, x, n, -KZ_LN2_HIGH##T);                                     \
    r = KZR_ADD_MULTIPLE(T, r, n, -KZ_LN2_LOW##T) - correction;                                \
    return kzr_scale##T(KZR_POLYNOMIAL(T, r, __VA_ARGS__, 1, 1), n);                           \
  }                                                                                            \
  KZ_INLINE kzr##T kzr_exp##T(kzr##T x) {                                                      \
    x = kzr_lesser##T(KZR_SPLAT(T, highest), kzr_greater##T(KZR_SPLAT(T, lowest), x));         \
    return kzr_exp_less##T(x, KZR_SPLAT(T, 0));                                                \
  }
KZR_EXP(_f32, -105, 89, 0.00139262679f, 0.00836324692f, 0.0416665524f, 0.166665763f, 0.5f)
KZR_EXP(_f64, -746, 710, 2.5100494788905042e-08, 2.76202305675069e-07, 2.7557268229963227e-06,
        2.4801520996825697e-05, 0.00019841269863201828, 0.0013888888917406447,
        0.008333333333330032, 0.04166666666662374, 0.16666666666666669, 0.5000000000000001)

// log: n * ln(2) + log(1 + f), where 1 + f is between the square roots of 1/2 and 2

KZ_INLINE kzr_f32 kzr_log_near_one_f32(kzr_f32 f) {
  kzr_f32 rest = KZR_POLYNOMIAL(_f32, f, -0.0767522678f, 0.127245709f, -0.131278828f, 0.142046377f,
                                -0.166265935f, 0.200012416f, -0.250007838f, 0.333333313f,
                                -0.49999997f);
  return KZR_MUL_ADD(_f32, f * f, rest, f);
}

// By the series of 2 atanh(s), whose first term is f - s f.
KZ_INLINE kzr_f64 kzr_log_near_one_f64(kzr_f64 f) {
  kzr_f64 s = f / (2 + f), z = s * s;
  kzr_f64 rest = KZR_POLYNOMIAL(_f64, z, 0.14616576421644387, 0.15331711346672997,
                                0.18182889433757515, 0.22222211130560726, 0.28571428626001427,
                                0.3999999999989945, 0.666666666666667);
  return KZR_MUL_ADD(_f64, s, KZR_MUL_ADD(_f64, z, rest, -f), f);
}

// The logarithm is `exponent` * ln(2) + `rest`. An infinite or NaN result is carried by `exponent`.
#define KZR_LOG(T, U)                                                                            \
  typedef struct { kzr##T exponent, rest; } kzr_log_parts##T;                                    \
  KZ_INLINE kzr_log_parts##T kzr_split_log##T(kzr##T x) {                                        \
    kz##U one = kz_to_bits##T(1), lowest = kz_to_bits##T((kz##T)0.70710678118654752);            \
    __auto_type tiny = KZR_IS(T, x, _lt, KZ_LEAST_NORMAL##T);                                    \
    kzr##U bits = (kzr##U)KZR_SELECT(T, tiny, x * 0x1p54f, x) + (one - lowest);                  \
    kzr##T biased = (kzr##T)(bits >> KZ_FRACTION_BITS##T | kz_to_bits##T(KZ_ROUNDER##T));        \
    kz##T bias = KZ_ROUNDER##T + KZ_EXPONENT_BIAS##T;                                            \
    kzr##T exponent = biased - KZR_SELECT(T, tiny, KZR_SPLAT(T, bias + 54), KZR_SPLAT(T, bias)); \
    kzr##T near_one = (kzr##T)((bits & (((kz##U)1 << KZ_FRACTION_BITS##T) - 1)) + lowest);       \
    exponent = KZR_SELECT(T, KZR_IS(T, x, _lt, __builtin_inff()), exponent, x);                  \
    exponent = KZR_SELECT(T, KZR_IS(T, x, _lt, 0), KZR_SPLAT(T, __builtin_nanf("")), exponent);  \
    exponent = KZR_SELECT(T, KZR_IS(T, x, _eq, 0), KZR_SPLAT(T, -__builtin_inff()), exponent);   \
    return (kzr_log_parts##T){exponent, kzr_log_near_one##T(near_one - 1)};                      \
  }                                                                                              \
  KZ_INLINE kzr##T kzr_log##T(kzr##T x) {                                                        \
    kzr_log_parts##T parts = kzr_split_log##T(x);                                                \
    kzr##T low = KZR_ADD_MULTIPLE(T, parts.rest, parts.exponent, KZ_LN2_LOW##T);                 \
    return KZR_ADD_MULTIPLE(T, low, parts.exponent, KZ_LN2_HIGH##T);                             \
  }                                                                                              \
  KZ_INLINE kzr##T kzr_log2##T(kzr##T x) {                                                       \
    kzr_log_parts##T parts = kzr_split_log##T(x);                                                \
    return KZR_ADD_MULTIPLE(T, parts.exponent, parts.rest, KZ_LOG2_E);                           \
  }
KZR_LOG(_f32, _u32)
KZR_LOG(_f64, _u64)

// sin and cos: of r = x - n * pi/2, chosen and negated by the quadrant. Both compute the same
// things up to that choice, so the C compiler shares the work where a program takes both.

#define KZ_SIN_TERMS_f32 -0.000195539804f, 0.00833258033f, -0.166666642f, 1
#define KZ_COS_TERMS_f32 2.44185849e-05f, -0.00138872175f, 0.0416666418f, -0.5f, 1
#define KZ_SIN_TERMS_f64                                                   \
  1.5917867766896243e-10, -2.5051128211610636e-08, 2.7557316085102794e-06, \
      -0.00019841269836724904, 0.008333333333330925, -0.16666666666666666, 1
#define KZ_COS_TERMS_f64                                                                          \
  -1.1367807968631716e-11, 2.0875883500214737e-09, -2.755731554589523e-07, 2.480158729363454e-05, \
      -0.00138888888888807, 0.04166666666666664, -0.5, 1

#define KZR_FROM_LIBRARY(name, K, T)                                                            \
  static __attribute__((cold, const, noinline, unused)) kzr##T kzr_library##name##T(kzr##T x) { \
    for (int i = 0; i < KZR_LANES_##K; i++) x[i] = kz##name##T(x[i]);                           \
    return x;                                                                                   \
  }

// The variable arguments are the parts of pi/2, which serve up to `limit`.
#define KZR_SIN_COS(K, T, U, limit, ...)                                                          \
  KZR_FROM_LIBRARY(_sin, K, T)                                                                    \
  KZR_FROM_LIBRARY(_cos, K, T)                                                                    \
  KZ_INLINE kzr##T kzr_sin_or_cos##T(kzr##T x, kz_bool cosine) {                                  \
    static const kz##T parts[] = {__VA_ARGS__};                                                   \
    kzr##T rounded = KZR_ADD_MULTIPLE(T, KZR_SPLAT(T, KZ_ROUNDER##T), x, 0.63661977236758134);    \
    kzr##T n = rounded - KZ_ROUNDER##T, r = x;                                                    \
    _Pragma("GCC unroll 4") for (unsigned i = 0; i < sizeof parts / sizeof *parts; i++)           \
      r = KZR_ADD_MULTIPLE(T, r, n, -parts[i]);                                                   \
    kzr##T z = r * r, sin_r = r * KZR_POLYNOMIAL(T, z, KZ_SIN_TERMS##T);                          \
    kzr##T cos_r = KZR_POLYNOMIAL(T, z, KZ_COS_TERMS##T);                                         \
    __auto_type even = KZR_IS(U, (kzr##U)rounded & 1, _eq, 0);                                    \
    kzr##T size = cosine ? KZR_SELECT(T, even, cos_r, sin_r) : KZR_SELECT(T, even, sin_r, cos_r); \
    kzr##U sign = ((kzr##U)rounded + (kz##U)cosine) << (KZ_WIDTH(U) - 2) & KZR_SIGN_BIT(U);       \
    kzr##T result = (kzr##T)((kzr##U)size ^ sign);                                                \
    __auto_type large = KZR_COMPARE(T, _lt, KZR_SPLAT(T, limit), KZR_ABS(T, U, x));               \
    if (__builtin_expect(!KZR_ANY(T, large), 1)) return result;                                   \
    return KZR_SELECT(T, large, cosine ? kzr_library_cos##T(x) : kzr_library_sin##T(x), result);  \
  }                                                                                               \
  KZV_UNARY_##K(_sin, T, kzr_sin_or_cos##T(a, 0))                                                 \
  KZV_UNARY_##K(_cos, T, kzr_sin_or_cos##T(a, 1))

#ifdef KZV_HAS_FMA
KZR_SIN_COS(WHOLE, _f32, _u32, 0x1p20, 0x1.921fb4p+0f, 0x1.4442dp-24f, 0x1.846988p-48f)
KZR_SIN_COS(PAIR, _f64, _u64, 0x1p32, 0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54,
            0x1.c1cd129024e08p-107)
#else // the parts are short, so that their products with n are exact
KZR_SIN_COS(PAIR, _f64, _u64, 0x1p20, 0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
            0x1.b839a252049c1p-104)
KZV_UNARY(_sin, _f32, _f32, kzv_f32_f64(kzv_sin_f64(kzv_f64_f32(a))))
KZV_UNARY(_cos, _f32, _f32, kzv_f32_f64(kzv_cos_f64(kzv_f64_f32(a))))
#endif

#define KZV_EXP_LOG(K, T)               \
  KZV_UNARY_##K(_exp, T, kzr_exp##T(a)) \
  KZV_UNARY_##K(_log, T, kzr_log##T(a)) \
  KZV_UNARY_##K(_log2, T, kzr_log2##T(a))
KZV_EXP_LOG(WHOLE, _f32)
KZV_EXP_LOG(PAIR, _f64)

// f32 only

// In f64, so that a power of ten gives its exponent exactly.
KZ_INLINE kzv_f32 kzv_log10_f32(kzv_f32 x) {
  return kzv_f32_f64(kzv_mul_f64(kzv_log_f64(kzv_f64_f32(x)), kzv_splat_f64(0.4342944819032518)));
}

KZ_INLINE kzv_f32 kzv_pow_f32(kzv_f32 x, kzv_f32 y) {
  kzv_f32 one = kzv_splat_f32(1), zero = kzv_splat_f32(0), size = kzv_abs_f32(x);
  kzv_bool square = kzv_eq_f32(y, kzv_splat_f32(2));
  if (kzv_all(square)) return x * x;
  kzv_f64 logarithm = kzv_mul_f64(kzv_f64_f32(y), kzv_log_f64(kzv_f64_f32(size)));
  kzv_f32 result = kzv_f32_f64(kzv_exp_f64(logarithm));
  kzv_bool whole = kzv_eq_f32(kzv_trunc_f32(y), y);
  kzv_bool odd = whole & kzv_ne_f32(kzv_trunc_f32(y / 2), y / 2);
  kzv_bool is_one = kzv_eq_f32(y, zero) | kzv_eq_f32(x, one) | (whole & kzv_eq_f32(size, one));
  result = kzv_select_f32(is_one, one, result);
  result = kzv_select_f32(odd, kzv_copysign_f32(result, x), result);
  kzv_bool imaginary = kzv_lt_f32(x, zero) & ~(whole | kzv_isinf_f32(x));
  result = kzv_select_f32(imaginary, kzv_splat_f32(__builtin_nanf("")), result);
  return kzv_select_f32(square, x * x, result);
}

KZ_INLINE kzv_f32 kzv_tanh_f32(kzv_f32 x) {
  kzv_f32 size = kzv_abs_f32(x), z = x * x;
  kzv_f32 near = size * KZR_POLYNOMIAL(_f32, z, -0.00609464152f, 0.0209957547f, -0.0538506098f,
                                       0.133327678f, -0.333333284f, 1);
  kzv_f32 far = 1 - 2 / (kzr_exp_f32(size + size) + 1);
  return kzv_copysign_f32(kzv_select_f32(KZR_IS(_f32, size, _lt, 0.625f), near, far), x);
}

KZ_INLINE kzv_f32 kzv_erf_f32(kzv_f32 x) {
  kzv_f32 size = kzr_lesser_f32(kzv_splat_f32(4), kzv_abs_f32(x)), z = size * size, t = size - 1;
  kzv_f32 rest = KZR_POLYNOMIAL(_f32, z, 7.87587487e-05f, -0.00080168643f, 0.00518908724f,
                                -0.0268542115f, 0.112835944f, -0.37612626f, 0.128379166f);
  kzv_f32 log_erfc = KZR_POLYNOMIAL(_f32, t, -1.32723617e-05f, 0.000224030489f, -0.00180944882f,
                                    0.0097325379f, -0.0413113348f, -0.843204141f, -2.63895345f,
                                    -1.8496058f);
  kzv_f32 near = KZR_MUL_ADD(_f32, size, rest, size);
  kzv_f32 far = 1 - kzr_exp_less_f32(log_erfc, kzv_splat_f32(0));
  return kzv_copysign_f32(kzv_select_f32(KZR_IS(_f32, size, _lt, 1), near, far), x);
}

// erfc(x) exp(x^2) (1 + 2x) is near 1, and smooth in (x - 2) / (x + 2).
KZ_INLINE kzv_f32 kzv_erfc_f32(kzv_f32 x) {
  kzv_f32 size = kzr_lesser_f32(kzv_splat_f32(10.2f), kzv_abs_f32(x)), square = size * size;
#ifdef KZV_HAS_FMA
  kzv_f32 lost = kzr_fma_f32(size, size, -square);
#else
  kzv_f32 high = (kzv_f32)((kzv_u32)size & 0xfffff000), low = size - high;
  kzv_f32 lost = high * high - square + low * (high + size);
#endif
  kzv_f32 w = 2 / (size + 2), q = KZR_MUL_ADD(_f32, size, w, kzv_splat_f32(-1));
  // The exponent makes up for the divisor's rounding too, with w^2 as a rough reciprocal.
  kzv_f32 divisor = size + size + 1, divisor_lost = size + size - (divisor - 1);
  kzv_f32 gauss = kzr_exp_less_f32(-square, KZR_MUL_ADD(_f32, divisor_lost, w * w, lost));
  kzv_f32 rest = KZR_POLYNOMIAL(_f32, q, 2.34218351e-05f, -0.000369393209f, -0.00125082722f,
                                0.00127943465f, 0.00863819569f, -0.00804718025f, -0.0542053171f,
                                0.164053574f, -0.166031331f, -0.0927639157f, 0.276978403f);
  kzv_f32 tail = KZR_MUL_ADD(_f32, gauss, rest, gauss) / divisor;
  return kzv_select_f32(KZR_IS(_f32, x, _lt, 0), 2 - tail, tail);
}

// Less common functions. They are calls, so that a program pays once to compile each that it uses.

// Takes the angle of the first octant, and reflects it.
KZV_OUT_OF_LINE kzv_f32 kzv_atan2_f32(kzv_f32 y, kzv_f32 x) {
  kzv_f32 rise = kzv_abs_f32(y), run = kzv_abs_f32(x);
  kzv_bool steep = kzv_lt_f32(run, rise);
  kzv_f32 t = kzv_select_f32(steep, run, rise) / kzv_select_f32(steep, rise, run);
  t = kzv_select_f32(kzv_eq_f32(rise, run), kzv_sgn_f32(run), t); // two zeros or two infinities
  kzv_f32 z = t * t, rest = KZR_POLYNOMIAL(_f32, z,
      -0.00238699722f, 0.0135077713f, -0.0358715393f, 0.0625016913f, -0.0865688026f,
      0.110337645f, -0.142785683f, 0.199997395f, -0.333333313f);
  kzv_f32 angle = KZR_MUL_ADD(_f32, t * z, rest, t);
  angle = kzv_select_f32(steep, 1.57079633f - angle, angle);
  angle = kzv_select_f32(KZR_IS(_i32, (kzv_i32)x, _lt, 0), 3.14159265f - angle, angle);
  return kzv_copysign_f32(angle, y);
}

// The other side of a right triangle whose hypotenuse is 1.
KZ_INLINE kzv_f32 kzv_other_side_f32(kzv_f32 a) {
  kzv_f64 x = kzv_f64_f32(a);
  return kzv_sqrt_f32(kzv_f32_f64(kzv_sub_f64(kzv_splat_f64(1), kzv_mul_f64(x, x))));
}

KZV_UNARY(_atan, _f32, _f32, kzv_atan2_f32(a, kzv_splat_f32(1)))
KZV_UNARY(_asin, _f32, _f32, kzv_atan2_f32(a, kzv_other_side_f32(a)))
KZV_UNARY(_acos, _f32, _f32, kzv_atan2_f32(kzv_other_side_f32(a), a))

// f64 has the digits to spare for a plain formula in `x`. Below `tiny`, the result is the argument.
#define KZV_THROUGH_F64(name, tiny, formula)                                                 \
  KZV_OUT_OF_LINE kzv_f32 kzv##name##_f32(kzv_f32 a) {                                       \
    kzv_f64 x = kzv_f64_f32(a);                                                              \
    return kzv_select_f32(KZR_IS(_f32, kzv_abs_f32(a), _lt, tiny), a, kzv_f32_f64(formula)); \
  }
#define KZV_HYPERBOLIC(combine) \
  kzv_mul_f64(combine(kzv_exp_f64(x), kzv_exp_f64(kzv_neg_f64(x))), kzv_splat_f64(0.5))
KZV_THROUGH_F64(_tan, 0, kzv_div_f64(kzv_sin_f64(x), kzv_cos_f64(x)))
KZV_THROUGH_F64(_log1p, 0x1p-26f, kzv_log_f64(kzv_add_f64(x, kzv_splat_f64(1))))
KZV_THROUGH_F64(_sinh, 0x1p-13f, KZV_HYPERBOLIC(kzv_sub_f64))
KZV_THROUGH_F64(_cosh, 0, KZV_HYPERBOLIC(kzv_add_f64))
KZV_THROUGH_F64(_cbrt, 0, kzv_copysign_f64(kzv_exp_f64(kzv_div_f64(kzv_log_f64(kzv_abs_f64(x)),
                                                                   kzv_splat_f64(3))), x))

KZV_OUT_OF_LINE kzr_f64 kzr_tanh_f64(kzr_f64 x) {
  kzr_f64 size = KZR_ABS(_f64, _u64, x), z = x * x, far = 1 - 2 / (kzr_exp_f64(size + size) + 1);
  kzr_f64 near = size * KZR_POLYNOMIAL(_f64, z,
      6.479872918951109e-06, -3.1190227437815513e-05, 9.256153036516744e-05,
      -0.00023758584039791723, 0.0005896591704308033, -0.00145577511739838,
      0.003592121713787555, -0.008863235100297065, 0.021869488518873555,
      -0.05396825396789384, 0.1333333333333304, -0.3333333333333333, 1);
  return KZR_COPYSIGN(_f64, _u64, KZR_SELECT(_f64, KZR_IS(_f64, size, _lt, 0.625), near, far), x);
}
KZV_UNARY_PAIR(_tanh, _f64, kzr_tanh_f64(a))

// The rest, from the C library

#define KZV_FROM_LIBRARY(T)                                                              \
  KZV_BY_LANE_1(_sinpi, T, T) KZV_BY_LANE_1(_cospi, T, T) KZV_BY_LANE_1(_tanpi, T, T)    \
  KZV_BY_LANE_1(_asinh, T, T) KZV_BY_LANE_1(_acosh, T, T) KZV_BY_LANE_1(_atanh, T, T)    \
  KZV_BY_LANE_1(_gamma, T, T) KZV_BY_LANE_1(_lgamma, T, T)                               \
  KZV_BY_LANE_2(_mod, T) KZV_BY_LANE_2(_hypot, T)                                        \
  KZV_BY_LANE_2(_nextafter, T)                                                           \
  KZ_INLINE kzv##T kzv_ldexp##T(kzv##T a, kzv_i32 b) {                                   \
    return KZV_BY_LANE(T, kzv_lanes##T x = {a}, kz_ldexp##T(x.at[kz_lane], b[kz_lane])); \
  }
KZV_FROM_LIBRARY(_f32)
KZV_FROM_LIBRARY(_f64)
KZV_BY_LANE_1(_log10, _f64, _f64)
KZV_BY_LANE_2(_atan2, _f64)
KZV_BY_LANE_1(_cbrt, _f64, _f64) KZV_BY_LANE_1(_log1p, _f64, _f64)
KZV_BY_LANE_1(_tan, _f64, _f64) KZV_BY_LANE_1(_asin, _f64, _f64)
KZV_BY_LANE_1(_acos, _f64, _f64) KZV_BY_LANE_1(_atan, _f64, _f64)
KZV_BY_LANE_1(_sinh, _f64, _f64) KZV_BY_LANE_1(_cosh, _f64, _f64)
KZV_BY_LANE_1(_erf, _f64, _f64)
KZV_BY_LANE_1(_erfc, _f64, _f64)

KZ_INLINE kzv_f64 kzv_pow_f64(kzv_f64 a, kzv_f64 b) {
  kzv_bool square = kzv_eq_f64(b, kzv_splat_f64(2));
  if (kzv_all(square)) return kzv_mul_f64(a, a);
  kzv_lanes_f64 x = {a}, y = {b};
  for (int i = 0; i < KZ_LANES; i++) x.at[i] = kz_pow_f64(x.at[i], y.at[i]);
  return kzv_select_f64(square, kzv_mul_f64(a, a), x.vector);
}
