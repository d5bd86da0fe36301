// Compiles the CUDA kernels on standard input for sm_90, as an executable would on such a device.
#include "runtime.c"
#include "gpu/gpu.c"

int main(void) {
  static kz_thread_state state;
  char *source = NULL;
  size_t capacity = 0;
  if (getdelim(&source, &capacity, 0, stdin) < 0) return 2;
  if (kz_compile_cuda(&state.thread, source, "-DKZ_DEVICE_BLOCK=1024", 90)) return 0;
  kz_print_failure(&state.thread);
  return 1;
}
