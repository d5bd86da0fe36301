// The C API's configurations and contexts.
#include "../gpu/config.c"
#include "../internal.h"
#include "report.c"

struct futhark_context_config {
  int users; // the client and its context, since some clients free it first
  bool debugging, logging;
  int threads;
  kz_settings settings;
  kz_gpu_config gpu;
  struct futhark_context *context; // that was made from it, while that lives
};

struct futhark_context {
  struct futhark_context_config *config;
  kz_runtime *runtime;
  kz_instance *instance; // NULL if the program could not be started
  char *error;
  bool profiles;
};

// Ends the turn that `kz_enter` began, and keeps the message of a failure.
static int kz_api_leave(struct futhark_context *ctx, int failed) {
  kz_thread *thread = &ctx->runtime->caller.thread;
  if (failed) free(ctx->error), ctx->error = strdup(kz_state(thread)->message);
  return kz_leave(thread, failed, NULL);
}

struct futhark_context_config *futhark_context_config_new(void) {
  struct futhark_context_config *cfg = calloc(1, sizeof *cfg);
  if (cfg) cfg->users = 1;
  return cfg;
}

void futhark_context_config_free(struct futhark_context_config *cfg) {
  if (!cfg || __atomic_sub_fetch(&cfg->users, 1, __ATOMIC_ACQ_REL) > 0) return;
  kz_gpu_free_config(&cfg->gpu);
  free(cfg->settings.all);
  free(cfg);
}

void futhark_context_config_set_debugging(struct futhark_context_config *cfg, int flag) {
  cfg->debugging = cfg->logging = cfg->gpu.profiling = flag;
}

void futhark_context_config_set_profiling(struct futhark_context_config *cfg, int flag) {
  cfg->gpu.profiling = flag;
}

void futhark_context_config_set_logging(struct futhark_context_config *cfg, int flag) {
  cfg->logging = flag;
}

void futhark_context_config_set_cache_file(struct futhark_context_config *cfg, const char *path) {
  kz_gpu_set_text(&cfg->gpu.cache_file, path);
}

void futhark_context_config_set_num_threads(struct futhark_context_config *cfg, int n) {
  cfg->threads = n;
}

int futhark_context_config_set_tuning_param(struct futhark_context_config *cfg,
                                            const char *param_name, size_t new_value) {
  const kz_parameter *parameter = kz_find_parameter(kz_compiled_program(), param_name);
  int64_t value = new_value > INT64_MAX ? INT64_MAX : (int64_t)new_value;
  if (!parameter || !kz_set(&cfg->settings, parameter, value)) return KZ_MISUSE;
  struct futhark_context *ctx = cfg->context;
  if (!ctx || !ctx->instance) return KZ_OK;
  return kz_api_leave(ctx, kz_retune(kz_enter(ctx->runtime), ctx->instance, parameter, value));
}

int futhark_get_tuning_param_count(void) { return kz_parameter_count(kz_compiled_program()); }

const char *futhark_get_tuning_param_name(int i) {
  const kz_parameter *parameter = kz_parameter_at(kz_compiled_program(), i);
  return parameter ? parameter->name : NULL;
}

const char *futhark_get_tuning_param_class(int i) {
  const kz_parameter *parameter = kz_parameter_at(kz_compiled_program(), i);
  return parameter ? parameter->class_name : NULL;
}

struct futhark_context *futhark_context_new(struct futhark_context_config *cfg) {
  struct futhark_context *ctx = calloc(1, sizeof *ctx);
  kz_runtime *runtime = ctx ? kz_open() : NULL;
  if (!runtime) return free(ctx), NULL;
  ctx->config = cfg, ctx->runtime = runtime;
  cfg->context = ctx;
  __atomic_add_fetch(&cfg->users, 1, __ATOMIC_RELAXED);
  runtime->threads = cfg->threads;
  runtime->gpu = &cfg->gpu;
  runtime->logging = cfg->logging, runtime->debugging = cfg->debugging;
  runtime->profiling = ctx->profiles = cfg->gpu.profiling;
  kz_start(runtime, kz_compiled_program(), cfg->settings.all, cfg->settings.count, &ctx->instance,
           &ctx->error);
  return ctx;
}

void futhark_context_free(struct futhark_context *ctx) {
  if (!ctx) return;
  if (ctx->instance) kz_stop(ctx->instance);
  kz_close(ctx->runtime);
  if (ctx->config->context == ctx) ctx->config->context = NULL;
  futhark_context_config_free(ctx->config);
  free(ctx->error);
  free(ctx);
}

int futhark_context_sync(struct futhark_context *ctx) {
  kz_thread *thread = kz_enter(ctx->runtime);
  return kz_api_leave(ctx, kz_space_finish(thread));
}

char *futhark_context_get_error(struct futhark_context *ctx) {
  kz_enter(ctx->runtime);
  char *error = ctx->error;
  ctx->error = NULL;
  return kz_api_leave(ctx, 0), error;
}

void futhark_context_set_logging_file(struct futhark_context *ctx, FILE *f) {
  kz_enter(ctx->runtime)->runtime->log = f;
  kz_api_leave(ctx, 0);
}

void futhark_context_pause_profiling(struct futhark_context *ctx) {
  kz_enter(ctx->runtime)->runtime->profiling = false;
  kz_api_leave(ctx, 0);
}

void futhark_context_unpause_profiling(struct futhark_context *ctx) {
  kz_enter(ctx->runtime)->runtime->profiling = ctx->profiles;
  kz_api_leave(ctx, 0);
}

char *futhark_context_report(struct futhark_context *ctx) {
  char *text = NULL;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out) return NULL;
  int failed = kz_api_leave(ctx, kz_report_to(kz_enter(ctx->runtime), out));
  return fclose(out) || failed ? (free(text), NULL) : text;
}

int futhark_context_clear_caches(struct futhark_context *ctx) {
  kz_trim(ctx->runtime);
  return KZ_OK;
}
