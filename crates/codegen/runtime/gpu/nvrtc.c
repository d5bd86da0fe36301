// Finds NVRTC, and compiles CUDA text to machine code with it. This needs no GPU.
#include "cuda_api.h"
#include "driver.h"

typedef struct {
  KZ_NVRTC_FUNCTIONS(KZ_DECLARE_FUNCTION)
} kz_nvrtc_api;

// `folder` is empty for the loader's own search, and otherwise ends in a slash.
static void *kz_open_nvrtc_in(const char *folder) {
  static const char *const names[] = {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"};
  void *library = NULL;
  for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++) {
    char path[4200];
    snprintf(path, sizeof path, "%s%s", folder, names[i]);
    library = dlopen(path, RTLD_NOW);
  }
  return library;
}

static void *kz_find_nvrtc(char *folder, size_t size) {
  const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "", "/usr/local/cuda"};
  void *library = NULL;
  for (size_t i = 0; !library && i < 2 * sizeof roots / sizeof *roots; i++) {
    const char *root = roots[i / 2];
    if (!root) continue;
    snprintf(folder, size, "%s%s", root, !*root ? "" : i % 2 ? "/lib/" : "/lib64/");
    library = kz_open_nvrtc_in(folder);
  }
  return library;
}

static int kz_load_nvrtc(kz_thread *thread, kz_nvrtc_api *api) {
  char folder[4096], builtins[4200];
  void *library = kz_find_nvrtc(folder, sizeof folder);
  if (!library)
    return kz_fail(thread, "Cannot find NVRTC (libnvrtc.so), which compiles the kernels. Install the "
                           "CUDA toolkit or PyPI's nvidia-cuda-nvrtc, and set CUDA_HOME to the "
                           "folder that holds its lib.\n");
  KZ_NVRTC_FUNCTIONS(KZ_LOAD_FUNCTION)
  // NVRTC opens this by its bare name, which finds it only if it is on the path or already loaded.
  int major = 0, minor = 0;
  api->nvrtcVersion(&major, &minor);
  snprintf(builtins, sizeof builtins, "%slibnvrtc-builtins.so.%d.%d", folder, major, minor);
  dlopen(builtins, RTLD_NOW);
  return 0;
}

static void kz_add_nvrtc_log(kz_thread *thread, const kz_nvrtc_api *api, kz_nvrtc_program program) {
  size_t size = 0;
  char *log = api->nvrtcGetProgramLogSize(program, &size) ? NULL : malloc(size);
  if (log && !api->nvrtcGetProgramLog(program, log)) kz_fail_more(thread, "%s", log);
  free(log);
}

// The machine code for sm_`architecture`, which the caller frees; or NULL.
static char *kz_compile_cuda(kz_thread *thread, const char *source, const char *definition,
                             int architecture) {
  kz_nvrtc_api api;
  if (kz_load_nvrtc(thread, &api)) return NULL;
  char target[64], *image = NULL;
  snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
  const char *options[] = {target, definition, "--disable-warnings"};
  kz_nvrtc_program program = NULL;
  size_t size = 0;
  kz_cu_status status = api.nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL);
  if (!status) status = api.nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
  if (!status) status = api.nvrtcGetCUBINSize(program, &size);
  if (!status) status = api.nvrtcGetCUBIN(program, image = malloc(size));
  if (status) {
    kz_fail(thread, "NVRTC cannot compile the kernels for sm_%d: %s.\n", architecture,
            api.nvrtcGetErrorString(status));
    kz_add_nvrtc_log(thread, &api, program);
    free(image);
  }
  api.nvrtcDestroyProgram(&program);
  return status ? NULL : image;
}
