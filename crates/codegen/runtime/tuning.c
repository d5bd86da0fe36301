// Tuning parameters: those that a program has, and the values that they are given.
#include "internal.h"

// Every back end accepts these, so that one tuning file serves them all.
static const kz_parameter kz_general_parameters[] = {
    {"default_threshold", "general"},         {"default_thread_block_size", "general"},
    {"default_num_thread_blocks", "general"}, {"default_grid_size", "general"},
    {"default_group_size", "general"},        {"default_num_groups", "general"},
    {"default_tile_size", "general"},         {"default_reg_tile_size", "general"},
    {"nest_version", "general"},              {"scan_passes", "general"}};

// The program's own come first.
static const kz_parameter *kz_parameter_at(const kz_program *program, int position) {
  int own = program->parameter_count;
  if (position < 0 || position >= own + KZ_COUNT_OF(kz_general_parameters)) return NULL;
  return position < own ? &program->parameters[position] : &kz_general_parameters[position - own];
}

// Those that are worth listing.
static inline int kz_parameter_count(const kz_program *program) {
  return program->parameter_count + (program->module ? KZ_COUNT_OF(kz_general_parameters) : 0);
}

static const kz_parameter *kz_find_parameter(const kz_program *program, const char *name) {
  const kz_parameter *parameter;
  for (int i = 0; (parameter = kz_parameter_at(program, i)); i++)
    if (strcmp(parameter->name, name) == 0) break;
  return parameter;
}

// False for want of memory.
static bool kz_set(kz_settings *settings, const kz_parameter *parameter, int64_t value) {
  int at = 0;
  while (at < settings->count && settings->all[at].name != parameter->name) at++;
  if (at == settings->count) {
    kz_setting *all = realloc(settings->all, (size_t)(at + 1) * sizeof *all);
    if (!all) return false;
    *settings = (kz_settings){all, at + 1};
  }
  settings->all[at] = (kz_setting){parameter->name, value};
  return true;
}

int64_t kz_tuning(kz_thread *thread, const char *name, int64_t otherwise) {
  const kz_instance *instance = thread->runtime->instance;
  for (int i = 0; instance && i < instance->settings.count; i++)
    if (strcmp(instance->settings.all[i].name, name) == 0) return instance->settings.all[i].value;
  return otherwise;
}
