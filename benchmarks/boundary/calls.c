// Prints the nanoseconds of one call through the C API, for each of several rounds.
#include <time.h>

#include "boundary.h"

#define CALLS 1000000

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * now.tv_sec + now.tv_nsec;
}

int main(void) {
  struct futhark_context *ctx = futhark_context_new(futhark_context_config_new());
  for (int round = 0; round < 5; round++) {
    int32_t total = 0;
    double start = nanoseconds();
    for (int i = 0; i < CALLS; i++)
      if (futhark_entry_add(ctx, &total, total, 1) || futhark_context_sync(ctx)) return 1;
    printf("%f\n", (nanoseconds() - start) / CALLS);
    if (total != CALLS) return 1;
  }
}
