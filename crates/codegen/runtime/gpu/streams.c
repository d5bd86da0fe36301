// The driver layer that CUDA and HIP share. Each supplies its API's header, and what is declared here.
//
// A device is current only during a call, so that any thread can make one, and keeps its own device.
#include "driver.h"

struct kz_driver {
  KZ_VENDOR_FUNCTIONS(KZ_DECLARE_FUNCTION)
  int device, version;
  kz_vendor_state vendor;
  kz_outcome entered;
  kz_stream stream; // NULL until the device is open
  bool unified;
};

static void *kz_open_vendor_library(kz_thread *thread);
static const char *kz_status_text(kz_driver *driver, kz_outcome status);
// Makes the device current, until `kz_leave_device`, which passes a status on.
static kz_outcome kz_enter_device(kz_driver *driver);
static kz_outcome kz_leave_device(kz_driver *driver, kz_outcome status);
static void kz_let_go_of_device(kz_driver *driver);
// Copies in any direction.
static kz_outcome kz_transfer(kz_driver *driver, kz_address to, kz_address from, size_t bytes);
static kz_outcome kz_allow_shared(kz_driver *driver, kz_function function, int bytes);
// `data` is NULL on failure.
static kz_blob kz_compile_for_device(kz_thread *thread, kz_driver *driver, kz_recipe recipe);

static int kz_refused(kz_thread *thread, kz_driver *driver, const char *action, kz_outcome status) {
  return status &&
         kz_fail(thread, KZ_VENDOR " cannot %s: %s.\n", action, kz_status_text(driver, status));
}

#define KZ_ON_DEVICE(call) \
  ((driver->entered = kz_enter_device(driver)) ? driver->entered : kz_leave_device(driver, call))
#define KZ_TRY(action, call) kz_refused(thread, driver, action, KZ_ON_DEVICE(call))
#define KZ_ADDRESS(memory, offset) ((kz_address)((uintptr_t)(memory) + (uintptr_t)(offset)))

static int kz_attribute(kz_driver *driver, unsigned attribute) {
  int value = 0;
  driver->get_attribute(&value, attribute, driver->device);
  return value;
}

static int kz_driver_connect(kz_thread *thread, kz_driver **driver) {
  void *library = kz_open_vendor_library(thread);
  if (!library) return 1;
  kz_driver *api = *driver = calloc(1, sizeof *api);
  if (!api) return kz_out_of_memory(thread);
  KZ_VENDOR_FUNCTIONS(KZ_LOAD_FUNCTION)
  return 0;
}

static int kz_driver_offers(kz_thread *thread, kz_driver *driver, kz_offer *offers, int *count) {
  kz_outcome status = driver->initialise(0);
  if (!status) status = driver->count_devices(count);
  if (status || *count == 0)
    return kz_fail(thread, KZ_VENDOR " cannot find a GPU: %s.\nThis program needs " KZ_NEEDED_GPU ".\n",
                   status ? kz_status_text(driver, status) : "it lists none");
  *count = (int)kz_least(*count, KZ_MOST_DEVICES);
  for (int i = 0, device; !status && i < *count; i++) {
    offers[i] = (kz_offer){.is_gpu = true};
    if (!(status = driver->get_device(&device, i)))
      status = driver->get_name(offers[i].name, KZ_NAME_BYTES - 1, device);
  }
  return kz_refused(thread, driver, "name the GPUs", status);
}

