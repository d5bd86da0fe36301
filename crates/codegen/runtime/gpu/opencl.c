// The driver layer for OpenCL. It takes the first GPU, or else the first device of another kind.
#include "driver.h"
#include "opencl_api.h"

#define KZ_MOST_PLATFORMS 16
#define KZ_NO_EVENTS 0, NULL, NULL

typedef struct {
  KZ_OPENCL_FUNCTIONS(KZ_DECLARE_FUNCTION)
  kz_cl_device device;
  kz_cl_context context;
  kz_cl_queue queue;
  kz_cl_program program;
} kz_opencl;

static int kz_opencl_failed(kz_thread *thread, const char *action, int32_t status) {
  if (!status) return 0;
  const char *name = kz_device_of(thread)->limits.name;
  // Some drivers find the room for a buffer only when it is first used.
  if (status == KZ_CL_MEM_OBJECT_ALLOCATION_FAILURE)
    return kz_fail(thread, "Out of memory on %s: cannot %s.\n", name, action);
  return kz_fail(thread, "OpenCL cannot %s on %s: error %d.\n", action, name, (int)status);
}

#define KZ_OPENCL(action, call) kz_opencl_failed(thread, action, api->call)

static bool kz_opencl_choose_device(kz_opencl *api) {
  static const uint64_t kinds[] = {KZ_CL_DEVICE_TYPE_GPU, KZ_CL_DEVICE_TYPE_ACCELERATOR,
                                   KZ_CL_DEVICE_TYPE_CPU};
  kz_cl_platform platforms[KZ_MOST_PLATFORMS];
  uint32_t count = 0;
  if (api->clGetPlatformIDs(KZ_MOST_PLATFORMS, platforms, &count)) return false;
  for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
    for (uint32_t i = 0; i < count && i < KZ_MOST_PLATFORMS; i++)
      if (!api->clGetDeviceIDs(platforms[i], kinds[kind], 1, &api->device, NULL)) return true;
  return false;
}

static void kz_opencl_measure(kz_opencl *api, kz_limits *limits) {
  uint32_t processors = 1;
  size_t block = 1;
#define KZ_ASK(what, into) api->clGetDeviceInfo(api->device, what, sizeof into, &into, NULL)
  KZ_ASK(KZ_CL_DEVICE_NAME, limits->name);
  KZ_ASK(KZ_CL_DEVICE_GLOBAL_MEM_SIZE, limits->memory_bytes);
  KZ_ASK(KZ_CL_DEVICE_LOCAL_MEM_SIZE, limits->shared_bytes);
  KZ_ASK(KZ_CL_DEVICE_MAX_COMPUTE_UNITS, processors);
  KZ_ASK(KZ_CL_DEVICE_MAX_WORK_GROUP_SIZE, block);
#undef KZ_ASK
  limits->processors = processors;
  limits->block = (int64_t)block;
}

static int kz_opencl_open(kz_thread *thread, void **state, kz_limits *limits) {
  // A tool such as Oclgrind has already put its own OpenCL into the process.
  void *library = dlopen(dlsym(RTLD_DEFAULT, "clGetPlatformIDs") ? NULL : "libOpenCL.so.1", RTLD_NOW);
  if (!library)
    return kz_fail(thread, "Cannot find OpenCL (libOpenCL.so.1). Install its loader "
                           "(ocl-icd-libopencl1 on Debian) and your device's driver.\n");
  kz_opencl *api = *state = calloc(1, sizeof *api);
  if (!api) return kz_fail(thread, "Out of memory.\n");
  KZ_OPENCL_FUNCTIONS(KZ_LOAD_FUNCTION)
  if (!kz_opencl_choose_device(api))
    return kz_fail(thread, "There is no OpenCL device. Install your GPU's OpenCL driver, or PoCL to "
                           "run on the CPU.\n");
  kz_opencl_measure(api, limits);
  int32_t status;
  api->context = api->clCreateContext(NULL, 1, &api->device, NULL, NULL, &status);
  if (!status) api->queue = api->clCreateCommandQueue(api->context, api->device, 0, &status);
  return kz_opencl_failed(thread, "make a context", status);
}

static void kz_opencl_close(void *state) {
  kz_opencl *api = state;
  api->clFinish(api->queue);
  if (api->program) api->clReleaseProgram(api->program);
  api->clReleaseCommandQueue(api->queue);
  api->clReleaseContext(api->context);
  free(api);
}

