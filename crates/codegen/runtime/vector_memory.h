// Loads, stores and rearrangements of lanes, for `vector.h`.
//
// A lane that is masked off never touches memory. The work is done once for each width, on the
// unsigned type; the other types of that width borrow it.

// Lane `i` of the result is lane `index[i]` of `a` followed by `b`.
#ifdef __clang__
#define KZR_PICK(K, T, a, b, index)                                                          \
  ({                                                                                         \
    kzr##T kz_from[2] = {a, b}, kz_index = index, kz_picked = {0};                           \
    _Pragma("unroll") for (int kz_lane = 0; kz_lane < KZR_LANES_##K; kz_lane++)              \
      kz_picked[kz_lane] =                                                                   \
          kz_from[kz_index[kz_lane] / KZR_LANES_##K % 2][kz_index[kz_lane] % KZR_LANES_##K]; \
    kz_picked;                                                                               \
  })
#else
#define KZR_PICK(K, T, a, b, index) __builtin_shuffle(a, b, index)
#endif

// `v` rearranged, so that lane `i` comes from lane `index`, an expression in `i`.
#define KZV_PERMUTE_WHOLE(T, v, index) \
  ({ kzr##T i = KZR_IOTA(WHOLE, T, 0); kzr_pick##T(v, v, index); })
#define KZV_PERMUTE_PAIR(T, v, index)                                     \
  ({                                                                      \
    kzr##T i = KZR_IOTA(PAIR, T, 0), lo = kzr_pick##T(v.lo, v.hi, index); \
    i += KZR_LANES_PAIR;                                                  \
    (kzv##T){lo, kzr_pick##T(v.lo, v.hi, index)};                         \
  })

#define KZV_SHUFFLES_WHOLE(T)                                             \
  KZ_INLINE kzv##T kzv_alternate##T(kzv##T a, kzv##T b, kz##T first) {    \
    return kzr_pick##T(a, b, 2 * KZR_IOTA(WHOLE, T, 0) + first);          \
  }                                                                       \
  KZ_INLINE kzv##T kzv_shift_up##T(kzv##T v, kzv##T fill, int n) {        \
    return kzr_pick##T(fill, v, KZR_IOTA(WHOLE, T, KZ_LANES) - (kz##T)n); \
  }
#define KZV_SHUFFLES_PAIR(T)                                                            \
  KZ_INLINE kzv##T kzv_alternate##T(kzv##T a, kzv##T b, kz##T first) {                  \
    kzr##T index = 2 * KZR_IOTA(PAIR, T, 0) + first;                                    \
    return (kzv##T){kzr_pick##T(a.lo, a.hi, index), kzr_pick##T(b.lo, b.hi, index)};    \
  }                                                                                     \
  KZ_INLINE kzv##T kzv_shift_up##T(kzv##T v, kzv##T fill, int n) {                      \
    kzr##T index = KZR_IOTA(PAIR, T, KZR_LANES_PAIR) - (kz##T)n;                        \
    return (kzv##T){kzr_pick##T(fill.lo, v.lo, index), kzr_pick##T(v.lo, v.hi, index)}; \
  }

#define KZV_PLAIN_MOVES_WHOLE(T)                                                     \
  KZ_INLINE kzv##T kzv_load##T(const kz##T *p) { return *(const kzr_stored##T *)p; } \
  KZ_INLINE void kzv_store##T(kz##T *p, kzv##T v) { *(kzr_stored##T *)p = v; }
#define KZV_PLAIN_MOVES_PAIR(T)                                                    \
  KZ_INLINE kzv##T kzv_load##T(const kz##T *p) {                                   \
    return (kzv##T){((const kzr_stored##T *)p)[0], ((const kzr_stored##T *)p)[1]}; \
  }                                                                                \
  KZ_INLINE void kzv_store##T(kz##T *p, kzv##T v) {                                \
    ((kzr_stored##T *)p)[0] = v.lo, ((kzr_stored##T *)p)[1] = v.hi;                \
  }
#define KZV_PLAIN_MOVES(K, T)                                          \
  typedef kzr##T kzr_stored##T __attribute__((aligned(1), may_alias)); \
  KZV_PLAIN_MOVES_##K(T)

// One value at a time. A masked-off lane reads a zero from elsewhere.
#define KZV_GATHERED(lane) *(const element *)(uintptr_t)address.at[lane]
#define KZV_GATHERED_WHOLE(T) (kzv##T){KZV_LIST_WHOLE(KZV_GATHERED, 0)}
#define KZV_GATHERED_PAIR(T) \
  (kzv##T){{KZV_LIST_PAIR(KZV_GATHERED, 0)}, {KZV_LIST_PAIR(KZV_GATHERED, KZR_LANES_PAIR)}}
#define KZV_GATHER_BY_LANE(K, T)                                                            \
  KZ_INLINE kzv##T kzv_gather##T(const kz##T *p, kzv_i64 index, kzv_bool mask) {            \
    typedef kz##T element __attribute__((may_alias));                                       \
    static const kz##T zero = 0;                                                            \
    kzv_i64 offset = kzv_shl_by_i64(index, __builtin_ctz(sizeof zero));                     \
    kzv_i64 wanted = kzv_add_i64(kzv_splat_i64((intptr_t)p), offset);                       \
    kzv_lanes_i64 address = {kzv_select_i64(mask, wanted, kzv_splat_i64((intptr_t)&zero))}; \
    __asm__("" : "+m"(address.at)); /* loading an address is cheaper than extracting it */  \
    return KZV_GATHERED_##K(T);                                                             \
  }
KZV_GATHER_BY_LANE(WHOLE, _u8)
KZV_GATHER_BY_LANE(WHOLE, _u16)
#if KZ_LANES != 16
KZV_GATHER_BY_LANE(WHOLE, _u32)
KZV_GATHER_BY_LANE(PAIR, _u64)
#endif

// Lanes are written in rising order.
#define KZV_SCATTER(T)                                                                  \
  KZ_INLINE void kzv_scatter##T(kz##T *p, kzv_i64 index, kzv##T v, kzv_bool mask) {     \
    typedef kz##T element __attribute__((may_alias));                                   \
    kzv_lanes_i64 indices = {index};                                                    \
    kzv_lanes##T values = {v};                                                          \
    for (kz_u32 rest = kzv_bits(mask); rest; rest &= rest - 1)                          \
      ((element *)p)[indices.at[__builtin_ctz(rest)]] = values.at[__builtin_ctz(rest)]; \
  }

#define KZV_MASKED_MOVES(T, load, store)                                  \
  KZ_INLINE kzv##T kzv_load_masked##T(const kz##T *p, kzv_bool mask) {    \
    return KZV_PREFER_PLAIN(mask) ? kzv_load##T(p) : load;                \
  }                                                                       \
  KZ_INLINE void kzv_store_masked##T(kz##T *p, kzv##T v, kzv_bool mask) { \
    if (KZV_PREFER_PLAIN(mask)) kzv_store##T(p, v);                       \
    else store;                                                           \
  }
#define KZV_MASKED_MOVES_WHOLE(T) \
  KZV_MASKED_MOVES(T, KZR_LOAD##T(p, mask), KZR_STORE##T(p, v, mask))
#define KZV_MASKED_MOVES_PAIR(T)                                                      \
  KZV_MASKED_MOVES(T, ((kzv##T){KZR_LOAD##T(p, KZR_MASK_LO(mask)),                    \
                                KZR_LOAD##T(p + KZR_LANES_PAIR, KZR_MASK_HI(mask))}), \
                   (KZR_STORE##T(p, v.lo, KZR_MASK_LO(mask)),                         \
                    KZR_STORE##T(p + KZR_LANES_PAIR, v.hi, KZR_MASK_HI(mask))))
#define KZV_MASKED_MOVES_BY_LANE(T)                               \
  KZV_MASKED_MOVES(T, kzv_gather##T(p, kzv_ramp_i64(0, 1), mask), \
                   kzv_scatter##T(p, kzv_ramp_i64(0, 1), v, mask))

// Only AVX-512 moves as quickly under a mask as without. There, a small stride is stored by
// spreading the lanes out over several vectors.
#if KZ_LANES == 16
#define KZV_PREFER_PLAIN(mask) KZV_SURELY_ALL(mask)
#define KZV_SPREAD_PART(K, T, part)                                                            \
  if (stride > part)                                                                           \
    kzv_store_masked##T(p + part * 16, KZV_PERMUTE_##K(T, v, (i + part * 16) / (kz##T)stride), \
                        kzv_from_bits((kz_u32)(pattern >> part * 16)));
#define KZV_TRY_SPREAD(K, T)                                                                       \
  if (KZV_SURELY_SHORT(stride) && kzv_all(mask)) {                                                 \
    kz_u64 pattern = stride == 2 ? 0x55555555 : stride == 3 ? 0x249249249249 : 0x1111111111111111; \
    KZV_SPREAD_PART(K, T, 0) KZV_SPREAD_PART(K, T, 1)                                              \
    KZV_SPREAD_PART(K, T, 2) KZV_SPREAD_PART(K, T, 3)                                              \
    return;                                                                                        \
  }
#else
#define KZV_PREFER_PLAIN(mask) kzv_all(mask)
#define KZV_TRY_SPREAD(K, T)
#endif
#define KZV_SURELY_SHORT(stride) (KZ_IS_CONSTANT(stride) && stride >= 2 && stride <= 4)

// Takes the wanted lanes of one more register's worth of memory. The last is moved back, so as to
// end at the last element.
#define KZR_COLLECT_PART(K, T, part)                                                      \
  if (stride > part) {                                                                    \
    kz##T start = part * KZR_LANES_##K - (stride == part + 1 ? part : 0);                 \
    kzr##T inside = (kzr##T)(source >= part * KZR_LANES_##K);                             \
    kzr##T kept = part == 1 ? source : KZR_IOTA(K, T, 0);                                 \
    result = kzr_pick##T(result, *(const kzr_stored##T *)(p + start),                     \
                         (inside & (source - start + KZR_LANES_##K)) | (~inside & kept)); \
  }
#define KZV_COLLECT_WHOLE(T) kzr_collect##T(p, stride)
#define KZV_COLLECT_PAIR(T) \
  (kzv##T){kzr_collect##T(p, stride), kzr_collect##T(p + KZR_LANES_PAIR * stride, stride)}
#define KZV_STRIDED(lane) ((const element *)p)[(lane) * stride]
#define KZV_STRIDED_WHOLE(T) (kzv##T){KZV_LIST_WHOLE(KZV_STRIDED, 0)}
#define KZV_STRIDED_PAIR(T) \
  (kzv##T){{KZV_LIST_PAIR(KZV_STRIDED, 0)}, {KZV_LIST_PAIR(KZV_STRIDED, KZR_LANES_PAIR)}}

// A long stride takes a move for each lane, so a call costs it little, and keeps builds quick.
#define KZV_OUT_OF_LINE static __attribute__((noinline, unused))
#define KZV_SURELY_BACKWARD(stride) (KZ_IS_CONSTANT(stride) && stride == -1)
#define KZV_STRIDED_MOVES(K, T)                                                                  \
  KZV_UNARY(_reverse, T, T, KZV_PERMUTE_##K(T, a, KZ_LANES - 1 - i))                             \
  KZ_INLINE kzr##T kzr_collect##T(const kz##T *p, kz_i64 stride) {                               \
    kzr##T source = KZR_IOTA(K, T, 0) * (kz##T)stride, result = *(const kzr_stored##T *)p;       \
    KZR_COLLECT_PART(K, T, 1) KZR_COLLECT_PART(K, T, 2) KZR_COLLECT_PART(K, T, 3)                \
    return result;                                                                               \
  }                                                                                              \
  KZV_OUT_OF_LINE kzv##T kzv_load_apart##T(const kz##T *p, kz_i64 stride, kzv_bool mask) {       \
    typedef kz##T element __attribute__((may_alias));                                            \
    if (stride == 1) return kzv_load_masked##T(p, mask);                                         \
    if (!kzv_all(mask)) return kzv_gather##T(p, kzv_ramp_i64(0, stride), mask);                  \
    return KZV_STRIDED_##K(T);                                                                   \
  }                                                                                              \
  KZ_INLINE kzv##T kzv_load_strided##T(const kz##T *p, kz_i64 stride, kzv_bool mask) {           \
    if (KZV_SURELY_SHORT(stride) && stride <= KZR_LANES_##K && kzv_all(mask))                    \
      return KZV_COLLECT_##K(T);                                                                 \
    if (KZV_SURELY_BACKWARD(stride) && kzv_all(mask))                                            \
      return kzv_reverse##T(kzv_load##T(p - (KZ_LANES - 1)));                                    \
    return kzv_load_apart##T(p, stride, mask);                                                   \
  }                                                                                              \
  KZV_OUT_OF_LINE void kzv_store_apart##T(kz##T *p, kz_i64 stride, kzv##T v, kzv_bool mask) {    \
    if (stride == 1) kzv_store_masked##T(p, v, mask);                                            \
    else kzv_scatter##T(p, kzv_ramp_i64(0, stride), v, mask);                                    \
  }                                                                                              \
  KZ_INLINE void kzv_store_strided##T(kz##T *p, kz_i64 stride, kzv##T v, kzv_bool mask) {        \
    KZV_TRY_SPREAD(K, T)                                                                         \
    if (KZV_SURELY_BACKWARD(stride) && kzv_all(mask))                                            \
      kzv_store##T(p - (KZ_LANES - 1), kzv_reverse##T(v));                                       \
    else kzv_store_apart##T(p, stride, v, mask);                                                 \
  }

#define KZV_WIDTH(K, T, MASKING)                                              \
  KZ_INLINE kzr##T kzr_pick##T(kzr##T a, kzr##T b, kzr##T index) {            \
    return KZR_PICK(K, T, a, b, index);                                       \
  }                                                                           \
  KZV_SHUFFLES_##K(T)                                                         \
  KZV_BINARY(_evens, T, T, kzv_alternate##T(a, b, 0))                         \
  KZV_BINARY(_odds, T, T, kzv_alternate##T(a, b, 1))                          \
  KZV_UNARY(_splat_last, T, T, KZV_PERMUTE_##K(T, a, i * 0 + (KZ_LANES - 1))) \
  KZV_PLAIN_MOVES(K, T) KZV_SCATTER(T) KZV_MASKED_MOVES_##MASKING(T) KZV_STRIDED_MOVES(K, T)

#if KZ_LANES == 16
KZV_WIDTH(WHOLE, _u8, WHOLE) KZV_WIDTH(WHOLE, _u16, WHOLE)
#else
KZV_WIDTH(WHOLE, _u8, BY_LANE) KZV_WIDTH(WHOLE, _u16, BY_LANE)
#endif
#if KZ_LANES >= 8
KZV_WIDTH(WHOLE, _u32, WHOLE) KZV_WIDTH(PAIR, _u64, PAIR)
#else
KZV_WIDTH(WHOLE, _u32, BY_LANE) KZV_WIDTH(PAIR, _u64, BY_LANE)
#endif

// T in terms of U. `pack` and `unpack` convert vectors to U and back.
#define KZV_BORROW(T, U, pack, unpack)                                                    \
  KZV_BINARY(_evens, T, T, unpack(kzv_evens##U(pack(a), pack(b))))                        \
  KZV_BINARY(_odds, T, T, unpack(kzv_odds##U(pack(a), pack(b))))                          \
  KZV_UNARY(_splat_last, T, T, unpack(kzv_splat_last##U(pack(a))))                        \
  KZ_INLINE kzv##T kzv_shift_up##T(kzv##T v, kzv##T fill, int n) {                        \
    return unpack(kzv_shift_up##U(pack(v), pack(fill), n));                               \
  }                                                                                       \
  KZ_INLINE kzv##T kzv_load_masked##T(const kz##T *p, kzv_bool mask) {                    \
    return unpack(kzv_load_masked##U((const kz##U *)p, mask));                            \
  }                                                                                       \
  KZ_INLINE void kzv_store_masked##T(kz##T *p, kzv##T v, kzv_bool mask) {                 \
    kzv_store_masked##U((kz##U *)p, pack(v), mask);                                       \
  }                                                                                       \
  KZ_INLINE kzv##T kzv_load_strided##T(const kz##T *p, kz_i64 stride, kzv_bool mask) {    \
    return unpack(kzv_load_strided##U((const kz##U *)p, stride, mask));                   \
  }                                                                                       \
  KZ_INLINE void kzv_store_strided##T(kz##T *p, kz_i64 stride, kzv##T v, kzv_bool mask) { \
    kzv_store_strided##U((kz##U *)p, stride, pack(v), mask);                              \
  }                                                                                       \
  KZ_INLINE kzv##T kzv_gather##T(const kz##T *p, kzv_i64 index, kzv_bool mask) {          \
    return unpack(kzv_gather##U((const kz##U *)p, index, mask));                          \
  }                                                                                       \
  KZ_INLINE void kzv_scatter##T(kz##T *p, kzv_i64 index, kzv##T v, kzv_bool mask) {       \
    kzv_scatter##U((kz##U *)p, index, pack(v), mask);                                     \
  }
#define KZV_BORROW_SIGNED(K, T, U) KZV_PLAIN_MOVES(K, T) KZV_BORROW(T, U, kzv##U##T, kzv##T##U)
#define KZV_BORROW_FLOAT(K, T, U) \
  KZV_PLAIN_MOVES(K, T) KZV_BORROW(T, U, kzv_to_bits##T, kzv_from_bits##T)

KZV_BORROW_SIGNED(WHOLE, _i8, _u8) KZV_BORROW_SIGNED(WHOLE, _i16, _u16)
KZV_BORROW_SIGNED(WHOLE, _i32, _u32) KZV_BORROW_SIGNED(PAIR, _i64, _u64)
KZV_BORROW_FLOAT(WHOLE, _f32, _u32) KZV_BORROW_FLOAT(PAIR, _f64, _u64)
KZV_BORROW(_bool, _u8, kzv_u8_bool, kzv_bool_u8)

KZ_INLINE kzv_bool kzv_load_bool(const kz_bool *p) {
  return kzv_bool_u8(kzv_load_u8((const kz_u8 *)p));
}
KZ_INLINE void kzv_store_bool(kz_bool *p, kzv_bool v) { kzv_store_u8((kz_u8 *)p, kzv_u8_bool(v)); }
