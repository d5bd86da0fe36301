// Builds a program's kernels for the device, or finds them built, and launches them.
#include "device.h"
#include "kernel_cache.c"

typedef struct kz_kernel kz_kernel;
struct kz_kernel {
  kz_kernel *sibling; // of the same operation
  const char *name;
  kz_driver_kernel loaded;
  char label[]; // its row in a profile
};

struct kz_kernels {
  kz_kernels *next; // on the same device
  const kz_module *module;
  void *code;         // NULL if there are no kernels
  kz_kernel *found[]; // for each operation, those that it has launched
};

static void *kz_load_image_file(kz_thread *thread, kz_recipe recipe, const char *path) {
  kz_blob image = kz_read_blob(path);
  if (!image.data) return kz_cannot_read(thread, path), NULL;
  void *code = kz_driver_load(thread, kz_driver_of(thread), recipe, image);
  if (!code) kz_fail_more(thread, "They were read from %s.\n", path);
  free(image.data);
  return code;
}

static void *kz_build_and_dump(kz_thread *thread, kz_recipe recipe, const char *path) {
  kz_blob image = {NULL, 0};
  recipe.portable = true;
  void *code = kz_driver_build(thread, kz_driver_of(thread), recipe, &image);
  if (code && kz_write_blob(thread, path, image))
    kz_driver_unload(kz_driver_of(thread), code), code = NULL;
  free(image.data);
  return code;
}

static void *kz_build_through(kz_thread *thread, kz_recipe recipe, const char *path, kz_blob key) {
  const kz_device *device = kz_device_of(thread);
  kz_blob image = kz_fetch_cached(path, key);
  void *code = image.data ? kz_driver_load(thread, device->driver, recipe, image) : NULL;
  free(image.data);
  if (thread->runtime->logging)
    fprintf(thread->runtime->log, "%s %s.\n",
            code ? "Found the kernels in" : "Compiling the kernels into", path);
  if (code) return code;
  image.data = NULL;
  code = kz_driver_build(thread, device->driver, recipe, &image);
  if (code && kz_keep_cached(path, key, image) && device->config->cache_file)
    fprintf(thread->runtime->log, "Warning: cannot write the cache file %s: %s.\n", path,
            strerror(errno));
  free(image.data);
  return code;
}

static void *kz_build_cached(kz_thread *thread, kz_recipe recipe) {
  const kz_device *device = kz_device_of(thread);
  const char *path = device->config->cache_file;
  bool by_default = !path && device->config->default_cache && !device->limits.compiles_lazily;
  kz_blob key = path || by_default ? kz_cache_key(&device->limits, recipe) : (kz_blob){NULL, 0};
  char *default_path = key.data && by_default ? kz_default_cache_file(key) : NULL;
  if (by_default) path = default_path;
  void *code = key.data && path ? kz_build_through(thread, recipe, path, key)
                                : kz_driver_build(thread, device->driver, recipe, NULL);
  free(default_path);
  free(key.data);
  return code;
}

static void *kz_build_code(kz_thread *thread, const kz_module *module) {
  const kz_device *device = kz_device_of(thread);
  const kz_gpu_config *config = device->config;
  if (module->uses_f64 && device->limits.lacks_f64)
    return kz_fail(thread, "This program needs f64, which %s lacks.\n", device->limits.name), NULL;
  const struct {
    const char *name;
    int64_t value;
  } constants[] = {{"KZ_DEVICE_BLOCK", device->limits.block},
                   {"KZ_TILE_STEPS", device->tile_steps},
                   {"KZ_TILE_ROWS", device->tile_rows}};
  enum { count = sizeof constants / sizeof *constants };
  char definitions[count][64];
  const char *options[count + config->build_option_count];
  kz_recipe recipe = {config->source ? config->source : module->source, options, count, false};
  for (int i = 0; i < count; i++) {
    sprintf(definitions[i], "-D%s=%" PRId64, constants[i].name, constants[i].value);
    options[i] = definitions[i];
  }
  for (int i = 0; i < config->build_option_count; i++)
    options[recipe.option_count++] = config->build_options[i];
  if (config->load_image_path) return kz_load_image_file(thread, recipe, config->load_image_path);
  if (config->dump_image_path) return kz_build_and_dump(thread, recipe, config->dump_image_path);
  return kz_build_cached(thread, recipe);
}

kz_kernels *kz_gpu_build(kz_thread *thread, const kz_module *module) {
  kz_device *device = kz_device_of(thread);
  size_t count = (size_t)module->operation_count;
  kz_kernels *kernels = calloc(1, sizeof *kernels + count * sizeof *kernels->found);
  if (!kernels) return kz_out_of_memory(thread), NULL;
  bool needed = count > 0 || device->config->dump_image_path;
  if (needed && !(kernels->code = kz_build_code(thread, module))) return free(kernels), NULL;
  kernels->module = module;
  kernels->next = device->built;
  device->built = kernels;
  kz_gpu_begin(thread, kernels);
  return kernels;
}

void kz_gpu_unload(kz_thread *thread, kz_kernels *kernels) {
  kz_device *device = kz_device_of(thread);
  kz_collect_timings(device);
  for (int number = 0; number < kernels->module->operation_count; number++)
    for (kz_kernel *kernel; (kernel = kernels->found[number]); free(kernel)) {
      kernels->found[number] = kernel->sibling;
      kz_driver_drop_kernel(device->driver, kernel->loaded.handle);
    }
  if (kernels->code) kz_driver_unload(device->driver, kernels->code);
  kz_kernels **link = &device->built;
  while (*link != kernels) link = &(*link)->next;
  *link = kernels->next;
  free(kernels);
}

static kz_kernel *kz_find_kernel(kz_thread *thread, const kz_operation *operation, const char *name) {
  kz_device *device = kz_device_of(thread);
  kz_kernel **first = &device->kernels->found[operation->number], *kernel;
  for (kernel = *first; kernel; kernel = kernel->sibling)
    if (strcmp(kernel->name, name) == 0) return kernel;
  char symbol[64];
  snprintf(symbol, sizeof symbol, "k%d_%s", operation->number, name);
  kernel = calloc(1, sizeof *kernel + strlen(operation->site) + 1 + sizeof symbol);
  if (!kernel) return kz_out_of_memory(thread), NULL;
  kernel->loaded.handle = kz_driver_find_kernel(thread, device->driver, device->kernels->code, symbol);
  if (!kernel->loaded.handle) return free(kernel), NULL;
  sprintf(kernel->label, "%s %s", operation->site, symbol);
  kernel->name = name;
  kernel->sibling = *first;
  return *first = kernel;
}

static int kz_run_kernel(kz_thread *thread, const kz_operation *operation, const char *name,
                         kz_grid grid) {
  kz_device *device = kz_device_of(thread);
  kz_kernel *kernel = kz_find_kernel(thread, operation, name);
  if (!kernel) return 1;
  device->usage.launches++;
  bool debugging = thread->runtime->debugging;
  if (debugging)
    fprintf(thread->runtime->log, "Launching %s: %" PRId64 " blocks of %" PRId64 " threads.\n",
            kernel->label, grid.blocks, grid.block);
  int failed = KZ_TIMED(thread, kernel->label,
                        kz_driver_launch(thread, device->driver, &kernel->loaded, grid,
                                         operation->arguments, operation->argument_count));
  if (!failed && debugging) failed = kz_driver_wait(thread, device->driver);
  return failed && kz_fail_more(thread, "The kernel is that of %s.\n", kernel->label);
}
