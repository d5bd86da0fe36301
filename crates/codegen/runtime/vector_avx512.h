// What `vector.h` needs of an instruction set, for AVX-512: masks live in mask registers.
//
// It calls the compilers' built-in functions, since `immintrin.h` takes 0.2 s to parse.

typedef kz_u16 kzv_bool;

// The built-in functions' own spelling of the integer types.
typedef char kzx_8 __attribute__((vector_size(16)));
typedef long long kzx_64 __attribute__((vector_size(64)));
#define KZX_ROUNDING 4 // the current one

#define KZV_TRUE ((kzv_bool)0xffff)
KZ_INLINE kz_u32 kzv_bits(kzv_bool mask) { return mask; }
KZ_INLINE kzv_bool kzv_from_bits(kz_u32 bits) { return (kzv_bool)bits; }
KZ_INLINE kzv_bool kzv_first(kz_i64 n) {
  return (kzv_bool)((1u << (n < 0 ? 0 : n > 16 ? 16 : n)) - 1);
}

// Between `kzv_bool` and the masks of single registers.
#define KZR_MASK(T, mask) (mask)
#define KZR_MASK_LO(mask) ((kz_u8)(mask))
#define KZR_MASK_HI(mask) \
  ((kz_u8)(KZ_IS_CONSTANT(mask) ? (mask) >> 8 : __builtin_ia32_kshiftrihi(mask, 8)))
#define KZV_MASK(T, mask) (mask)
#define KZV_MASK_PAIR(lo, hi) __builtin_ia32_kunpckhi(hi, lo)
#define KZR_ANY(T, mask) ((mask) != 0)

#define KZR_COMPARE(T, relation, a, b) KZX_COMPARE##T(a, b, KZX_RELATION##relation)
#define KZX_RELATION_eq 0
#define KZX_RELATION_lt 1
#define KZX_RELATION_le 2
#define KZX_RELATION_ne 4
#define KZX_COMPARE_i8(a, b, r) __builtin_ia32_cmpb128_mask((kzx_8)(a), (kzx_8)(b), r, 0xffff)
#define KZX_COMPARE_u8(a, b, r) __builtin_ia32_ucmpb128_mask((kzx_8)(a), (kzx_8)(b), r, 0xffff)
#define KZX_COMPARE_i16(a, b, r) __builtin_ia32_cmpw256_mask(a, b, r, 0xffff)
#define KZX_COMPARE_u16(a, b, r) __builtin_ia32_ucmpw256_mask((kzr_i16)(a), (kzr_i16)(b), r, 0xffff)
#define KZX_COMPARE_i32(a, b, r) __builtin_ia32_cmpd512_mask(a, b, r, 0xffff)
#define KZX_COMPARE_u32(a, b, r) __builtin_ia32_ucmpd512_mask((kzr_i32)(a), (kzr_i32)(b), r, 0xffff)
#define KZX_COMPARE_i64(a, b, r) __builtin_ia32_cmpq512_mask((kzx_64)(a), (kzx_64)(b), r, 0xff)
#define KZX_COMPARE_u64(a, b, r) __builtin_ia32_ucmpq512_mask((kzx_64)(a), (kzx_64)(b), r, 0xff)
#define KZX_COMPARE_f32(a, b, r) __builtin_ia32_cmpps512_mask(a, b, r, 0xffff, KZX_ROUNDING)
#define KZX_COMPARE_f64(a, b, r) __builtin_ia32_cmppd512_mask(a, b, r, 0xff, KZX_ROUNDING)

// Where GCC and Clang differ. An `X` is the built-in function's type.
#ifdef __clang__
#define KZX_SELECT(X, name, mask, a, b) __builtin_ia32_select##name(mask, (X)(a), (X)(b))
#define KZR_MIN(T, a, b) __builtin_elementwise_min(a, b)
#define KZR_MAX(T, a, b) __builtin_elementwise_max(a, b)
#define KZX_FLOAT(name, a, ...) __builtin_ia32_##name(a, ##__VA_ARGS__, KZX_ROUNDING)
#else
#define KZX_SELECT(X, name, mask, a, b) __builtin_ia32_blendm##name##_mask((X)(b), (X)(a), mask)
#define KZR_MIN(T, a, b) KZX_EXTREME##T(pmin, a, b)
#define KZR_MAX(T, a, b) KZX_EXTREME##T(pmax, a, b)
#define KZX_UNMASKED(X, name, a, b) __builtin_ia32_##name##_mask((X)(a), (X)(b), (X){0}, -1)
#define KZX_EXTREME_i8(which, a, b) KZX_UNMASKED(kzx_8, which##sb128, a, b)
#define KZX_EXTREME_u8(which, a, b) KZX_UNMASKED(kzx_8, which##ub128, a, b)
#define KZX_EXTREME_i16(which, a, b) KZX_UNMASKED(kzr_i16, which##sw256, a, b)
#define KZX_EXTREME_u16(which, a, b) KZX_UNMASKED(kzr_i16, which##uw256, a, b)
#define KZX_EXTREME_i32(which, a, b) KZX_UNMASKED(kzr_i32, which##sd512, a, b)
#define KZX_EXTREME_u32(which, a, b) KZX_UNMASKED(kzr_i32, which##ud512, a, b)
#define KZX_EXTREME_i64(which, a, b) KZX_UNMASKED(kzx_64, which##sq512, a, b)
#define KZX_EXTREME_u64(which, a, b) KZX_UNMASKED(kzx_64, which##uq512, a, b)
#define KZX_FLOAT(name, a, ...) __builtin_ia32_##name##_mask(a, ##__VA_ARGS__, a, -1, KZX_ROUNDING)
#endif

