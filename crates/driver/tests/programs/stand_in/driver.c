// A test double for libcuda and NVRTC. It compiles CUDA text as C++ for the CPU, after `device.h`,
// whose path is DEVICE_HEADER. It checks results only: no figure may come from it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/cuda_api.h"

#define DECLARE(result, name, parameters) result name parameters;
KZ_CUDA_FUNCTIONS(DECLARE)
KZ_NVRTC_FUNCTIONS(DECLARE)

#define MEMORY_BYTES ((size_t)4 << 30)
#define POINTER(address) ((void *)(uintptr_t)(address))

// The "machine code" is the path of a shared library.
struct _nvrtcProgram {
  const char *source;
  char path[4096];
};

kz_cu_status nvrtcVersion(int *major, int *minor) { return *major = *minor = 0; }
const char *nvrtcGetErrorString(kz_cu_status status) { return "the C++ compiler failed"; }
kz_cu_status nvrtcGetProgramLogSize(kz_nvrtc_program program, size_t *size) { return *size = 1, 0; }
kz_cu_status nvrtcGetProgramLog(kz_nvrtc_program program, char *log) { return *log = 0; }
kz_cu_status nvrtcDestroyProgram(kz_nvrtc_program *program) { return free(*program), 0; }

kz_cu_status nvrtcCreateProgram(kz_nvrtc_program *program, const char *source, const char *name,
                                int count, const char *const *headers, const char *const *names) {
  *program = calloc(1, sizeof **program);
  (*program)->source = source;
  return 0;
}

static void export_kernels(FILE *out, const char *source) {
  int operation = 0;
  for (const char *line = source; line; line = strchr(line + 1, '\n')) {
    char start[64], kernel[32];
    snprintf(start, sizeof start, "%.63s", line);
    sscanf(start, "\n#define KZ(name) k%d", &operation);
    if (start[1] == 'K' && sscanf(start, "\nKZ_KERNEL(%31[a-z])", kernel) == 1)
      fprintf(out, "EXPORT(k%d_%s)\n", operation, kernel);
  }
}

kz_cu_status nvrtcCompileProgram(kz_nvrtc_program program, int count, const char *const *options) {
  char command[10000];
  const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
  snprintf(program->path, sizeof program->path, "%s/kernelsXXXXXX", folder);
  close(mkstemp(program->path));
  int length = snprintf(command, sizeof command,
                        "c++ -std=c++17 -w -shared -fPIC -include '%s' -o '%s' -xc++ -",
                        DEVICE_HEADER, program->path);
  for (int i = 0; i < count; i++)
    if (options[i][1] == 'D') length += sprintf(command + length, " %.100s", options[i]);
  FILE *compiler = popen(command, "w");
  fputs(program->source, compiler);
  export_kernels(compiler, program->source);
  return pclose(compiler) != 0;
}

kz_cu_status nvrtcGetCUBINSize(kz_nvrtc_program program, size_t *size) {
  return *size = sizeof program->path, 0;
}

kz_cu_status nvrtcGetCUBIN(kz_nvrtc_program program, char *image) {
  return !strcpy(image, program->path);
}

kz_cu_status cuInit(unsigned flags) { return 0; }
kz_cu_status cuGetErrorString(kz_cu_status status, const char **text) { return !(*text = "refused"); }
kz_cu_status cuDeviceGet(int *device, int number) { return *device = 0; }
kz_cu_status cuDeviceGetName(char *name, int size, int device) { return !strcpy(name, "a stand-in"); }
kz_cu_status cuDeviceTotalMem_v2(size_t *bytes, int device) { return !(*bytes = MEMORY_BYTES); }
kz_cu_status cuDevicePrimaryCtxRetain(kz_cu_context *context, int device) { return 0; }
kz_cu_status cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
kz_cu_status cuCtxSetCurrent(kz_cu_context context) { return 0; }
kz_cu_status cuStreamSynchronize(kz_cu_stream stream) { return 0; }

kz_cu_status cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
  switch (attribute) {
  case KZ_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return *value = 1024, 0;
  case KZ_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return *value = 48 << 10, 0;
  case KZ_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 2, 0;
  case KZ_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = 9, 0;
  case KZ_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 0;
  default: return 1;
  }
}

kz_cu_status cuModuleLoadData(kz_cu_module *module, const void *image) {
  *module = dlopen(image, RTLD_NOW);
  unlink(image);
  return !*module;
}

kz_cu_status cuModuleGetFunction(kz_cu_function *function, kz_cu_module module, const char *name) {
  char symbol[128];
  snprintf(symbol, sizeof symbol, "launch_%s", name);
  return !(*function = dlsym(module, symbol));
}

kz_cu_status cuLaunchKernel(kz_cu_function function, unsigned blocks, unsigned blocks_y,
                            unsigned blocks_z, unsigned threads, unsigned threads_y,
                            unsigned threads_z, unsigned shared_bytes, kz_cu_stream stream,
                            void **arguments, void **extra) {
  if (blocks == 0 || threads == 0 || threads > 1024 || shared_bytes > 48 << 10) return 1;
  return !((int (*)(unsigned, unsigned, void **))function)(blocks, threads, arguments);
}

// Fresh memory is not zero, so that nothing comes to rely on that.
kz_cu_status cuMemAlloc_v2(kz_cu_address *address, size_t bytes) {
  void *memory = bytes > 0 ? malloc(bytes) : NULL;
  *address = (uintptr_t)memory;
  return !memory || !memset(memory, 0xa5, bytes);
}

kz_cu_status cuMemFree_v2(kz_cu_address address) { return free(POINTER(address)), 0; }

kz_cu_status cuMemsetD8Async(kz_cu_address to, unsigned char byte, size_t bytes, kz_cu_stream stream) {
  return !memset(POINTER(to), byte, bytes);
}

kz_cu_status cuMemcpyHtoDAsync_v2(kz_cu_address to, const void *from, size_t bytes,
                                  kz_cu_stream stream) {
  return !memcpy(POINTER(to), from, bytes);
}

kz_cu_status cuMemcpyDtoH_v2(void *to, kz_cu_address from, size_t bytes) {
  return !memcpy(to, POINTER(from), bytes);
}

kz_cu_status cuMemcpyDtoDAsync_v2(kz_cu_address to, kz_cu_address from, size_t bytes,
                                  kz_cu_stream stream) {
  return !memcpy(POINTER(to), POINTER(from), bytes);
}
