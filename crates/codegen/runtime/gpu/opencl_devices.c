// Finds, measures and opens OpenCL devices.
#include "driver.h"
#include "opencl_api.h"

#define KZ_MOST_PLATFORMS 16
#define KZ_USUAL_THREADS_PER_PROCESSOR 2048 // OpenCL has no question for it

struct kz_driver {
  KZ_VENDOR_FUNCTIONS(KZ_DECLARE_FUNCTION)
  kz_cl_device offered[KZ_MOST_DEVICES], device;
  kz_cl_context context;
  kz_cl_queue queue;
  bool owns_queue, rounds_correctly;
  const char *name;
  kz_cl_event *next_event; // where the next command leaves its event, or NULL
};

static int kz_refused(kz_thread *thread, kz_driver *driver, const char *action, int32_t status) {
  if (status == KZ_CL_MEM_OBJECT_ALLOCATION_FAILURE)
    return kz_fail(thread, "Out of memory on %s: cannot %s.\n", driver->name, action);
  return status &&
         kz_fail(thread, "OpenCL cannot %s on %s: error %d.\n", action, driver->name, (int)status);
}

#define KZ_TRY(action, call) kz_refused(thread, driver, action, call)
#define KZ_ASK(device, what, into) driver->ask_device(device, what, sizeof into, &into, NULL)

static int kz_driver_connect(kz_thread *thread, kz_driver **driver) {
  // A tool such as Oclgrind has already put its own OpenCL into the process.
  void *library = dlopen(NULL, RTLD_NOW);
  if (!library || !dlsym(library, "clGetPlatformIDs")) library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!library)
    return kz_fail(thread, "Cannot find OpenCL (libOpenCL.so.1). Install its loader "
                           "(ocl-icd-libopencl1 on Debian) and your device's driver.\n");
  kz_driver *api = *driver = calloc(1, sizeof *api);
  if (!api) return kz_out_of_memory(thread);
  KZ_VENDOR_FUNCTIONS(KZ_LOAD_FUNCTION)
  return 0;
}

static void kz_add_offers(kz_driver *driver, kz_cl_platform platform, int platform_number,
                          kz_offer *offers, int *count) {
  uint64_t kinds = KZ_CL_DEVICE_TYPE_GPU | KZ_CL_DEVICE_TYPE_ACCELERATOR | KZ_CL_DEVICE_TYPE_CPU;
  uint32_t room = (uint32_t)(KZ_MOST_DEVICES - *count), found = 0;
  if (driver->get_devices(platform, kinds, room, driver->offered + *count, &found)) return;
  for (int end = *count + (int)kz_least(found, room); *count < end; ++*count) {
    kz_offer *offer = &offers[*count];
    uint64_t kind = 0;
    *offer = (kz_offer){.platform_number = platform_number};
    driver->ask_platform(platform, KZ_CL_PLATFORM_NAME, KZ_NAME_BYTES, offer->platform, NULL);
    KZ_ASK(driver->offered[*count], KZ_CL_DEVICE_NAME, offer->name);
    KZ_ASK(driver->offered[*count], KZ_CL_DEVICE_TYPE, kind);
    offer->is_gpu = kind & KZ_CL_DEVICE_TYPE_GPU;
  }
}

static int kz_driver_offers(kz_thread *thread, kz_driver *driver, kz_offer *offers, int *count) {
  kz_cl_platform platforms[KZ_MOST_PLATFORMS];
  uint32_t platform_count = 0;
  if (driver->get_platforms(KZ_MOST_PLATFORMS, platforms, &platform_count)) platform_count = 0;
  *count = 0;
  for (int i = 0; i < kz_least(platform_count, KZ_MOST_PLATFORMS); i++)
    kz_add_offers(driver, platforms[i], i, offers, count);
  return *count == 0 && kz_fail(thread, "There is no OpenCL device. Install your GPU's OpenCL "
                                        "driver, or PoCL to run on the CPU.\n");
}

