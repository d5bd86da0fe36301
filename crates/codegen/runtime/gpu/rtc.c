// Finds and drives a run-time compiler: NVRTC or hipRTC. This needs no GPU.
#include "driver.h"

#define KZ_PATH_BYTES 4096

typedef struct {
  KZ_COMPILER_FUNCTIONS(KZ_DECLARE_FUNCTION)
} kz_compiler;

// Opens the first of these names that one of the variables, the loader's own search or `usual_root`
// leads to. Both lists end in NULL. `folder` gets the place, with a slash unless it is empty.
static void *kz_search_library(const char *const *names, const char *const *variables,
                               const char *usual_root, char folder[KZ_PATH_BYTES]) {
  int count = 0;
  while (variables[count]) count++;
  for (; *names; names++)
    for (int i = 0; i < 2 * (count + 2); i++) {
      const char *root = i / 2 < count ? getenv(variables[i / 2]) : i / 2 == count ? "" : usual_root;
      char path[2 * KZ_PATH_BYTES];
      if (!root) continue;
      snprintf(folder, KZ_PATH_BYTES, "%s%s", root, !*root ? "" : i % 2 ? "/lib/" : "/lib64/");
      snprintf(path, sizeof path, "%s%s", folder, *names);
      void *library = dlopen(path, RTLD_NOW);
      if (library) return library;
    }
  return NULL;
}

static int kz_load_compiler(kz_thread *thread, void *library, kz_compiler *api) {
  KZ_COMPILER_FUNCTIONS(KZ_LOAD_FUNCTION)
  return 0;
}

static void kz_add_compiler_log(kz_thread *thread, const kz_compiler *api, kz_compilation program) {
  size_t size = 0;
  char *log = api->log_size(program, &size) ? NULL : calloc(size + 1, 1);
  if (log && !api->get_log(program, log)) kz_fail_more(thread, "%s", log);
  free(log);
}

// Where a compilation's result is asked for.
typedef struct {
  kz_outcome (*size)(kz_compilation, size_t *);
  kz_outcome (*get)(kz_compilation, char *);
} kz_compiler_output;

// `own_options` end in NULL. `data` is NULL on failure.
static kz_blob kz_compile_kernels(kz_thread *thread, const kz_compiler *api, kz_recipe recipe,
                                   const char *const *own_options, kz_compiler_output output) {
  int count = 0;
  while (own_options[count]) count++;
  const char *options[count + recipe.option_count];
  memcpy(options, own_options, (size_t)count * sizeof *options);
  for (int i = 0; i < recipe.option_count; i++) options[count++] = recipe.options[i];

  kz_compilation program = NULL;
  kz_blob image = {NULL, 0};
  kz_outcome status = api->create(&program, recipe.source, "kernels.cu", 0, NULL, NULL);
  if (!status) status = api->compile(program, count, options);
  if (!status) status = output.size(program, &image.size);
  if (!status && !(image.data = calloc(image.size + 1, 1))) kz_out_of_memory(thread);
  if (image.data) status = output.get(program, image.data);
  if (status) {
    kz_fail(thread, KZ_COMPILER " cannot compile the kernels: %s.\n", api->describe(status));
    if (program) kz_add_compiler_log(thread, api, program);
    free(image.data);
    image.data = NULL;
  }
  if (program) api->destroy(&program);
  return image;
}
