// Moves whole blocks of elements where a move for each lane would be slow, for `vector.h`.
// As elsewhere, a lane that is masked off never touches memory.

// A tile holds up to KZ_TILE vectors. Vector `k` of it is element `k * step` of each lane's row, and
// `step` is 1 or -1. Lane `i`'s row is at `p + i * stride`.
#define KZ_TILE 16

// Taking the even lanes and then the odd ones, once for each bit of a lane's number, transposes.
#define KZV_TRANSPOSE(T, rows)                                           \
  _Pragma("GCC unroll 4") for (int bit = 1; bit < KZ_LANES; bit *= 2) {  \
    kzv##T next[KZ_LANES];                                               \
    _Pragma("GCC unroll 8") for (int i = 0; i < KZ_LANES / 2; i++) {     \
      next[i] = kzv_evens##T(rows[2 * i], rows[2 * i + 1]);              \
      next[i + KZ_LANES / 2] = kzv_odds##T(rows[2 * i], rows[2 * i + 1]); \
    }                                                                    \
    KZV_EACH_ROW rows[i] = next[i];                                      \
  }
#define KZV_EACH_ROW _Pragma("GCC unroll 16") for (int i = 0; i < KZ_LANES; i++)
#define KZV_EACH_SQUARE for (kz_i64 done = 0; done < count; done += KZ_LANES)
#define KZV_ROW_PART(i) (kzv_lane_bool(mask, i) ? kzv_first(count - done) : kzv_splat_bool(0))
#define KZV_TILE_VECTOR(T, i) \
  ((kz##T *)tile + (step > 0 ? done + i : count - 1 - done - i) * KZ_LANES)

#define KZV_TILES(T)                                                                             \
  KZV_OUT_OF_LINE void kzv_read_tile##T(void *tile, const void *p, kz_i64 stride, kz_i64 count,  \
                                        int step, kzv_bool mask) {                               \
    const kz##T *first = (const kz##T *)p - (step > 0 ? 0 : count - 1);                          \
    KZV_EACH_SQUARE {                                                                            \
      kzv##T rows[KZ_LANES];                                                                     \
      KZV_EACH_ROW rows[i] = kzv_load_masked##T(first + i * stride + done, KZV_ROW_PART(i));     \
      KZV_TRANSPOSE(T, rows)                                                                     \
      KZV_EACH_ROW if (done + i < count) kzv_store##T(KZV_TILE_VECTOR(T, i), rows[i]);           \
    }                                                                                            \
  }                                                                                              \
  KZV_OUT_OF_LINE void kzv_write_tile##T(void *tile, void *p, kz_i64 stride, kz_i64 count,       \
                                         int step, kzv_bool mask) {                              \
    kz##T *first = (kz##T *)p - (step > 0 ? 0 : count - 1);                                      \
    KZV_EACH_SQUARE {                                                                            \
      kzv##T rows[KZ_LANES];                                                                     \
      KZV_EACH_ROW rows[i] = kzv_load##T(KZV_TILE_VECTOR(T, (done + i < count ? i : 0)));        \
      KZV_TRANSPOSE(T, rows)                                                                     \
      KZV_EACH_ROW kzv_store_masked##T(first + i * stride + done, rows[i], KZV_ROW_PART(i));     \
    }                                                                                            \
  }
KZV_TILES(_u8) KZV_TILES(_u16) KZV_TILES(_u32) KZV_TILES(_u64)

// `kzv_scatter_runs` is a scatter whose indices are likely to form one or two rising runs, as those
// of `filter` and `partition` do. AVX-512 can then compress each run, and store it at once.
#if KZ_LANES == 16
typedef struct {
  kz_i64 start;
  kzv_bool lanes;
} kzv_run;

// The lanes among `mask` that follow on from the first of them, or none.
KZ_INLINE kzv_run kzv_find_run(kzv_i64 index, kzv_bool mask) {
  kz_i64 start = kzv_lane_i64(index, __builtin_ctz(kzv_bits(mask) | 1u << (KZ_LANES - 1)));
  kzv_u64 offsets = kzv_u64_i64(kzv_sub_i64(index, kzv_splat_i64(start)));
  kzv_bool near = mask & kzv_lt_u64(offsets, kzv_splat_u64(__builtin_popcount(mask)));
  kzv_u32 ranks = KZR_EXPAND_u32(kzv_ramp_u32(0, 1), near);
  kzv_bool follows = near & kzv_eq_u32(kzv_u32_u64(offsets), ranks);
  // A run that starts just behind this one's end is near too, but is no part of it.
  kzv_bool strays = near & ~follows;
  return (kzv_run){start, strays ? follows & ((strays & -strays) - 1) : follows};
}

#define KZV_STORE_RUN_WHOLE(T)                                                     \
  kzv_u32 packed = KZR_COMPRESS_u32(kzv_u32##T(v), run.lanes);                     \
  kzv_store_masked##T(p + run.start, kzv##T##_u32(packed),                         \
                      kzv_first(__builtin_popcount(run.lanes)));
#define KZV_STORE_RUN_PAIR(T)                                                               \
  kz_u8 lo = KZR_MASK_LO(run.lanes), hi = KZR_MASK_HI(run.lanes);                           \
  int before = __builtin_popcount(lo), after = __builtin_popcount(hi);                      \
  KZR_STORE_u64(p + run.start, KZR_COMPRESS_u64(v.lo, lo), kzv_first(before));              \
  KZR_STORE_u64(p + run.start + before, KZR_COMPRESS_u64(v.hi, hi), kzv_first(after));
#define KZV_RUNS(K, T)                                                                   \
  KZ_INLINE void kzv_store_run##T(kz##T *p, kzv_run run, kzv##T v) { KZV_STORE_RUN_##K(T) } \
  KZ_INLINE void kzv_scatter_runs##T(kz##T *p, kzv_i64 index, kzv##T v, kzv_bool mask) { \
    kzv_run first = kzv_find_run(index, mask);                                           \
    kzv_store_run##T(p, first, v);                                                       \
    if (!(mask &= ~first.lanes)) return;                                                 \
    kzv_run second = kzv_find_run(index, mask);                                          \
    kzv_store_run##T(p, second, v);                                                      \
    kzv_scatter##T(p, index, v, mask & ~second.lanes);                                   \
  }
#else
#define KZV_RUNS(K, T)                                                                   \
  KZ_INLINE void kzv_scatter_runs##T(kz##T *p, kzv_i64 index, kzv##T v, kzv_bool mask) { \
    kzv_scatter##T(p, index, v, mask);                                                   \
  }
#endif
KZV_RUNS(WHOLE, _u8) KZV_RUNS(WHOLE, _u16) KZV_RUNS(WHOLE, _u32) KZV_RUNS(PAIR, _u64)

#define KZV_BORROW_RUNS(T, U, pack)                                                      \
  KZ_INLINE void kzv_scatter_runs##T(kz##T *p, kzv_i64 index, kzv##T v, kzv_bool mask) { \
    kzv_scatter_runs##U((kz##U *)p, index, pack(v), mask);                               \
  }
KZV_BORROW_RUNS(_i8, _u8, kzv_u8_i8) KZV_BORROW_RUNS(_i16, _u16, kzv_u16_i16)
KZV_BORROW_RUNS(_i32, _u32, kzv_u32_i32) KZV_BORROW_RUNS(_i64, _u64, kzv_u64_i64)
KZV_BORROW_RUNS(_f32, _u32, kzv_to_bits_f32) KZV_BORROW_RUNS(_f64, _u64, kzv_to_bits_f64)
KZV_BORROW_RUNS(_bool, _u8, kzv_u8_bool)
