// The whole GPU runtime for NVIDIA's GPUs.
#include "driver.h"
#include "cuda_api.h"

#define KZ_CUDA
#define KZ_VENDOR "CUDA"
#define KZ_DIALECT "cuda"
#define KZ_IMAGE "ptx"
#define KZ_COMPILER "NVRTC"
#define KZ_NEEDED_GPU "an NVIDIA GPU that `nvidia-smi` lists"
#define KZ_MOST_THREADS ((int64_t)INT32_MAX * KZ_WARP)

typedef struct {
  kz_cuda_context context; // the primary one, which CUDA's runtime and other libraries use too
} kz_vendor_state;

#include "rtc.c"
#include "streams.c"
#include "device.c"

static void *kz_open_vendor_library(kz_thread *thread) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    kz_fail(thread, "Cannot find the CUDA driver (libcuda.so.1). Install NVIDIA's driver, or "
                    "compile with `kenaz opencl` or `kenaz multicore`.\n");
  return library;
}

static const char *kz_status_text(kz_driver *driver, kz_outcome status) {
  const char *text = NULL;
  driver->describe(status, &text);
  return text ? text : "unknown error";
}

static kz_outcome kz_enter_device(kz_driver *driver) {
  kz_cuda_context context = driver->vendor.context;
  kz_outcome status = context ? 0 : driver->retain_context(&context, driver->device);
  return status ? status : driver->push_context(driver->vendor.context = context);
}

static kz_outcome kz_leave_device(kz_driver *driver, kz_outcome status) {
  kz_cuda_context left;
  driver->pop_context(&left);
  return status;
}

static void kz_let_go_of_device(kz_driver *driver) {
  if (driver->vendor.context) driver->release_context(driver->device);
}

static kz_outcome kz_transfer(kz_driver *driver, kz_address to, kz_address from, size_t bytes) {
  return driver->copy(to, from, bytes, driver->stream);
}

// Unless it is told, the driver allows 48 KiB with the static arrays.
static kz_outcome kz_allow_shared(kz_driver *driver, kz_function function, int bytes) {
  return driver->set_function_limit(function, KZ_DYNAMIC_SHARED_LIMIT, bytes);
}

// A driver cannot load what a later major version of NVRTC makes, so its own comes first.
static int kz_load_nvrtc(kz_thread *thread, kz_compiler *api, int driver_version) {
  static const char *const variables[] = {"CUDA_HOME", "CUDA_ROOT", "CUDA_PATH", NULL};
  char own[32], previous[32], folder[KZ_PATH_BYTES], builtins[KZ_PATH_BYTES + 64];
  snprintf(own, sizeof own, "libnvrtc.so.%d", driver_version / 1000);
  snprintf(previous, sizeof previous, "libnvrtc.so.%d", driver_version / 1000 - 1);
  const char *const names[] = {own, previous, "libnvrtc.so", NULL};
  void *library = kz_search_library(names, variables, "/usr/local/cuda", folder);
  if (!library)
    return kz_fail(thread, "Cannot find NVRTC (%s), which compiles the kernels. Install the CUDA "
                           "toolkit or PyPI's nvidia-cuda-nvrtc, and set CUDA_HOME to the folder "
                           "that holds its lib.\n", own);
  if (kz_load_compiler(thread, library, api)) return 1;
  // NVRTC opens this by its bare name, which finds it only if it is on the path or already loaded.
  int major = 0, minor = 0;
  api->get_version(&major, &minor);
  snprintf(builtins, sizeof builtins, "%slibnvrtc-builtins.so.%d.%d", folder, major, minor);
  dlopen(builtins, RTLD_NOW);
  return 0;
}

// The latest architecture that NVRTC knows and the device can run, or 0.
static int kz_nearest_target(const kz_compiler *api, int architecture) {
  int count = 0, nearest = 0;
  if (api->count_targets(&count) || count <= 0) return 0;
  int targets[count];
  if (api->get_targets(targets)) return 0;
  for (int i = 0; i < count; i++)
    if (nearest < targets[i] && targets[i] <= architecture) nearest = targets[i];
  return nearest;
}

// A GPU that is newer than NVRTC gets PTX, which the driver translates.
static kz_blob kz_compile_cuda(kz_thread *thread, kz_recipe recipe, int architecture,
                                int driver_version) {
  kz_compiler api;
  kz_blob image = {NULL, 0};
  if (kz_load_nvrtc(thread, &api, driver_version)) return image;
  int nearest = kz_nearest_target(&api, architecture);
  if (!nearest)
    return kz_fail(thread, "This NVRTC is too new for a GPU of architecture sm_%d. Set CUDA_HOME to "
                           "an older one.\n", architecture), image;
  bool ptx = recipe.portable || nearest < architecture;
  char target[64];
  snprintf(target, sizeof target, "--gpu-architecture=%s_%d", ptx ? "compute" : "sm", nearest);
  const char *const options[] = {target, "--disable-warnings", NULL};
  kz_compiler_output output = {ptx ? api.ptx_size : api.code_size, ptx ? api.get_ptx : api.get_code};
  image = kz_compile_kernels(thread, &api, recipe, options, output);
  // The size of PTX counts the zero that ends its text.
  if (image.data && ptx && image.size > 0) image.size--;
  return image;
}

static kz_blob kz_compile_for_device(kz_thread *thread, kz_driver *driver, kz_recipe recipe) {
  int architecture = 10 * kz_attribute(driver, KZ_ARCHITECTURE_MAJOR) +
                     kz_attribute(driver, KZ_ARCHITECTURE_MINOR);
  return kz_compile_cuda(thread, recipe, architecture, driver->version);
}