#define KZR_SELECT(T, mask, a, b) ((kzr##T)KZX_SELECT##T(mask, a, b))
#define KZX_SELECT_i8(mask, a, b) KZX_SELECT(kzx_8, b_128, mask, a, b)
#define KZX_SELECT_i16(mask, a, b) KZX_SELECT(kzr_i16, w_256, mask, a, b)
#define KZX_SELECT_i32(mask, a, b) KZX_SELECT(kzr_i32, d_512, mask, a, b)
#define KZX_SELECT_i64(mask, a, b) KZX_SELECT(kzx_64, q_512, mask, a, b)
#define KZX_SELECT_f32(mask, a, b) KZX_SELECT(kzr_f32, ps_512, mask, a, b)
#define KZX_SELECT_f64(mask, a, b) KZX_SELECT(kzr_f64, pd_512, mask, a, b)
#define KZX_SELECT_u8 KZX_SELECT_i8
#define KZX_SELECT_u16 KZX_SELECT_i16
#define KZX_SELECT_u32 KZX_SELECT_i32
#define KZX_SELECT_u64 KZX_SELECT_i64

// `lesser` and `greater` give `b` if either operand is NaN. `scale` multiplies by two to the `n`.
#define KZV_HAS_FMA
#define KZV_HAS_SCALE
#define KZX_FLOATS(T, x)                                                                       \
  KZ_INLINE kzr##T kzr_lesser##T(kzr##T a, kzr##T b) { return KZX_FLOAT(min##x##512, a, b); }  \
  KZ_INLINE kzr##T kzr_greater##T(kzr##T a, kzr##T b) { return KZX_FLOAT(max##x##512, a, b); } \
  KZ_INLINE kzr##T kzr_sqrt##T(kzr##T a) { return KZX_FLOAT(sqrt##x##512, a); }                \
  KZ_INLINE kzr##T kzr_min##T(kzr##T a, kzr##T b) {                                            \
    return __builtin_ia32_range##x##512_mask(a, b, 4, a, -1, KZX_ROUNDING);                    \
  }                                                                                            \
  KZ_INLINE kzr##T kzr_max##T(kzr##T a, kzr##T b) {                                            \
    return __builtin_ia32_range##x##512_mask(a, b, 5, a, -1, KZX_ROUNDING);                    \
  }                                                                                            \
  KZ_INLINE kzr##T kzr_fma##T(kzr##T a, kzr##T b, kzr##T c) {                                  \
    return __builtin_ia32_vfmadd##x##512_mask(a, b, c, -1, KZX_ROUNDING);                      \
  }                                                                                            \
  KZ_INLINE kzr##T kzr_scale##T(kzr##T a, kzr##T n) {                                          \
    return __builtin_ia32_scalef##x##512_mask(a, n, a, -1, KZX_ROUNDING);                      \
  }
KZX_FLOATS(_f32, ps)
KZX_FLOATS(_f64, pd)

#define KZR_ROUND_f32(name, mode, a) \
  __builtin_ia32_rndscaleps_mask(a, 8 | mode, a, -1, KZX_ROUNDING)
#define KZR_ROUND_f64(name, mode, a) \
  __builtin_ia32_rndscalepd_mask(a, 8 | mode, a, -1, KZX_ROUNDING)

