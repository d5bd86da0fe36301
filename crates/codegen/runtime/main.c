// An executable: reads the arguments of one entry point, runs it, and prints the results.
#include "internal.h"

#include <unistd.h>

// Memory that lasts until the process ends.
static void *kz_alloc_zeroed(kz_thread *thread, int64_t count, size_t size) {
  void *data = kz_alloc(thread, count, (int64_t)size).data;
  return data ? memset(data, 0, (size_t)count * size) : NULL;
}

static kz_value *kz_new_values(kz_thread *thread, int count, const kz_signature *signatures) {
  kz_value *values = kz_alloc_zeroed(thread, count, sizeof *values);
  for (int i = 0; values && i < count; i++)
    if (!(values[i].shape = kz_alloc_zeroed(thread, signatures[i].rank, sizeof(int64_t))))
      return NULL;
  return values;
}

static bool kz_has_no_form(const kz_signature *signature) {
  return signature->opaque || (signature->element == KZ_UNIT && signature->rank > 0);
}

static const kz_entry *kz_find_entry(kz_thread *thread, const char *name) {
  const kz_program *program = thread->runtime->program;
  for (int i = 0; i < program->entry_count; i++)
    if (strcmp(program->entries[i].name, name) == 0) return &program->entries[i];
  kz_fail(thread, "There is no entry point `%s`.", name);
  for (int i = 0; i < program->entry_count; i++)
    kz_fail_more(thread, "%s%s", i ? ", " : " Choose with -e among: ", program->entries[i].name);
  return NULL;
}

static int kz_check_readable(kz_thread *thread, const kz_entry *entry) {
  for (int i = 0; i < entry->parameter_count; i++)
    if (kz_has_no_form(&entry->parameters[i]))
      return kz_fail(thread,
                     "Cannot read parameter `%s` of type %s: only scalars and arrays of scalars "
                     "have a text or binary form.\n",
                     entry->parameters[i].name, entry->parameters[i].type_name);
  return 0;
}

// One entry point with its values. An array that runs consume stays on the host in `given`.
typedef struct {
  const kz_entry *entry;
  kz_value *given, *arguments, *results;
} kz_call;

// Makes the array that a run sees. With `keep`, the given one stays as it is for another run.
static int kz_pass_array(kz_thread *thread, const kz_signature *parameter, kz_value *given,
                         kz_value *argument, bool keep) {
  const kz_device_hooks *device = thread->runtime->program->device;
  int64_t bytes = kz_array_bytes(parameter, given);
  if (device) {
    argument->buffer = device->upload(thread, given->buffer.data, bytes);
    if (!argument->buffer.block || device->finish(thread)) return 1;
  } else if (keep) {
    argument->buffer = kz_alloc(thread, bytes, 1);
    if (!argument->buffer.block) return 1;
    memcpy(argument->buffer.data, given->buffer.data, (size_t)bytes);
  } else {
    argument->buffer = given->buffer;
    return 0;
  }
  if (!keep) kz_release(thread, given->buffer.block);
  return 0;
}

static int kz_pass_arguments(kz_thread *thread, kz_call *call, bool first, bool last) {
  for (int i = 0; i < call->entry->parameter_count; i++) {
    const kz_signature *parameter = &call->entry->parameters[i];
    if (first) call->arguments[i] = call->given[i];
    if (parameter->rank == 0 || !(first || parameter->consumed)) continue;
    if (!first) kz_release(thread, call->arguments[i].buffer.block);
    bool keep = parameter->consumed && !last;
    if (kz_pass_array(thread, parameter, &call->given[i], &call->arguments[i], keep)) return 1;
  }
  return 0;
}

static void kz_release_results(kz_thread *thread, kz_call *call) {
  for (int i = 0; i < call->entry->result_count; i++)
    if (call->entry->results[i].rank > 0) kz_release(thread, call->results[i].buffer.block);
}

static int kz_run_timed(kz_thread *thread, kz_call *call, const kz_options *options, FILE *times) {
  const kz_device_hooks *device = thread->runtime->program->device;
  static kz_profile profile;
  for (int64_t first = options->warm_up ? 0 : 1, run = first; run <= options->runs; run++) {
    if (run > first) kz_release_results(thread, call);
    if (kz_pass_arguments(thread, call, run == first, run == options->runs)) return 1;
    thread->profile = options->profile && run > 0 ? &profile : NULL;
    int64_t start = kz_nanoseconds();
    if (call->entry->run(thread, call->arguments, call->results)) return 1;
    if (device && device->finish(thread)) return 1;
    int64_t microseconds = (kz_nanoseconds() - start) / 1000;
    if (times && run > 0) fprintf(times, "%" PRId64 "\n", microseconds);
    if (thread->runtime->logging)
      fprintf(stderr, "Ran `%s` on %d threads in %" PRId64 " us, holding %" PRId64 " bytes.\n",
              call->entry->name, thread->workers, microseconds, thread->runtime->large.held);
  }
  if (options->profile) kz_print_profile(&profile);
  return 0;
}

