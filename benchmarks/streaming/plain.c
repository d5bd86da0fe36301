// Plain threaded loops that move the same bytes as streaming.fut.
#include <stdint.h>

void read_and_write(int64_t count, const int32_t *restrict from, int32_t *restrict to) {
#pragma omp parallel for
  for (int64_t i = 0; i < count; i++) to[i] = from[i] + 1;
}

uint32_t read_only(int64_t count, const uint32_t *from) {
  uint32_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int64_t i = 0; i < count; i++) sum += from[i];
  return sum;
}
