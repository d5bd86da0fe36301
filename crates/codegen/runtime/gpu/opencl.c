// The whole GPU runtime for OpenCL.
#define KZ_OPENCL
#define KZ_VENDOR "OpenCL"
#define KZ_DIALECT "opencl"
#define KZ_IMAGE "opencl-binary"

#include "opencl_devices.c"
#include "device.c"

#define KZ_EVENTS 0, NULL, driver->next_event

static void kz_add_build_log(kz_thread *thread, kz_driver *driver, kz_cl_program program) {
  size_t size = 0;
  driver->ask_build(program, driver->device, KZ_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (log && !driver->ask_build(program, driver->device, KZ_CL_PROGRAM_BUILD_LOG, size, log, NULL))
    kz_fail_more(thread, "%s", log);
  free(log);
}

// Gives the program, or frees it and gives NULL.
static void *kz_build_program(kz_thread *thread, kz_driver *driver, kz_cl_program program,
                              kz_recipe recipe) {
  size_t size = 128;
  for (int i = 0; i < recipe.option_count; i++) size += 1 + strlen(recipe.options[i]);
  char options[size];
  strcpy(options, "-w -cl-std=CL1.2");
  if (driver->rounds_correctly) strcat(options, " -cl-fp32-correctly-rounded-divide-sqrt");
  for (int i = 0; i < recipe.option_count; i++) strcat(strcat(options, " "), recipe.options[i]);
  if (!KZ_TRY("compile the kernels", driver->build(program, 1, &driver->device, options, NULL, NULL)))
    return program;
  kz_add_build_log(thread, driver, program);
  driver->free_program(program);
  return NULL;
}

// A user's context may hold further devices, for which nothing has been built.
static int kz_fetch_binary(kz_thread *thread, kz_driver *driver, kz_cl_program program,
                           kz_blob *image) {
  size_t sizes[KZ_MOST_DEVICES] = {0};
  char *binaries[KZ_MOST_DEVICES] = {NULL};
  if (KZ_TRY("save the kernels",
             driver->ask_program(program, KZ_CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL)))
    return 1;
  int ours = 0;
  while (ours + 1 < KZ_MOST_DEVICES && sizes[ours] == 0) ours++;
  image->size = sizes[ours];
  if (!(image->data = binaries[ours] = calloc(image->size + 1, 1))) return kz_out_of_memory(thread);
  return KZ_TRY("save the kernels",
                driver->ask_program(program, KZ_CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
}

static void *kz_driver_build(kz_thread *thread, kz_driver *driver, kz_recipe recipe, kz_blob *image) {
  int32_t status;
  kz_cl_program program = driver->program_of_source(driver->context, 1, &recipe.source, NULL, &status);
  if (KZ_TRY("compile the kernels", status) || !kz_build_program(thread, driver, program, recipe))
    return NULL;
  if (!image || !kz_fetch_binary(thread, driver, program, image)) return program;
  return driver->free_program(program), NULL;
}

static void *kz_driver_load(kz_thread *thread, kz_driver *driver, kz_recipe recipe, kz_blob image) {
  int32_t status;
  const unsigned char *binary = (unsigned char *)image.data;
  kz_cl_program program = driver->program_of_binary(driver->context, 1, &driver->device, &image.size,
                                                    &binary, NULL, &status);
  return KZ_TRY("load the kernels", status) ? NULL : kz_build_program(thread, driver, program, recipe);
}

static void kz_driver_unload(kz_driver *driver, void *code) { driver->free_program(code); }

static void *kz_driver_find_kernel(kz_thread *thread, kz_driver *driver, void *code, const char *name) {
  int32_t status;
  void *kernel = driver->new_kernel(code, name, &status);
  return KZ_TRY("load a kernel", status) ? NULL : kernel;
}

static void kz_driver_drop_kernel(kz_driver *driver, void *kernel) { driver->free_kernel(kernel); }

// Shared memory is a last argument, which may not be empty.
static int kz_driver_launch(kz_thread *thread, kz_driver *driver, kz_driver_kernel *kernel,
                            kz_grid grid, const kz_argument *arguments, int count) {
  for (int i = 0; i <= count; i++) {
    kz_argument shared = {NULL, (size_t)kz_most(grid.shared_bytes, 8)};
    kz_argument next = i < count ? arguments[i] : shared;
    if (KZ_TRY("pass an argument",
               driver->set_argument(kernel->handle, (uint32_t)i, next.size, next.value)))
      return 1;
  }
  // Some drivers count threads in 32 bits. Every kernel loops over its work, so fewer will do.
  size_t block = (size_t)grid.block;
  size_t threads = block * (size_t)kz_least(grid.blocks, INT32_MAX / grid.block);
  return KZ_TRY("launch a kernel",
                driver->launch(driver->queue, kernel->handle, 1, NULL, &threads, &block, KZ_EVENTS));
}

static int kz_driver_wait(kz_thread *thread, kz_driver *driver) {
  return KZ_TRY("finish the kernels", driver->wait(driver->queue));
}

// Some drivers find the room for a buffer only when it is first used.
static void *kz_driver_alloc(kz_driver *driver, int64_t bytes) {
  const uint32_t zero = 0;
  void *memory = driver->alloc(driver->context, KZ_CL_MEM_READ_WRITE, (size_t)bytes, NULL, NULL);
  if (!memory || !driver->fill(driver->queue, memory, &zero, sizeof zero, 0, sizeof zero, 0, NULL, NULL))
    return memory;
  return driver->free(memory), NULL;
}

// Its room comes back only once the commands that use it have run.
static void kz_driver_free(kz_driver *driver, void *memory) {
  driver->wait(driver->queue);
  driver->free(memory);
}

static int kz_driver_clear(kz_thread *thread, kz_driver *driver, void *memory, int64_t bytes) {
  const uint32_t zero = 0;
  size_t pattern = bytes % sizeof zero ? 1 : sizeof zero;
  return KZ_TRY("clear memory",
                driver->fill(driver->queue, memory, &zero, pattern, 0, (size_t)bytes, KZ_EVENTS));
}

static int kz_driver_write(kz_thread *thread, kz_driver *driver, void *to, int64_t offset,
                           const void *from, int64_t bytes) {
  return KZ_TRY("copy to the device",
                driver->write(driver->queue, to, true, (size_t)offset, (size_t)bytes, from, KZ_EVENTS));
}

static int kz_driver_read(kz_thread *thread, kz_driver *driver, void *to, void *from, int64_t offset,
                          int64_t bytes) {
  return KZ_TRY("copy from the device",
                driver->read(driver->queue, from, true, (size_t)offset, (size_t)bytes, to, KZ_EVENTS));
}

static int kz_driver_copy(kz_thread *thread, kz_driver *driver, void *to, int64_t to_offset,
                          void *from, int64_t from_offset, int64_t bytes) {
  return KZ_TRY("copy memory", driver->copy(driver->queue, from, to, (size_t)from_offset,
                                            (size_t)to_offset, (size_t)bytes, KZ_EVENTS));
}

// A command's own event knows both of its times.
static void kz_driver_start_timing(kz_driver *driver, kz_events *events) {
  driver->next_event = (kz_cl_event *)&events->end;
}

static void kz_driver_stop_timing(kz_driver *driver, kz_events *events) {
  (void)events;
  driver->next_event = NULL;
}

static int64_t kz_driver_elapsed(kz_driver *driver, kz_events events) {
  kz_cl_event event = events.end;
  uint64_t start = 0, end = 0;
  if (!event) return 0;
  bool known = !driver->await_events(1, &event) &&
               !driver->ask_time(event, KZ_CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) &&
               !driver->ask_time(event, KZ_CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  driver->free_event(event);
  return known ? (int64_t)(end - start) : 0;
}