static int kz_driver_open(kz_thread *thread, kz_driver *driver, int offer,
                          const kz_gpu_config *config, kz_limits *limits) {
  size_t memory_bytes = 0;
  kz_stream stream = NULL;
  kz_outcome status = driver->get_device(&driver->device, offer);
  if (!status) status = driver->get_name(limits->name, KZ_NAME_BYTES - 1, driver->device);
  if (!status) status = driver->get_memory(&memory_bytes, driver->device);
  if (!status) status = driver->get_version(&driver->version);
  // Such a stream keeps its order with the default one, on which a user's own arrays may be made.
  if (!status) status = KZ_ON_DEVICE(driver->new_stream(&stream, 0));
  if (status)
    return kz_fail(thread, KZ_VENDOR " cannot open %s: %s.\n", *limits->name ? limits->name : "the GPU",
                   kz_status_text(driver, status));
  driver->stream = stream;
  driver->unified = config->unified_memory == KZ_ALWAYS_UNIFIED ||
                    (config->unified_memory == KZ_UNIFIED_IF_POSSIBLE &&
                     kz_attribute(driver, KZ_HAS_UNIFIED_MEMORY));
  limits->memory_bytes = limits->array_bytes = (int64_t)memory_bytes;
  limits->processors = kz_attribute(driver, KZ_PROCESSORS);
  limits->threads_per_processor = kz_attribute(driver, KZ_THREADS_PER_PROCESSOR);
  limits->block = kz_attribute(driver, KZ_THREADS_PER_BLOCK);
  limits->shared_bytes = kz_attribute(driver, KZ_SHARED_PER_BLOCK);
  snprintf(limits->compiler, sizeof limits->compiler, "architecture %d.%d, driver %d",
           kz_attribute(driver, KZ_ARCHITECTURE_MAJOR), kz_attribute(driver, KZ_ARCHITECTURE_MINOR),
           driver->version);
  return 0;
}

static void kz_driver_close(kz_driver *driver) {
  if (driver->stream) KZ_ON_DEVICE(driver->free_stream(driver->stream));
  kz_let_go_of_device(driver);
  free(driver);
}

// HIP may read an image again after it has loaded it.
typedef struct {
  kz_code code;
  void *image;
} kz_loaded;

static void *kz_driver_load(kz_thread *thread, kz_driver *driver, kz_recipe recipe, kz_blob image) {
  (void)recipe;
  kz_loaded *loaded = malloc(sizeof *loaded);
  void *copy = loaded ? malloc(image.size + 1) : NULL;
  if (!copy) return free(loaded), kz_out_of_memory(thread), NULL;
  loaded->image = memcpy(copy, image.data, image.size + 1);
  if (!KZ_TRY("load the kernels", driver->load_code(&loaded->code, copy))) return loaded;
  return free(copy), free(loaded), NULL;
}

static void *kz_driver_build(kz_thread *thread, kz_driver *driver, kz_recipe recipe, kz_blob *image) {
  kz_blob compiled = kz_compile_for_device(thread, driver, recipe);
  void *code = compiled.data ? kz_driver_load(thread, driver, recipe, compiled) : NULL;
  if (image) *image = compiled;
  else free(compiled.data);
  return code;
}

static void kz_driver_unload(kz_driver *driver, void *code) {
  kz_loaded *loaded = code;
  KZ_ON_DEVICE((driver->wait(driver->stream), driver->unload_code(loaded->code)));
  free(loaded->image);
  free(loaded);
}

static void *kz_driver_find_kernel(kz_thread *thread, kz_driver *driver, void *code, const char *name) {
  kz_function function = NULL;
  kz_code module = ((kz_loaded *)code)->code;
  return KZ_TRY("load a kernel", driver->get_function(&function, module, name)) ? NULL : function;
}

// A kernel belongs to its module.
static void kz_driver_drop_kernel(kz_driver *driver, void *kernel) { (void)driver, (void)kernel; }

static int kz_driver_launch(kz_thread *thread, kz_driver *driver, kz_driver_kernel *kernel,
                            kz_grid grid, const kz_argument *arguments, int count) {
  if (grid.shared_bytes > kernel->shared_bytes) {
    if (KZ_TRY("give a kernel its shared memory",
               kz_allow_shared(driver, kernel->handle, (int)grid.shared_bytes)))
      return 1;
    kernel->shared_bytes = grid.shared_bytes;
  }
  void *values[count];
  for (int i = 0; i < count; i++) values[i] = (void *)arguments[i].value;
  // Every kernel loops over its work, so fewer blocks will do.
  int64_t blocks = kz_least(grid.blocks, KZ_MOST_THREADS / grid.block);
  return KZ_TRY("launch a kernel",
                driver->launch(kernel->handle, (unsigned)blocks, 1, 1, (unsigned)grid.block, 1, 1,
                               (unsigned)grid.shared_bytes, driver->stream, values, NULL));
}