static bool kz_has_extension(kz_driver *driver, const char *name) {
  size_t size = 0;
  driver->ask_device(driver->device, KZ_CL_DEVICE_EXTENSIONS, 0, NULL, &size);
  char names[size + 1];
  memset(names, 0, size + 1);
  driver->ask_device(driver->device, KZ_CL_DEVICE_EXTENSIONS, size, names, NULL);
  return strstr(names, name);
}

static void kz_measure_device(kz_driver *driver, kz_limits *limits) {
  uint32_t processors = 1;
  uint64_t kind = 0, arithmetic = 0;
  size_t block = 1;
  KZ_ASK(driver->device, KZ_CL_DEVICE_NAME, limits->name);
  KZ_ASK(driver->device, KZ_CL_DRIVER_VERSION, limits->compiler);
  KZ_ASK(driver->device, KZ_CL_DEVICE_GLOBAL_MEM_SIZE, limits->memory_bytes);
  KZ_ASK(driver->device, KZ_CL_DEVICE_MAX_MEM_ALLOC_SIZE, limits->array_bytes);
  KZ_ASK(driver->device, KZ_CL_DEVICE_LOCAL_MEM_SIZE, limits->shared_bytes);
  KZ_ASK(driver->device, KZ_CL_DEVICE_MAX_COMPUTE_UNITS, processors);
  KZ_ASK(driver->device, KZ_CL_DEVICE_MAX_WORK_GROUP_SIZE, block);
  KZ_ASK(driver->device, KZ_CL_DEVICE_TYPE, kind);
  KZ_ASK(driver->device, KZ_CL_DEVICE_SINGLE_FP_CONFIG, arithmetic);
  limits->processors = processors;
  limits->threads_per_processor = KZ_USUAL_THREADS_PER_PROCESSOR;
  limits->block = (int64_t)block;
  limits->lacks_f64 = !kz_has_extension(driver, "cl_khr_fp64");
  // Drivers for CPUs compile a kernel when it is first launched, and keep it themselves.
  limits->compiles_lazily = kind & KZ_CL_DEVICE_TYPE_CPU;
  // NVIDIA's driver states a quarter of the memory, and gives more.
  if (kz_has_extension(driver, "cl_nv_device_attribute_query"))
    limits->array_bytes = limits->memory_bytes;
  driver->rounds_correctly = arithmetic & KZ_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  driver->name = limits->name;
}

static int32_t kz_adopt_queue(kz_driver *driver, kz_cl_queue queue) {
  driver->queue = queue;
  int32_t status = driver->ask_queue(queue, KZ_CL_QUEUE_DEVICE, sizeof(void *), &driver->device, NULL);
  if (status) return status;
  return driver->ask_queue(queue, KZ_CL_QUEUE_CONTEXT, sizeof(void *), &driver->context, NULL);
}

static int32_t kz_make_queue(kz_driver *driver, kz_cl_device device, bool profiling) {
  int32_t status;
  driver->owns_queue = true;
  driver->device = device;
  driver->context = driver->new_context(NULL, 1, &device, NULL, NULL, &status);
  uint64_t properties = profiling ? KZ_CL_QUEUE_PROFILING_ENABLE : 0;
  if (!status) driver->queue = driver->new_queue(driver->context, device, properties, &status);
  return status;
}

static int kz_driver_open(kz_thread *thread, kz_driver *driver, int offer,
                          const kz_gpu_config *config, kz_limits *limits) {
  int32_t status = config->queue ? kz_adopt_queue(driver, config->queue)
                                 : kz_make_queue(driver, driver->offered[offer], config->profiling);
  if (!driver->device) return kz_fail(thread, "The given OpenCL queue is not valid.\n");
  kz_measure_device(driver, limits);
  if (KZ_TRY("make a queue", status)) return 1;
  return !kz_has_extension(driver, "cl_khr_int64_base_atomics") &&
         kz_fail(thread, "The kernels need 64-bit atomic operations, which %s lacks.\n", limits->name);
}

static void kz_driver_close(kz_driver *driver) {
  if (driver->queue) driver->wait(driver->queue);
  if (driver->owns_queue && driver->queue) driver->free_queue(driver->queue);
  if (driver->owns_queue && driver->context) driver->free_context(driver->context);
  free(driver);
}
