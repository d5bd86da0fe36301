// Applies one operation after another to cases from standard input, and writes the results.
//
// A batch is a count, then for each of three operands that many 64-bit words. The count is a
// multiple of 16. Results are words too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vector.h"

static kz_u64 count, *words[4];

static void read_batch(void) {
  if (fread(&count, 8, 1, stdin) != 1) exit(2);
  for (int i = 0; i < 4; i++) {
    free(words[i]);
    words[i] = calloc(count, 8);
    if (i < 3 && fread(words[i], 8, count, stdin) != count) exit(2);
  }
}

// `step` computes `lanes` results from three operands, all in packed arrays.
static __attribute__((noinline)) void apply(void step(void *, void *, void *, void *), int lanes,
                                            const int sizes[4]) {
  read_batch();
  for (kz_u64 at = 0; at < count; at += lanes) {
    kz_u64 packed[4][KZ_LANES];
    for (int i = 0; i < 3; i++)
      for (int lane = 0; lane < lanes; lane++)
        memcpy((char *)packed[i] + lane * sizes[i], &words[i][at + lane], sizes[i]);
    step(packed[0], packed[1], packed[2], packed[3]);
    for (int lane = 0; lane < lanes; lane++)
      memcpy(&words[3][at + lane], (char *)packed[3] + lane * sizes[3], sizes[3]);
  }
  fwrite(words[3], 8, count, stdout);
}
