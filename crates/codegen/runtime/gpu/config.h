// How a device is chosen and its kernels are built. All zeros are the defaults.
#ifndef KZ_GPU_CONFIG_H
#define KZ_GPU_CONFIG_H

#include "../runtime.h"

typedef enum { KZ_NEVER_UNIFIED, KZ_ALWAYS_UNIFIED, KZ_UNIFIED_IF_POSSIBLE } kz_unified_memory;

// It owns its strings.
typedef struct {
  char *device, *platform; // a part of a name, or `#` and a number
  void *queue;             // the user's own OpenCL queue, which decides both
  kz_unified_memory unified_memory;
  bool profiling;

  char *cache_file;
  bool default_cache; // whether to use the user's cache folder, where there is no `cache_file`
  char **build_options;
  int build_option_count;
  char *source;          // replaces the program's kernels
  char *load_image_path; // compiled kernels that replace them
  char *dump_image_path, *dump_source_path;
  bool list_devices;
} kz_gpu_config;

// Both copy the text, and fail only for want of memory. NULL clears a field.
KZ_API int kz_gpu_set_text(char **field, const char *text);
KZ_API int kz_gpu_add_build_option(kz_gpu_config *config, const char *option);
KZ_API void kz_gpu_free_config(kz_gpu_config *config);

#endif
