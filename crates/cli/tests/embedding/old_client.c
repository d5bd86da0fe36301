// Calls `old.fut` with the signatures of Futhark 0.25. It includes the library, to see which copy of
// the program runs.
#include "old.c"

#include "check.h"

int main(void) {
  struct futhark_context_config *config = futhark_context_config_new();
  struct futhark_context *ctx = futhark_context_new(config);
  float data[100], least, most, residue;
  for (int i = 0; i < 100; i++) data[i] = (float)(i % 37) - 35;
  struct futhark_f32_1d *xs = futhark_new_f32_1d(ctx, data, 100);
  OK(futhark_entry_extremes(ctx, &least, &most, xs));
  CHECK(least == -35 && most > 2.71828f && most < 2.71829f);
  OK(futhark_entry_residue(ctx, &residue, 4097, 16785408));
#ifdef __x86_64__
  bool wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  CHECK(residue == (wide ? 1 : 0));
  CHECK((kz_compiled_program() == kz4_compiled_program()) == !wide);
  CHECK((kz_compiled_program() == kz16_compiled_program()) == !!__builtin_cpu_supports("avx512vl"));
#endif
  OK(futhark_free_f32_1d(ctx, xs));
  futhark_context_free(ctx);
  futhark_context_config_free(config);
}
