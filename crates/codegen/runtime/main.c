// An executable: reads the arguments of one entry point, runs it, and prints the results.
#include "internal.h"

#include <unistd.h>

#include "process.c"

// Memory that lasts until the runtime is closed.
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

static const kz_entry *kz_find_entry(kz_thread *thread, const char *name) {
  const kz_program *program = kz_compiled_program();
  for (int i = 0; i < program->entry_count; i++)
    if (strcmp(program->entries[i].name, name) == 0) return &program->entries[i];
  kz_fail(thread, "There is no entry point `%s`.", name);
  for (int i = 0; i < program->entry_count; i++)
    kz_fail_more(thread, "%s%s", i ? ", " : " Choose with -e among: ", program->entries[i].name);
  return NULL;
}

static int kz_check_readable(kz_thread *thread, const kz_options *options) {
  const kz_entry *entry = kz_find_entry(thread, options->entry_name);
  for (int i = 0; entry && i < entry->parameter_count; i++)
    if (entry->parameters[i].opaque)
      return kz_fail(thread,
                     "Cannot read parameter `%s` of type %s: only scalars and arrays of scalars "
                     "have a text or binary form.\n",
                     entry->parameters[i].name, entry->parameters[i].type_name);
  return !entry;
}

// One entry point with its values. An array that runs consume stays on the host in `given`.
typedef struct {
  kz_instance *instance;
  const kz_entry *entry;
  kz_value *given, *arguments, *results;
} kz_runs;

// Makes the array that a run sees. With `keep`, the given one stays as it is for another run.
static int kz_pass_array(kz_thread *thread, const kz_signature *parameter, kz_value *given,
                         kz_value *argument, bool keep) {
  int64_t bytes = kz_array_bytes(parameter, given);
  argument->buffer = given->buffer;
  int failed = keep ? kz_fill_new(thread, given->buffer.data, bytes, &argument->buffer)
                    : kz_place(thread, &argument->buffer, bytes);
  return failed || kz_space_finish(thread);
}

static int kz_pass_arguments(kz_thread *thread, kz_runs *call, bool first, bool last) {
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

static void kz_release_results(kz_thread *thread, kz_runs *call) {
  for (int i = 0; i < call->entry->result_count; i++)
    if (call->entry->results[i].rank > 0) kz_release(thread, call->results[i].buffer.block);
}

static int kz_run_timed(kz_thread *thread, kz_runs *call, const kz_options *options, FILE *times) {
  kz_runtime *runtime = thread->runtime;
  for (int64_t first = options->warm_up ? 0 : 1, run = first; run <= options->runs; run++) {
    if (run > first) kz_release_results(thread, call);
    if (kz_pass_arguments(thread, call, run == first, run == options->runs)) return 1;
    runtime->profiling = options->profile && run > 0;
    int64_t start = kz_nanoseconds();
    if (kz_run_entry(thread, call->instance, call->entry, call->arguments, call->results, true))
      return 1;
    int64_t microseconds = (kz_nanoseconds() - start) / 1000;
    if (times && run > 0) fprintf(times, "%" PRId64 "\n", microseconds);
  }
  if (options->profile) kz_print_profile(&runtime->profile), kz_space_print_usage(thread, stderr);
  return 0;
}

static int kz_print_result(kz_thread *thread, const kz_signature *signature, const kz_value *value,
                           bool binary) {
  kz_buffer host;
  if (kz_fetch(thread, value, signature->rank, kz_array_bytes(signature, value), &host)) return 1;
  (binary ? kz_print_binary : kz_print_text)(stdout, signature->element, signature->rank,
                                             value->shape, host.data);
  kz_release(thread, host.block);
  return 0;
}

static int kz_print_results(kz_thread *thread, const kz_runs *call, bool binary) {
  const kz_signature *results = call->entry->results;
  for (int i = 0; i < call->entry->result_count; i++) {
    if (results[i].opaque) {
      if (!results[i].continued) printf("#<opaque %s>\n", results[i].type_name);
    } else if (results[i].element != KZ_UNIT) {
      if (kz_print_result(thread, &results[i], &call->results[i], binary)) return 1;
    }
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
  return kz_fail(thread, "Cannot write the results: %s.\n", strerror(errno));
}

static int kz_execute(kz_thread *thread, kz_instance *instance, const kz_options *options) {
  const kz_entry *entry = kz_find_entry(thread, options->entry_name);
  kz_runs call = {instance, entry, kz_new_values(thread, entry->parameter_count, entry->parameters),
                  kz_new_values(thread, entry->parameter_count, entry->parameters),
                  kz_new_values(thread, entry->result_count, entry->results)};
  if (!call.given || !call.arguments || !call.results) return 1;
  if (kz_read_arguments(thread, STDIN_FILENO, entry, call.given)) return 1;
  FILE *times = options->times_path ? fopen(options->times_path, "w") : NULL;
  if (options->times_path && !times) return kz_cannot_write(thread, options->times_path);
  int failed = kz_run_timed(thread, &call, options, times);
  if (times && fclose(times) && !failed) return kz_cannot_write(thread, options->times_path);
  return failed || (!options->quiet && kz_print_results(thread, &call, options->binary));
}

int main(int argc, char **argv) {
  static const kz_host executable = {
      "Reads the arguments of an entry point from standard input, and prints its results.\n"
      "\n"
      "  -e, --entry-point NAME       run NAME instead of `main`\n"
      "  -b, --binary-output          print the results in the binary format\n"
      "  -n, --no-print-result        do not print the results\n"
      "  -r, --runs N                 run N times, after one run to warm up\n"
      "  -t, --write-runtime-to FILE  write the microseconds of each run to FILE\n",
      "bnhe:t:DLPr:", kz_check_readable, kz_execute};
  return kz_main(&executable, argc, argv);
}
