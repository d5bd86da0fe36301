// What `-P` reports: the time of each operation and the memory that it asks for, by source line.
#include "internal.h"

#include <time.h>

int64_t kz_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void kz_profile_add(kz_profile *profile, const char *site, int64_t runs, int64_t nanoseconds,
                    int64_t bytes) {
  int at = 0;
  while (at < profile->count && profile->rows[at].site != site) at++;
  if (at == profile->count) {
    kz_profile_row *rows = realloc(profile->rows, (size_t)(at + 1) * sizeof *rows);
    if (!rows) return;
    profile->rows = rows;
    rows[profile->count++] = (kz_profile_row){site, 0, 0, 0};
  }
  profile->rows[at].runs += runs;
  profile->rows[at].nanoseconds += nanoseconds;
  profile->rows[at].bytes += bytes;
}

static int kz_slowest_first(const void *a, const void *b) {
  const kz_profile_row *left = a, *right = b;
  return (left->nanoseconds < right->nanoseconds) - (left->nanoseconds > right->nanoseconds);
}

static inline void kz_print_profile(kz_profile *profile) {
  if (profile->count) qsort(profile->rows, profile->count, sizeof *profile->rows, kz_slowest_first);
  fprintf(stderr, "%12s %10s %14s  %s\n", "time (us)", "runs", "bytes", "where");
  for (const kz_profile_row *row = profile->rows; row < profile->rows + profile->count; row++)
    fprintf(stderr, "%12" PRId64 " %10" PRId64 " %14" PRId64 "  %s\n", row->nanoseconds / 1000,
            row->runs, row->bytes, row->site);
}