static int kz_opencl_build(kz_thread *thread, void *state, const char *source,
                           const char *definition) {
  kz_opencl *api = state;
  char options[128];
  snprintf(options, sizeof options, "-w -cl-std=CL1.2 %s", definition);
  int32_t status;
  api->program = api->clCreateProgramWithSource(api->context, 1, &source, NULL, &status);
  if (!status) status = api->clBuildProgram(api->program, 1, &api->device, options, NULL, NULL);
  if (!kz_opencl_failed(thread, "compile the kernels", status)) return 0;
  size_t size = 0;
  api->clGetProgramBuildInfo(api->program, api->device, KZ_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  api->clGetProgramBuildInfo(api->program, api->device, KZ_CL_PROGRAM_BUILD_LOG, size, log, NULL);
  if (log) kz_fail_more(thread, "%s", log);
  free(log);
  return 1;
}

static int kz_opencl_find_kernel(kz_thread *thread, void *state, const char *name, void **kernel) {
  kz_opencl *api = state;
  int32_t status;
  *kernel = api->clCreateKernel(api->program, name, &status);
  return kz_opencl_failed(thread, "load a kernel", status);
}

// Shared memory is a last argument, which may not be empty.
static int kz_opencl_launch(kz_thread *thread, void *state, void *kernel, kz_grid grid,
                            const kz_argument *arguments, int count) {
  kz_opencl *api = state;
  for (int i = 0; i <= count; i++) {
    kz_argument shared = {NULL, (size_t)kz_most(grid.shared_bytes, 8)};
    kz_argument next = i < count ? arguments[i] : shared;
    if (KZ_OPENCL("pass an argument", clSetKernelArg(kernel, (uint32_t)i, next.size, next.value)))
      return 1;
  }
  size_t block = (size_t)grid.block, threads = block * (size_t)grid.blocks;
  return KZ_OPENCL("launch a kernel", clEnqueueNDRangeKernel(api->queue, kernel, 1, NULL, &threads,
                                                             &block, KZ_NO_EVENTS));
}

static int kz_opencl_wait(kz_thread *thread, void *state) {
  kz_opencl *api = state;
  return KZ_OPENCL("finish the kernels", clFinish(api->queue));
}

static void *kz_opencl_alloc(void *state, size_t bytes) {
  kz_opencl *api = state;
  return api->clCreateBuffer(api->context, KZ_CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

static void kz_opencl_free(void *state, void *memory) {
  ((kz_opencl *)state)->clReleaseMemObject(memory);
}

static int kz_opencl_clear(kz_thread *thread, void *state, void *memory, size_t bytes) {
  kz_opencl *api = state;
  const uint32_t zero = 0;
  return KZ_OPENCL("clear memory", clEnqueueFillBuffer(api->queue, memory, &zero, sizeof zero, 0,
                                                       bytes, KZ_NO_EVENTS));
}

static int kz_opencl_write(kz_thread *thread, void *state, void *to, size_t offset, const void *from,
                           size_t bytes) {
  kz_opencl *api = state;
  return KZ_OPENCL("copy to the device",
                   clEnqueueWriteBuffer(api->queue, to, true, offset, bytes, from, KZ_NO_EVENTS));
}

static int kz_opencl_read(kz_thread *thread, void *state, void *to, void *from, size_t offset,
                          size_t bytes) {
  kz_opencl *api = state;
  return KZ_OPENCL("copy from the device",
                   clEnqueueReadBuffer(api->queue, from, true, offset, bytes, to, KZ_NO_EVENTS));
}

static int kz_opencl_copy(kz_thread *thread, void *state, void *to, size_t to_offset, void *from,
                          size_t from_offset, size_t bytes) {
  kz_opencl *api = state;
  return KZ_OPENCL("copy memory", clEnqueueCopyBuffer(api->queue, from, to, from_offset, to_offset,
                                                      bytes, KZ_NO_EVENTS));
}

const kz_driver kz_opencl_driver = {
    .open = kz_opencl_open,   .close = kz_opencl_close,   .build = kz_opencl_build,
    .wait = kz_opencl_wait,   .launch = kz_opencl_launch, .find_kernel = kz_opencl_find_kernel,
    .alloc = kz_opencl_alloc, .free = kz_opencl_free,     .clear = kz_opencl_clear,
    .write = kz_opencl_write, .read = kz_opencl_read,     .copy = kz_opencl_copy};
