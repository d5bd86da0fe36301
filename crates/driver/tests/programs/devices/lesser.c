// Preloaded, this makes every OpenCL device lack the extension that HIDDEN_EXTENSION names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/opencl_api.h"

// The loader is opened here, so that a program finds its other functions beside this one.
__attribute__((constructor)) static void open_loader(void) {
  dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL);
}

int32_t clGetDeviceInfo(kz_cl_device device, uint32_t what, size_t size, void *into, size_t *needed) {
  __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
  int32_t status = real(device, what, size, into, needed);
  const char *hidden = getenv("HIDDEN_EXTENSION");
  char *found = !status && into && what == KZ_CL_DEVICE_EXTENSIONS ? strstr(into, hidden) : NULL;
  if (found) memset(found, ' ', strlen(hidden));
  return status;
}
