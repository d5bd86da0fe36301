// Checks the loads, stores and shuffles of vector.h. Prints each line that fails.
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vector.h"

enum { L = KZ_LANES };
static char *page; // between two that fault
static size_t page_size;

#define CHECK(condition) \
  if (!(condition)) printf("%s: %s\n", __func__, #condition)
#define EACH_LANE for (int i = 0; i < L; i++)
#define HOLDS(T, vector, expected)                      \
  {                                                     \
    kzv##T got = vector;                                \
    EACH_LANE CHECK(kzv_lane##T(got, i) == (expected)); \
  }
#define SAMPLE(T, i) ((kz##T)((i) % 3 == 0 ? 0 : (i) % 101))

// The active lanes reach from one end of the page, so that any other access faults.
#define STRIDED(T, stride, load, store)                                      \
  for (int active = 0; active <= L; active++) {                              \
    kzv_bool mask = kzv_first(active);                                       \
    kz##T *p = data + (stride < 0 ? 0 : length - 1) - (active - 1) * stride; \
    for (int i = 0; i < length; i++) data[i] = SAMPLE(T, i);                 \
    HOLDS(T, load, i < active ? p[i * stride] : 0)                           \
    memset(page, 0, page_size);                                              \
    store;                                                                   \
    for (int i = 0; i < active; i++) {                                       \
      CHECK(p[i * stride] == samples[i]);                                    \
      p[i * stride] = 0;                                                     \
    }                                                                        \
    for (int i = 0; i < length; i++) CHECK(data[i] == 0);                    \
  }
#define STRIDE(T, stride) \
  STRIDED(T, stride, kzv_load_strided##T(p, stride, mask), kzv_store_strided##T(p, stride, a, mask))

// The active rows end at the page's end, or start at its start.
#define TILES(T, W, count, step)                                                          \
  for (int active = 0; active <= L; active += L / 4) {                                    \
    kz##T tile[KZ_TILE * L];                                                              \
    kz##T *p = step > 0 ? data + length - (active - 1) * 17 - count : data + count - 1;   \
    for (int i = 0; i < length; i++) data[i] = SAMPLE(T, i);                              \
    kzv_read_tile##W(tile, p, 17, count, step, kzv_first(active));                        \
    for (int k = 0; k < count; k++)                                                       \
      for (int i = 0; i < active; i++) CHECK(tile[k * L + i] == p[i * 17 + k * step]);    \
    memset(page, 0, page_size);                                                           \
    kzv_write_tile##W(tile, p, 17, count, step, kzv_first(active));                       \
    for (int k = 0; k < count; k++)                                                       \
      for (int i = 0; i < active; i++) {                                                  \
        CHECK(tile[k * L + i] == p[i * 17 + k * step]);                                   \
        p[i * 17 + k * step] = 0;                                                         \
      }                                                                                   \
    for (int i = 0; i < length; i++) CHECK(data[i] == 0);                                 \
  }

// Each lane joins one of `runs` runs, which follow each other with no gap. Some are in disorder.
#define RUNS(T, runs)                                                                        \
  for (unsigned round = 0, seed = 1; round < 200; round++) {                                 \
    kz_i64 places[L], used = 0;                                                              \
    int run_of[L];                                                                           \
    EACH_LANE run_of[i] = (int)((seed = seed * 1664525 + 1013904223) >> 16) % (runs + 1);    \
    kzv_bool mask = kzv_splat_bool(0);                                                       \
    EACH_LANE places[i] = -1, mask = kzv_with_lane_bool(mask, i, run_of[i] < runs);          \
    for (int run = 0; run < runs; run++) EACH_LANE {                                         \
      int lane = round % 5 ? i : (i * 3 + 1) % L;                                            \
      if (run_of[lane] == run) places[lane] = used++;                                        \
    }                                                                                        \
    kz##T *p = data + length - used;                                                         \
    memset(page, 0, page_size);                                                              \
    kzv_scatter_runs##T(p, kzv_load_i64(places), a, mask);                                   \
    EACH_LANE CHECK(places[i] < 0 || p[places[i]] == samples[i]);                            \
    CHECK(p[-1] == 0);                                                                       \
  }

#define TEST(T, W)                                                                         \
  static void test##T(void) {                                                              \
    kz##T samples[2 * L], *data = (kz##T *)page;                                           \
    int length = (int)(page_size / sizeof *data);                                          \
    for (int i = 0; i < 2 * L; i++) samples[i] = SAMPLE(T, i + 1);                         \
    kzv##T a = kzv_load##T(samples), b = kzv_load##T(samples + L), ones = kzv_splat##T(1); \
    HOLDS(T, kzv_evens##T(a, b), samples[2 * i])                                           \
    HOLDS(T, kzv_odds##T(a, b), samples[2 * i + 1])                                        \
    HOLDS(T, kzv_splat_last##T(a), samples[L - 1])                                         \
    HOLDS(T, kzv_shift_up##T(a, ones, 1), i < 1 ? 1 : samples[i - 1])                      \
    HOLDS(T, kzv_shift_up##T(a, ones, L / 2), i < L / 2 ? 1 : samples[i - L / 2])          \
    for (int at = 0; at < L; at++) HOLDS(T, kzv_with_lane##T(ones, at, 0), i != at)        \
    CHECK(kzv_lane##T(a, L - 1) == samples[L - 1]);                                        \
    STRIDED(T, 1, kzv_load_masked##T(p, mask), kzv_store_masked##T(p, a, mask))            \
    STRIDED(T, -3, kzv_gather##T(p, kzv_ramp_i64(0, -3), mask),                            \
            kzv_scatter##T(p, kzv_ramp_i64(0, -3), a, mask))                               \
    STRIDE(T, -1) STRIDE(T, 2) STRIDE(T, 3) STRIDE(T, 4) STRIDE(T, 7)                      \
    for (int count = 1; count <= KZ_TILE; count += 5)                                      \
      for (int step = -1; step <= 1; step += 2) TILES(T, W, count, step)                   \
    for (int runs = 1; runs <= 3; runs++) RUNS(T, runs)                                    \
  }

// One type of each width, and each way of borrowing from it.
TEST(_bool, _u8) TEST(_i8, _u8) TEST(_u16, _u16) TEST(_f32, _u32) TEST(_i64, _u64)

int main(void) {
  page_size = (size_t)sysconf(_SC_PAGESIZE);
  page = mmap(NULL, 3 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  page += page_size;
  CHECK(mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0);
  test_bool(), test_i8(), test_u16(), test_f32(), test_i64();
  CHECK(kzv_bits(kzv_first(3)) == 7 && kzv_any(kzv_first(1)) && !kzv_all(kzv_first(L - 1)));
  CHECK(!kzv_any(kzv_first(INT64_MIN)) && kzv_all(kzv_first((int64_t)1 << 40)));
  HOLDS(_i8, kzv_ramp_i8(100, 50), (kz_i8)(100 + 50 * i))
  return 0;
}
