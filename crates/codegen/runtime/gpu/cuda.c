// The driver layer for NVIDIA's GPUs. It takes the first that CUDA_VISIBLE_DEVICES shows.
#include "cuda_api.h"
#include "driver.h"

typedef struct {
  KZ_CUDA_FUNCTIONS(KZ_DECLARE_FUNCTION)
  int device;
  kz_cu_context context;
  kz_cu_module module;
} kz_cuda;

static int kz_cuda_failed(kz_thread *thread, kz_cuda *api, const char *action, kz_cu_status status) {
  const char *reason = NULL;
  if (!status) return 0;
  api->cuGetErrorString(status, &reason);
  return kz_fail(thread, "CUDA cannot %s: %s.\n", action, reason ? reason : "unknown error");
}

#define KZ_CUDA(action, call) kz_cuda_failed(thread, api, action, api->call)

static kz_cu_address kz_cuda_address(void *memory, size_t offset) {
  return (uintptr_t)memory + offset;
}

static int kz_cuda_attribute(kz_cuda *api, unsigned attribute) {
  int value = 0;
  api->cuDeviceGetAttribute(&value, attribute, api->device);
  return value;
}

static int kz_cuda_open(kz_thread *thread, void **state, kz_limits *limits) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return kz_fail(thread, "Cannot find the CUDA driver (libcuda.so.1). Install NVIDIA's driver, or "
                           "compile with `kenaz opencl` or `kenaz multicore`.\n");
  kz_cuda *api = *state = calloc(1, sizeof *api);
  if (!api) return kz_fail(thread, "Out of memory.\n");
  KZ_CUDA_FUNCTIONS(KZ_LOAD_FUNCTION)
  if (KZ_CUDA("find a GPU", cuInit(0)) || KZ_CUDA("find a GPU", cuDeviceGet(&api->device, 0)))
    return kz_fail_more(thread, "This program needs an NVIDIA GPU that `nvidia-smi` lists.\n");
  size_t memory_bytes = 0;
  if (KZ_CUDA("open the GPU", cuDevicePrimaryCtxRetain(&api->context, api->device)) ||
      KZ_CUDA("open the GPU", cuCtxSetCurrent(api->context)) ||
      KZ_CUDA("name the GPU", cuDeviceGetName(limits->name, sizeof limits->name, api->device)) ||
      KZ_CUDA("measure the GPU", cuDeviceTotalMem_v2(&memory_bytes, api->device)))
    return 1;
  limits->memory_bytes = (int64_t)memory_bytes;
  limits->processors = kz_cuda_attribute(api, KZ_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  limits->block = kz_cuda_attribute(api, KZ_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits->shared_bytes = kz_cuda_attribute(api, KZ_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  return 0;
}

static void kz_cuda_close(void *state) {
  kz_cuda *api = state;
  api->cuDevicePrimaryCtxRelease_v2(api->device);
  free(api);
}

static int kz_cuda_build(kz_thread *thread, void *state, const char *source, const char *definition) {
  kz_cuda *api = state;
  int architecture = 10 * kz_cuda_attribute(api, KZ_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     kz_cuda_attribute(api, KZ_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  char *image = kz_compile_cuda(thread, source, definition, architecture);
  int failed = !image || KZ_CUDA("load the kernels", cuModuleLoadData(&api->module, image));
  free(image);
  return failed;
}

static int kz_cuda_find_kernel(kz_thread *thread, void *state, const char *name, void **kernel) {
  kz_cuda *api = state;
  kz_cu_function function = NULL;
  int failed = KZ_CUDA("load a kernel", cuModuleGetFunction(&function, api->module, name));
  *kernel = function;
  return failed;
}

static int kz_cuda_launch(kz_thread *thread, void *state, void *kernel, kz_grid grid,
                          const kz_argument *arguments, int count) {
  kz_cuda *api = state;
  void *values[count];
  for (int i = 0; i < count; i++) values[i] = (void *)arguments[i].value;
  return KZ_CUDA("launch a kernel",
                 cuLaunchKernel(kernel, (unsigned)grid.blocks, 1, 1, (unsigned)grid.block, 1, 1,
                                (unsigned)grid.shared_bytes, NULL, values, NULL));
}

static int kz_cuda_wait(kz_thread *thread, void *state) {
  kz_cuda *api = state;
  return KZ_CUDA("finish the kernels", cuStreamSynchronize(NULL));
}

static void *kz_cuda_alloc(void *state, size_t bytes) {
  kz_cu_address address;
  return ((kz_cuda *)state)->cuMemAlloc_v2(&address, bytes) ? NULL : (void *)(uintptr_t)address;
}

static void kz_cuda_free(void *state, void *memory) {
  kz_cuda *api = state;
  api->cuStreamSynchronize(NULL);
  api->cuMemFree_v2(kz_cuda_address(memory, 0));
}

static int kz_cuda_clear(kz_thread *thread, void *state, void *memory, size_t bytes) {
  kz_cuda *api = state;
  return KZ_CUDA("clear memory", cuMemsetD8Async(kz_cuda_address(memory, 0), 0, bytes, NULL));
}

// The driver has taken its own copy of pageable memory by the time that it returns.
static int kz_cuda_write(kz_thread *thread, void *state, void *to, size_t offset, const void *from,
                         size_t bytes) {
  kz_cuda *api = state;
  return KZ_CUDA("copy to the GPU",
                 cuMemcpyHtoDAsync_v2(kz_cuda_address(to, offset), from, bytes, NULL));
}

static int kz_cuda_read(kz_thread *thread, void *state, void *to, void *from, size_t offset,
                        size_t bytes) {
  kz_cuda *api = state;
  return KZ_CUDA("copy from the GPU", cuMemcpyDtoH_v2(to, kz_cuda_address(from, offset), bytes));
}

static int kz_cuda_copy(kz_thread *thread, void *state, void *to, size_t to_offset, void *from,
                        size_t from_offset, size_t bytes) {
  kz_cuda *api = state;
  return KZ_CUDA("copy memory", cuMemcpyDtoDAsync_v2(kz_cuda_address(to, to_offset),
                                                     kz_cuda_address(from, from_offset), bytes, NULL));
}

const kz_driver kz_cuda_driver = {
    .open = kz_cuda_open,   .close = kz_cuda_close,   .build = kz_cuda_build,
    .wait = kz_cuda_wait,   .launch = kz_cuda_launch, .find_kernel = kz_cuda_find_kernel,
    .alloc = kz_cuda_alloc, .free = kz_cuda_free,     .clear = kz_cuda_clear,
    .write = kz_cuda_write, .read = kz_cuda_read,     .copy = kz_cuda_copy};