// Between integers of 8, 16 and 32 bits. GCC would do it in halves, or lane by lane.
#ifdef __clang__
#define KZV_RESIZE KZV_CONVERT
#else
#define KZV_RESIZE(TO, FROM, v) KZX_RESIZE##TO##FROM(v)
#define KZX_MOVE(name, X, FROM, v) __builtin_ia32_pmov##name##_mask((FROM)(v), (X){0}, -1)
#define KZX_RESIZE_i16_i8(v) KZX_MOVE(sxbw256, kzr_i16, kzx_8, v)
#define KZX_RESIZE_i16_u8(v) KZX_MOVE(zxbw256, kzr_i16, kzx_8, v)
#define KZX_RESIZE_i32_i8(v) KZX_MOVE(sxbd512, kzr_i32, kzx_8, v)
#define KZX_RESIZE_i32_u8(v) KZX_MOVE(zxbd512, kzr_i32, kzx_8, v)
#define KZX_RESIZE_i32_i16(v) KZX_MOVE(sxwd512, kzr_i32, kzr_i16, v)
#define KZX_RESIZE_i32_u16(v) KZX_MOVE(zxwd512, kzr_i32, kzr_i16, v)
#define KZX_RESIZE_i8_i16(v) KZX_MOVE(wb256, kzx_8, kzr_i16, v)
#define KZX_RESIZE_i8_i32(v) KZX_MOVE(db512, kzx_8, kzr_i32, v)
#define KZX_RESIZE_i16_i32(v) KZX_MOVE(dw512, kzr_i16, kzr_i32, v)
#endif

// Loads and stores under a mask, for each width that has them.
#define KZX_LOAD(T, X, name, p, mask) \
  ((kzr##T)__builtin_ia32_loaddqu##name##_mask((const void *)(p), (X){0}, mask))
#define KZX_STORE(X, name, p, v, mask) \
  __builtin_ia32_storedqu##name##_mask((void *)(p), (X)(v), mask)
#define KZR_LOAD_u8(p, mask) KZX_LOAD(_u8, kzx_8, qi128, p, mask)
#define KZR_LOAD_u16(p, mask) KZX_LOAD(_u16, kzr_i16, hi256, p, mask)
#define KZR_LOAD_u32(p, mask) KZX_LOAD(_u32, kzr_i32, si512, p, mask)
#define KZR_LOAD_u64(p, mask) KZX_LOAD(_u64, kzx_64, di512, p, mask)
#define KZR_STORE_u8(p, v, mask) KZX_STORE(kzx_8, qi128, p, v, mask)
#define KZR_STORE_u16(p, v, mask) KZX_STORE(kzr_i16, hi256, p, v, mask)
#define KZR_STORE_u32(p, v, mask) KZX_STORE(kzr_i32, si512, p, v, mask)
#define KZR_STORE_u64(p, v, mask) KZX_STORE(kzx_64, di512, p, v, mask)

// Moves the lanes of a mask to the start of the vector, and back.
#define KZR_COMPRESS_u32(v, mask) \
  ((kzr_u32)__builtin_ia32_compresssi512_mask((kzr_i32)(v), (kzr_i32){0}, mask))
#define KZR_COMPRESS_u64(v, mask) __builtin_ia32_compressdi512_mask((kzx_64)(v), (kzx_64){0}, mask)
#define KZR_EXPAND_u32(v, mask) \
  ((kzr_u32)__builtin_ia32_expandsi512_mask((kzr_i32)(v), (kzr_i32){0}, mask))

// On Zen 5 these take as long as sixteen scalar loads, in far less code.
#define KZX_GATHER(X, name, index, mask) \
  __builtin_ia32_gatherdiv##name((X){0}, p, (kzx_64)index, mask, sizeof *p)
KZ_INLINE kzv_u32 kzv_gather_u32(const kz_u32 *p, kzv_i64 index, kzv_bool mask) {
  typedef int half __attribute__((vector_size(32)));
  half lo = KZX_GATHER(half, 16si, index.lo, KZR_MASK_LO(mask));
  half hi = KZX_GATHER(half, 16si, index.hi, KZR_MASK_HI(mask));
#ifdef __clang__
  return (kzv_u32)__builtin_shufflevector(lo, hi, KZV_LIST_WHOLE(, 0));
#else
  kzr_i32 low_half = __builtin_ia32_si512_256si(lo);
  return (kzv_u32)__builtin_ia32_inserti32x8_mask(low_half, hi, 1, (kzr_i32){0}, -1);
#endif
}
KZ_INLINE kzv_u64 kzv_gather_u64(const kz_u64 *p, kzv_i64 index, kzv_bool mask) {
  return (kzv_u64){(kzr_u64)KZX_GATHER(kzx_64, 8di, index.lo, KZR_MASK_LO(mask)),
                   (kzr_u64)KZX_GATHER(kzx_64, 8di, index.hi, KZR_MASK_HI(mask))};
}
