// Uses a library of program.fut from several threads, on two contexts. Exits with 0 if all is well.
#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"

static bool fails_with(struct futhark_context *ctx, const char *part) {
  char *error = futhark_context_get_error(ctx);
  bool found = error && strstr(error, part);
  return free(error), found;
}

// -1 if the call fails.
static int32_t pick(struct futhark_context *ctx, int64_t place) {
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, (int32_t[]){10, 20, 30}, 3), *picked = NULL;
  struct futhark_i32_1d *raw = futhark_new_raw_i32_1d(ctx, futhark_values_raw_i32_1d(ctx, xs), 3);
  struct futhark_i64_1d *places = futhark_new_i64_1d(ctx, &place, 1);
  int32_t result = -1;
  if (!futhark_entry_picked(ctx, &picked, raw, places) && !futhark_context_sync(ctx))
    assert(!futhark_values_i32_1d(ctx, picked, &result) && !futhark_context_sync(ctx));
  if (picked) futhark_free_i32_1d(ctx, picked);
  futhark_free_i32_1d(ctx, raw), futhark_free_i32_1d(ctx, xs), futhark_free_i64_1d(ctx, places);
  return result;
}

static void *survive_a_failure(void *ctx) {
  assert(pick(ctx, 3) == -1 && fails_with(ctx, "out of bounds"));
  assert(pick(ctx, 1) == 20);
  return NULL;
}

static void refuse(void (*set)(struct futhark_context_config *, const char *), const char *text,
                   const char *message) {
  struct futhark_context_config *cfg = futhark_context_config_new();
  set(cfg, text);
  struct futhark_context *ctx = futhark_context_new(cfg);
  assert(fails_with(ctx, message));
  futhark_context_free(ctx), futhark_context_config_free(cfg);
}

int main(int argc, char **argv) {
  struct futhark_context_config *configs[2];
  struct futhark_context *contexts[2];
  for (int i = 0; i < 2; i++) {
    configs[i] = futhark_context_config_new();
    futhark_context_config_set_device(configs[i], "#0");
    futhark_context_config_set_cache_file(configs[i], argv[1]);
    futhark_context_config_set_default_thread_block_size(configs[i], 64);
    futhark_context_config_set_profiling(configs[i], 1);
    futhark_context_config_set_program(configs[i], futhark_context_config_get_program(configs[i]));
#ifdef FUTHARK_BACKEND_opencl
    futhark_context_config_set_cache_file(configs[i], NULL);
    if (i > 0)
      futhark_context_config_set_command_queue(configs[i], futhark_context_get_command_queue(contexts[0]));
#endif
    contexts[i] = futhark_context_new(configs[i]);
    assert(!futhark_context_get_error(contexts[i]));
  }
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, survive_a_failure, contexts[i]);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  for (int i = 1; i >= 0; i--) {
    assert(!futhark_context_clear_caches(contexts[i]) && pick(contexts[i], 2) == 30);
    char *report = futhark_context_report(contexts[i]);
    assert(strstr(report, "program.fut:5:"));
    free(report), futhark_context_free(contexts[i]), futhark_context_config_free(configs[i]);
  }
  refuse(futhark_context_config_set_device, "Voodoo", "device `Voodoo`");
  refuse(futhark_context_config_set_program, "nonsense", "cannot compile the kernels");
}
