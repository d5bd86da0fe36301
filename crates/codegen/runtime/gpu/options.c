// The options that only a GPU back end's executables and servers have. They follow the driver layer.
#include "device.h"

typedef enum { KZ_TEXT, KZ_NUMBER, KZ_LIST, KZ_SOURCE, KZ_BUILD_OPTION, KZ_UNIFIED } kz_option_kind;

typedef struct {
  const char *name, *operand;
  const char *help; // NULL for another name of the option before it
  kz_option_kind kind;
  size_t field;          // of the configuration, for a text
  const char *parameter; // that a number sets
  char letter;
} kz_gpu_option;

#define KZ_SETS_FIELD(name) KZ_TEXT, offsetof(kz_gpu_config, name), NULL
#define KZ_SETS_PARAMETER(name) KZ_NUMBER, 0, #name, 0
#define KZ_DOES(kind) kind, 0, NULL, 0

static const kz_gpu_option kz_gpu_options[] = {
    {"device", "NAME", "use the first device whose name has NAME; #K is the K-th",
     KZ_SETS_FIELD(device), 'd'},
#ifdef KZ_OPENCL
    {"platform", "NAME", "choose the platform likewise", KZ_SETS_FIELD(platform), 'p'},
#endif
    {"list-devices", NULL, "list the devices, and stop", KZ_DOES(KZ_LIST)},
    {"default-thread-block-size", "N", "put at most N threads in a block",
     KZ_SETS_PARAMETER(default_thread_block_size)},
    {"default-group-size", "N", NULL, KZ_SETS_PARAMETER(default_thread_block_size)},
    {"default-num-thread-blocks", "N", "launch at most N blocks",
     KZ_SETS_PARAMETER(default_num_thread_blocks)},
    {"default-grid-size", "N", NULL, KZ_SETS_PARAMETER(default_num_thread_blocks)},
    {"default-num-groups", "N", NULL, KZ_SETS_PARAMETER(default_num_thread_blocks)},
    {"default-threshold", "N", "set every threshold that has no value of its own",
     KZ_SETS_PARAMETER(default_threshold)},
    {"default-tile-size", "N", "take at most N steps of a tiled product at once",
     KZ_SETS_PARAMETER(default_tile_size)},
    {"default-reg-tile-size", "N", "give a thread at most N rows of a tile",
     KZ_SETS_PARAMETER(default_reg_tile_size)},
    {"dump-" KZ_DIALECT, "FILE", "write the kernels' text, and stop",
     KZ_SETS_FIELD(dump_source_path), 0},
    {"load-" KZ_DIALECT, "FILE", "read the kernels' text from FILE", KZ_DOES(KZ_SOURCE)},
    {"dump-" KZ_IMAGE, "FILE", "write the compiled kernels, and stop",
     KZ_SETS_FIELD(dump_image_path), 0},
    {"load-" KZ_IMAGE, "FILE", "read the compiled kernels from FILE",
     KZ_SETS_FIELD(load_image_path), 0},
    {"build-option", "OPTION", "pass OPTION to the kernels' compiler", KZ_DOES(KZ_BUILD_OPTION)},
#ifdef KZ_CUDA
    {"nvrtc-option", "OPTION", NULL, KZ_DOES(KZ_BUILD_OPTION)},
#endif
    {"unified-memory", "N", "put arrays in unified memory: 0 never, 1 always, 2 if possible",
     KZ_DOES(KZ_UNIFIED)}};

#define KZ_GPU_OPTION_COUNT KZ_COUNT_OF(kz_gpu_options)

static void kz_print_gpu_help(void) {
  for (const kz_gpu_option *option = kz_gpu_options; option < kz_gpu_options + KZ_GPU_OPTION_COUNT;
       option++) {
    if (!option->help) continue;
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->operand ? option->operand : "");
    if (width >= 30) putchar('\n'), width = 0;
    printf("%*s%s\n", 31 - width, "", option->help);
  }
}

static int kz_load_source(kz_thread *thread, kz_gpu_config *config, const char *path) {
  kz_blob text = kz_read_blob(path);
  if (!text.data) return kz_cannot_read(thread, path);
  free(config->source);
  config->source = text.data;
  return 0;
}

// For any option but a number.
static int kz_configure_gpu(kz_thread *thread, kz_gpu_config *config, const kz_gpu_option *option,
                            const char *operand) {
  switch (option->kind) {
    case KZ_LIST: config->list_devices = true; return 0;
    case KZ_SOURCE: return kz_load_source(thread, config, operand);
    case KZ_BUILD_OPTION: return kz_gpu_add_build_option(config, operand) && kz_out_of_memory(thread);
    case KZ_UNIFIED:
      if (strlen(operand) != 1 || !strchr("012", *operand))
        return kz_fail(thread, "--%s needs 0, 1 or 2, not `%s`.\n", option->name, operand);
      config->unified_memory = (kz_unified_memory)(*operand - '0');
      return 0;
    default:
      return kz_gpu_set_text((char **)((char *)config + option->field), operand) &&
             kz_out_of_memory(thread);
  }
}

// Whether the options ask for something that needs no open device, instead of a run.
static bool kz_has_errand(const kz_gpu_config *config) {
  return config->list_devices || config->dump_source_path;
}

static int kz_gpu_errand(kz_thread *thread, const kz_gpu_config *config, const kz_module *module) {
  if (config->list_devices) return kz_list_devices(thread);
  char *source = config->source ? config->source : (char *)module->source;
  return kz_write_blob(thread, config->dump_source_path, (kz_blob){source, strlen(source)});
}
