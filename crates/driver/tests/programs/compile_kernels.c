// Compiles the kernels on standard input with the vendor's compiler, as an executable would: for
// sm_90, or with HIP defined for gfx90a.
#include "runtime.c"
#ifdef HIP
#include "gpu/hip.c"
#else
#include "gpu/cuda.c"
#endif

int main(void) {
  static kz_thread_state state;
  char *source = NULL;
  size_t capacity = 0;
  if (getdelim(&source, &capacity, 0, stdin) < 0) return 2;
  const char *options[] = {"-DKZ_DEVICE_BLOCK=1024", "-DKZ_TILE_STEPS=16", "-DKZ_TILE_ROWS=8",
                           "--offload-arch=gfx90a"};
#ifdef HIP
  bool compiled = kz_compile_hip(&state.thread, (kz_recipe){source, options, 4, false}).data;
#else
  kz_recipe recipe = {source, options, 3, false};
  bool compiled = kz_compile_cuda(&state.thread, recipe, 90, 13000).data;
#endif
  if (!compiled) fputs(state.message, stderr);
  return !compiled;
}
