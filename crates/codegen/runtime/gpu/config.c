// The strings that a GPU configuration owns.
#include "../internal.h"

int kz_gpu_set_text(char **field, const char *text) {
  char *copy = text ? strdup(text) : NULL;
  if (text && !copy) return 1;
  free(*field);
  *field = copy;
  return 0;
}

int kz_gpu_add_build_option(kz_gpu_config *config, const char *option) {
  size_t count = (size_t)config->build_option_count + 1;
  char **options = realloc(config->build_options, count * sizeof *options);
  if (!options) return 1;
  config->build_options = options;
  if (!(options[count - 1] = strdup(option))) return 1;
  config->build_option_count++;
  return 0;
}

void kz_gpu_free_config(kz_gpu_config *config) {
  for (int i = 0; i < config->build_option_count; i++) free(config->build_options[i]);
  void *owned[] = {config->build_options,   config->device,          config->platform,
                   config->cache_file,      config->source,          config->load_image_path,
                   config->dump_image_path, config->dump_source_path};
  for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
  memset(config, 0, sizeof *config);
}