static int kz_print_result(kz_thread *thread, const kz_signature *signature, const kz_value *value,
                           bool binary) {
  const kz_device_hooks *device = thread->runtime->program->device;
  const void *data = signature->rank > 0 ? value->buffer.data : &value->scalar;
  kz_buffer copy = {NULL, NULL};
  if (device && signature->rank > 0) {
    int64_t bytes = kz_array_bytes(signature, value);
    data = (copy = kz_alloc(thread, bytes, 1)).data;
    if (!data || device->download(thread, copy.data, value->buffer, bytes)) return 1;
  }
  (binary ? kz_print_binary : kz_print_text)(stdout, signature->element, signature->rank,
                                             value->shape, data);
  kz_release(thread, copy.block);
  return 0;
}

static int kz_print_results(kz_thread *thread, const kz_call *call, bool binary) {
  const kz_signature *results = call->entry->results;
  for (int i = 0; i < call->entry->result_count; i++) {
    if (kz_has_no_form(&results[i])) {
      if (!results[i].continued) printf("#<opaque %s>\n", results[i].type_name);
    } else if (results[i].element != KZ_UNIT) {
      if (kz_print_result(thread, &results[i], &call->results[i], binary)) return 1;
    }
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
  return kz_fail(thread, "Cannot write the results: %s.\n", strerror(errno));
}

static int kz_cannot_write(kz_thread *thread, const char *path) {
  return kz_fail(thread, "Cannot write %s: %s.\n", path, strerror(errno));
}

static int kz_run_entry(kz_thread *thread, const kz_entry *entry, const kz_options *options) {
  const kz_program *program = thread->runtime->program;
  kz_call call = {entry, kz_new_values(thread, entry->parameter_count, entry->parameters),
                  kz_new_values(thread, entry->parameter_count, entry->parameters),
                  kz_new_values(thread, entry->result_count, entry->results)};
  if (!call.given || !call.arguments || !call.results) return 1;
  if (program->initialise && program->initialise(thread)) return 1;
  if (program->device && program->device->finish(thread)) return 1;
  if (kz_read_arguments(thread, STDIN_FILENO, entry, call.given)) return 1;
  FILE *times = options->times_path ? fopen(options->times_path, "w") : NULL;
  if (options->times_path && !times) return kz_cannot_write(thread, options->times_path);
  int failed = kz_run_timed(thread, &call, options, times);
  if (times && fclose(times) && !failed) return kz_cannot_write(thread, options->times_path);
  return failed || (!options->quiet && kz_print_results(thread, &call, options->binary));
}

static int kz_dump_kernels(kz_thread *thread, const char *path) {
  FILE *file = fopen(path, "w");
  if (!file) return kz_cannot_write(thread, path);
  bool failed = fputs(thread->runtime->program->device->source, file) == EOF;
  return fclose(file) || failed ? kz_cannot_write(thread, path) : 0;
}

static int kz_execute(kz_thread *thread, int argc, char **argv) {
  const kz_program *program = thread->runtime->program;
  kz_options options;
  if (kz_parse_options(thread, &options, argc, argv)) return 1;
  if (options.help) return kz_print_help(program, argv[0]), 0;
  if (options.list_parameters) return kz_print_parameters(program), 0;
  if (options.dump_path) return kz_dump_kernels(thread, options.dump_path);

  const kz_entry *entry = kz_find_entry(thread, options.entry_name);
  if (!entry || kz_check_readable(thread, entry)) return 1;
  if (!(thread->constants = kz_alloc_zeroed(thread, 1, program->constants_size))) return 1;
  int threads = options.threads > 0 ? (int)options.threads : kz_available_cores();
  if (kz_start_pool(thread, program->threaded ? threads : 1)) return 1;
  if (program->device && program->device->open(thread)) return 1;
  int failed = kz_run_entry(thread, entry, &options);
  if (program->device) program->device->close(thread);
  return failed;
}

typedef struct {
  kz_thread_state state;
  kz_runtime runtime;
  int argc, status;
  char **argv;
} kz_process;

static void *kz_main_thread(void *argument) {
  kz_process *process = argument;
  kz_mark_stack(&process->state);
  process->status = kz_execute(&process->state.thread, process->argc, process->argv) != 0;
  if (process->status) kz_print_failure(&process->state.thread);
  return NULL;
}

// The work is done on a thread of our own, whose stack has a known and generous size.
int kz_main(const kz_program *program, int argc, char **argv) {
  static kz_process process; // outlives the call, as the workers do
  process.runtime.program = program;
  pthread_mutex_init(&process.runtime.large.lock, NULL);
  process.state.thread = (kz_thread){.runtime = &process.runtime, .workers = 1};
  process.argc = argc;
  process.argv = argv;
  pthread_t handle;
  int error = kz_spawn(&handle, &process.state, KZ_MAIN_STACK, kz_main_thread, &process);
  if (error) return fprintf(stderr, "Error: Cannot start a thread: %s.\n", strerror(error)), 1;
  pthread_join(handle, NULL);
  return process.status;
}
