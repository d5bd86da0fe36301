// What executables and servers do first: they read their options, and start the program.
#include "internal.h"

#include "gpu/config.c"
#include "options.c"
#include "value_read.c"

typedef struct {
  const kz_host *host;
  int argc, status;
  char **argv;
} kz_process;

static int kz_start_and_work(kz_thread *thread, const kz_process *process, kz_options *options) {
  kz_runtime *runtime = thread->runtime;
  const kz_program *program = kz_compiled_program();
  const kz_host *host = process->host;
  if (kz_parse_options(thread, host, options, process->argc, process->argv)) return 1;
  if (options->help) return kz_print_help(host, process->argv[0]), 0;
  if (options->list_parameters) return kz_print_parameters(program), 0;
#ifdef KZ_GPU_OPTION_COUNT
  if (kz_has_errand(&options->gpu)) return kz_gpu_errand(thread, &options->gpu, program->module);
#endif
  bool only_compiles = options->gpu.dump_image_path;
  if (!only_compiles && host->check && host->check(thread, options)) return 1;

  kz_instance *instance;
  runtime->gpu = &options->gpu;
  runtime->threads = (int)options->threads;
  if (kz_start(runtime, program, options->settings.all, options->settings.count, &instance, NULL))
    return 1;
  int failed = !only_compiles && host->work(thread, instance, options);
  kz_stop(instance);
  return failed;
}

// No other thread uses the runtime, so this one need not take turns.
static void *kz_main_thread(void *argument) {
  kz_process *process = argument;
  kz_runtime *runtime = kz_open();
  if (!runtime) return fputs("Error: Out of memory.\n", stderr), NULL;
  kz_thread *thread = &runtime->caller.thread;
  kz_options options = {.entry_name = "main", .runs = 1, .gpu = *runtime->gpu};
  process->status = kz_start_and_work(thread, process, &options) != 0;
  if (process->status) fputs("Error: ", stderr), kz_print_failure(thread, stderr);
  kz_close(runtime);
  kz_gpu_free_config(&options.gpu);
  free(options.settings.all);
  return NULL;
}

// The work is done on a thread of our own, whose stack has a generous size.
static int kz_main(const kz_host *host, int argc, char **argv) {
  kz_process process = {host, argc, 1, argv};
  pthread_t handle;
  int error = kz_spawn(&handle, KZ_MAIN_STACK, kz_main_thread, &process);
  if (error) return fprintf(stderr, "Error: Cannot start a thread: %s.\n", strerror(error)), 1;
  pthread_join(handle, NULL);
  return process.status;
}