static int kz_driver_wait(kz_thread *thread, kz_driver *driver) {
  return KZ_TRY("finish the kernels", driver->wait(driver->stream));
}

static void *kz_driver_alloc(kz_driver *driver, int64_t bytes) {
  kz_address address = 0;
  kz_outcome status =
      KZ_ON_DEVICE(driver->unified ? driver->alloc_unified(&address, (size_t)bytes, KZ_FOR_ANY_STREAM)
                                   : driver->alloc(&address, (size_t)bytes));
  return status ? NULL : (void *)(uintptr_t)address;
}

static void kz_driver_free(kz_driver *driver, void *memory) {
  KZ_ON_DEVICE((driver->wait(driver->stream), driver->free(KZ_ADDRESS(memory, 0))));
}

static int kz_driver_clear(kz_thread *thread, kz_driver *driver, void *memory, int64_t bytes) {
  return KZ_TRY("clear memory", driver->fill(KZ_ADDRESS(memory, 0), 0, (size_t)bytes, driver->stream));
}

// A copy may read the host's memory at any later time, so the host waits for it. A scalar travels
// within commands to fill memory instead.
static int kz_driver_write(kz_thread *thread, kz_driver *driver, void *to, int64_t offset,
                           const void *from, int64_t bytes) {
  const char *action = "copy to the GPU";
  kz_address start = KZ_ADDRESS(to, offset);
  if (bytes > 8)
    return KZ_TRY(action, kz_transfer(driver, start, KZ_ADDRESS(from, 0), (size_t)bytes)) ||
           kz_driver_wait(thread, driver);
  bool in_words = ((uintptr_t)start | (uintptr_t)bytes) % 4 == 0;
  for (int64_t done = 0; done < bytes; done += in_words ? 4 : 1) {
    const unsigned char *part = (const unsigned char *)from + done;
    kz_address at = KZ_ADDRESS(start, done);
    uint32_t word = 0;
    if (in_words) memcpy(&word, part, sizeof word);
    if (KZ_TRY(action, in_words ? driver->fill_words(at, word, 1, driver->stream)
                                : driver->fill(at, *part, 1, driver->stream)))
      return 1;
  }
  return 0;
}

static int kz_driver_read(kz_thread *thread, kz_driver *driver, void *to, void *from, int64_t offset,
                          int64_t bytes) {
  return KZ_TRY("copy from the GPU",
                kz_transfer(driver, KZ_ADDRESS(to, 0), KZ_ADDRESS(from, offset), (size_t)bytes)) ||
         kz_driver_wait(thread, driver);
}

static int kz_driver_copy(kz_thread *thread, kz_driver *driver, void *to, int64_t to_offset,
                          void *from, int64_t from_offset, int64_t bytes) {
  return KZ_TRY("copy memory", kz_transfer(driver, KZ_ADDRESS(to, to_offset),
                                           KZ_ADDRESS(from, from_offset), (size_t)bytes));
}

static void *kz_record_event(kz_driver *driver) {
  kz_event event = NULL;
  if (KZ_ON_DEVICE(driver->new_event(&event, 0))) return NULL;
  KZ_ON_DEVICE(driver->record_event(event, driver->stream));
  return event;
}

static void kz_driver_start_timing(kz_driver *driver, kz_events *events) {
  events->start = kz_record_event(driver);
}

static void kz_driver_stop_timing(kz_driver *driver, kz_events *events) {
  events->end = kz_record_event(driver);
}

static int64_t kz_driver_elapsed(kz_driver *driver, kz_events events) {
  float milliseconds = 0;
  if (events.start && events.end && !KZ_ON_DEVICE(driver->await_event(events.end)))
    KZ_ON_DEVICE(driver->time_events(&milliseconds, events.start, events.end));
  if (events.start) KZ_ON_DEVICE(driver->free_event(events.start));
  if (events.end) KZ_ON_DEVICE(driver->free_event(events.end));
  return (int64_t)(1e6 * milliseconds);
}
