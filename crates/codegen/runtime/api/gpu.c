// The functions that the C API has only on a GPU. They follow the driver layer.
#include "../gpu/device.h"
#include "context.c"

#define KZ_SETS_TEXT(function, field)                                                           \
  void futhark_context_config_##function(struct futhark_context_config *cfg, const char *text) { \
    kz_gpu_set_text(&cfg->gpu.field, text);                                                     \
  }

#define KZ_SETS_DEFAULT(name, parameter)                                                    \
  void futhark_context_config_set_default_##name(struct futhark_context_config *cfg, int n) { \
    futhark_context_config_set_tuning_param(cfg, "default_" #parameter, (size_t)kz_most(n, 0)); \
  }

KZ_SETS_TEXT(set_device, device)
KZ_SETS_TEXT(set_program, source)
KZ_SETS_DEFAULT(thread_block_size, thread_block_size)
KZ_SETS_DEFAULT(group_size, thread_block_size)
KZ_SETS_DEFAULT(grid_size, num_thread_blocks)
KZ_SETS_DEFAULT(num_groups, num_thread_blocks)
KZ_SETS_DEFAULT(tile_size, tile_size)
KZ_SETS_DEFAULT(reg_tile_size, reg_tile_size)
KZ_SETS_DEFAULT(threshold, threshold)

void futhark_context_config_set_unified_memory(struct futhark_context_config *cfg, int flag) {
  cfg->gpu.unified_memory = (kz_unified_memory)flag;
}

const char *futhark_context_config_get_program(struct futhark_context_config *cfg) {
  const kz_module *module = kz_compiled_program()->module;
  return cfg->gpu.source ? cfg->gpu.source : module->source;
}

#ifdef KZ_CUDA
KZ_SETS_TEXT(dump_ptx_to, dump_image_path)
KZ_SETS_TEXT(load_ptx_from, load_image_path)

void futhark_context_config_add_nvrtc_option(struct futhark_context_config *cfg, const char *opt) {
  kz_gpu_add_build_option(&cfg->gpu, opt);
}
#else
void futhark_context_config_add_build_option(struct futhark_context_config *cfg, const char *opt) {
  kz_gpu_add_build_option(&cfg->gpu, opt);
}
#endif

#ifdef KZ_OPENCL
KZ_SETS_TEXT(set_platform, platform)
KZ_SETS_TEXT(dump_binary_to, dump_image_path)
KZ_SETS_TEXT(load_binary_from, load_image_path)

static int kz_list_devices_for_client(void) {
  kz_thread_state state = {0};
  return kz_list_devices(&state.thread) && (kz_print_failure(&state.thread, stderr), 1);
}

void futhark_context_config_list_devices(struct futhark_context_config *cfg) {
  kz_list_devices_for_client();
}

// The answer is a device's number or a part of its name. An empty one leaves the choice as it is.
void futhark_context_config_select_device_interactively(struct futhark_context_config *cfg) {
  char answer[KZ_NAME_BYTES] = "#";
  if (kz_list_devices_for_client()) return;
  fputs("Choose a device: ", stdout);
  fflush(stdout);
  if (!fgets(answer + 1, sizeof answer - 1, stdin)) return;
  answer[strcspn(answer, "\r\n")] = 0;
  if (!answer[1]) return;
  bool is_number = answer[1 + strspn(answer + 1, "0123456789")] == 0;
  kz_gpu_set_text(&cfg->gpu.device, is_number ? answer : answer + 1);
  kz_gpu_set_text(&cfg->gpu.platform, NULL);
}

void futhark_context_config_set_command_queue(struct futhark_context_config *cfg, kz_cl_queue queue) {
  cfg->gpu.queue = queue;
}

kz_cl_queue futhark_context_get_command_queue(struct futhark_context *ctx) {
  const kz_device *device = ctx->runtime->device;
  return device ? device->driver->queue : NULL;
}

kz_cl_program futhark_context_get_program(struct futhark_context_config *cfg) {
  const kz_instance *instance = cfg->context ? cfg->context->instance : NULL;
  return instance ? ((kz_kernels *)instance->kernels)->code : NULL;
}
#endif
