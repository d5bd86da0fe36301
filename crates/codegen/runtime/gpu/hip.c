// The whole GPU runtime for AMD's GPUs.
#include "driver.h"
#include "hip_api.h"

#define KZ_VENDOR "HIP"
#define KZ_DIALECT "hip"
#define KZ_IMAGE "hip-binary"
#define KZ_COMPILER "hipRTC"
#define KZ_NEEDED_GPU "an AMD GPU that `rocminfo` lists"
#define KZ_MOST_THREADS ((int64_t)UINT32_MAX)

typedef struct {
  int callers_device;
} kz_vendor_state;

#include "rtc.c"
#include "streams.c"
#include "device.c"

static void *kz_search_rocm(const char *const *names) {
  static const char *const variables[] = {"HIP_PATH", "ROCM_PATH", NULL};
  char folder[KZ_PATH_BYTES];
  return kz_search_library(names, variables, "/opt/rocm", folder);
}

static void *kz_open_vendor_library(kz_thread *thread) {
  static const char *const names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", NULL};
  void *library = kz_search_rocm(names);
  if (!library)
    kz_fail(thread, "Cannot find HIP (libamdhip64.so). Install AMD's ROCm and set HIP_PATH to the "
                    "folder that holds its lib, or compile with `kenaz opencl` or `kenaz multicore`.\n");
  return library;
}

static const char *kz_status_text(kz_driver *driver, kz_outcome status) {
  return driver->describe(status);
}

static kz_outcome kz_enter_device(kz_driver *driver) {
  kz_outcome status = driver->get_current(&driver->vendor.callers_device);
  if (status || driver->vendor.callers_device == driver->device) return status;
  return driver->set_current(driver->device);
}

static kz_outcome kz_leave_device(kz_driver *driver, kz_outcome status) {
  if (driver->vendor.callers_device != driver->device)
    driver->set_current(driver->vendor.callers_device);
  return status;
}

// HIP counts no users of a device, and sets no limit below a block's whole shared memory.
static void kz_let_go_of_device(kz_driver *driver) { (void)driver; }

static kz_outcome kz_allow_shared(kz_driver *driver, kz_function function, int bytes) {
  return (void)driver, (void)function, (void)bytes, 0;
}

static kz_outcome kz_transfer(kz_driver *driver, kz_address to, kz_address from, size_t bytes) {
  return driver->copy(to, from, bytes, KZ_ANY_DIRECTION, driver->stream);
}

// Unless an option names an architecture, it is that of the current device.
static kz_blob kz_compile_hip(kz_thread *thread, kz_recipe recipe) {
  static const char *const names[] = {"libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6", NULL};
  static const char *const options[] = {"-O3", "-w", NULL};
  void *library = kz_search_rocm(names);
  kz_compiler api;
  if (!library)
    kz_fail(thread, "Cannot find hipRTC (libhiprtc.so), which compiles the kernels. Install ROCm 6 "
                    "or later, and set HIP_PATH to the folder that holds its lib.\n");
  if (!library || kz_load_compiler(thread, library, &api)) return (kz_blob){NULL, 0};
  kz_compiler_output output = {api.code_size, api.get_code};
  return kz_compile_kernels(thread, &api, recipe, options, output);
}

static kz_blob kz_compile_for_device(kz_thread *thread, kz_driver *driver, kz_recipe recipe) {
  kz_blob image = {NULL, 0};
  (void)KZ_TRY("compile the kernels", (image = kz_compile_hip(thread, recipe), 0));
  return image;
}
