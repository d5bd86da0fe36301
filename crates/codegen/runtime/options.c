// An executable's command line, and its tuning parameters.
#include "internal.h"

#include <getopt.h>

typedef struct {
  const char *entry_name, *times_path, *dump_path;
  int64_t runs, threads;
  bool warm_up, binary, quiet, profile, help, list_parameters;
} kz_options;

static const char kz_help[] =
    "Reads the arguments of an entry point from standard input, and prints its results.\n"
    "\n"
    "  -e, --entry-point NAME       run NAME instead of `main`\n"
    "  -b, --binary-output          print the results in the binary format\n"
    "  -n, --no-print-result        do not print the results\n"
    "  -r, --runs N                 run N times, after one run to warm up\n"
    "  -t, --write-runtime-to FILE  write the microseconds of each run to FILE\n"
    "  -P, --profile                print time and memory by source line to standard error\n"
    "  -L, --log                    log to standard error\n"
    "  -D, --debugging              log in more detail\n"
    "      --num-threads N          use N threads; 0 means one for each core\n"
    "      --param NAME=N           set a tuning parameter\n"
    "      --tuning FILE            set tuning parameters from lines of NAME=N\n"
    "      --print-params           list the tuning parameters\n"
    "  -h, --help                   print this text\n";

// Every back end accepts these, so that one tuning file serves them all.
static const char *const kz_general_parameters[] = {
    "default_threshold",  "default_thread_block_size", "default_num_thread_blocks",
    "default_grid_size",  "default_group_size",        "default_num_groups",
    "default_tile_size",  "default_reg_tile_size",     NULL};

int64_t kz_tuning(kz_thread *thread, const char *name, int64_t otherwise) {
  const kz_runtime *runtime = thread->runtime;
  for (int i = runtime->setting_count - 1; i >= 0; i--)
    if (strcmp(runtime->settings[i].name, name) == 0) return runtime->settings[i].value;
  return otherwise;
}

static const char *kz_find_name(const char *const *names, const char *name, size_t length) {
  for (; names && *names; names++)
    if (strlen(*names) == length && memcmp(*names, name, length) == 0) return *names;
  return NULL;
}

static bool kz_parse_number(const char *text, int64_t least, int64_t most, int64_t *number) {
  char *end;
  errno = 0;
  *number = strtoll(text, &end, 10);
  bool whole = end != text && end[strspn(end, " \t")] == 0;
  return whole && errno == 0 && least <= *number && *number <= most;
}

// Takes `NAME=N`.
static int kz_set_parameter(kz_thread *thread, const char *assignment) {
  kz_runtime *runtime = thread->runtime;
  const char *equals = strchr(assignment, '=');
  kz_setting setting;
  if (!equals || !kz_parse_number(equals + 1, INT64_MIN, INT64_MAX, &setting.value))
    return kz_fail(thread, "Expected a tuning parameter as NAME=N, found `%s`.\n", assignment);
  size_t length = strcspn(assignment, "= \t");
  setting.name = kz_find_name(runtime->program->tuning_names, assignment, length);
  if (!setting.name) setting.name = kz_find_name(kz_general_parameters, assignment, length);
  if (!setting.name) {
    fprintf(stderr, "Warning: skipping the unknown tuning parameter `%.*s`.\n", (int)length,
            assignment);
    return 0;
  }
  size_t count = (size_t)runtime->setting_count + 1;
  kz_setting *settings = realloc(runtime->settings, count * sizeof setting);
  if (!settings) return kz_fail(thread, "Out of memory.\n");
  runtime->settings = settings;
  settings[runtime->setting_count++] = setting;
  return 0;
}

static int kz_read_tuning(kz_thread *thread, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) return kz_fail(thread, "Cannot read %s: %s.\n", path, strerror(errno));
  char *line = NULL;
  size_t capacity = 0;
  int failed = 0;
  for (int number = 1; !failed && getline(&line, &capacity, file) >= 0; number++) {
    char *text = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    text += strspn(text, " \t");
    text[strcspn(text, "\r\n")] = 0;
    if (*text && kz_set_parameter(thread, text))
      failed = kz_fail_more(thread, "  at %s:%d\n", path, number);
  }
  free(line);
  fclose(file);
  return failed;
}

static int kz_count_option(kz_thread *thread, const char *option, int64_t least, int64_t most,
                           int64_t *number) {
  if (kz_parse_number(optarg, least, most, number)) return 0;
  return kz_fail(thread, "%s needs a number from %" PRId64 " to %" PRId64 ", not `%s`.\n", option,
                 least, most, optarg);
}

enum { KZ_NUM_THREADS = 256, KZ_PARAM, KZ_TUNING, KZ_PRINT_PARAMS, KZ_DUMP };

static int kz_take_option(kz_thread *thread, kz_options *options, int option) {
  switch (option) {
    case 'b': options->binary = true; return 0;
    case 'n': options->quiet = true; return 0;
    case 'P': options->profile = true; return 0;
    case 'h': options->help = true; return 0;
    case 'e': options->entry_name = optarg; return 0;
    case 't': options->times_path = optarg; return 0;
    case 'D': thread->runtime->debugging = thread->runtime->logging = true; return 0;
    case 'L': thread->runtime->logging = true; return 0;
    case 'r':
      options->warm_up = true;
      return kz_count_option(thread, "--runs", 1, INT32_MAX, &options->runs);
    case KZ_NUM_THREADS:
      return kz_count_option(thread, "--num-threads", 0, 4096, &options->threads);
    case KZ_PARAM: return kz_set_parameter(thread, optarg);
    case KZ_TUNING: return kz_read_tuning(thread, optarg);
    case KZ_PRINT_PARAMS: options->list_parameters = true; return 0;
    case KZ_DUMP: options->dump_path = optarg; return 0;
    default: return kz_fail(thread, "Bad options. `--help` lists the right ones.\n");
  }
}

static int kz_parse_options(kz_thread *thread, kz_options *options, int argc, char **argv) {
  const kz_device_hooks *device = thread->runtime->program->device;
  const struct option names[] = {
      {"binary-output", no_argument, NULL, 'b'},
      {"no-print-result", no_argument, NULL, 'n'},
      {"help", no_argument, NULL, 'h'},
      {"entry-point", required_argument, NULL, 'e'},
      {"write-runtime-to", required_argument, NULL, 't'},
      {"debugging", no_argument, NULL, 'D'},
      {"profile", no_argument, NULL, 'P'},
      {"log", no_argument, NULL, 'L'},
      {"runs", required_argument, NULL, 'r'},
      {"num-threads", required_argument, NULL, KZ_NUM_THREADS},
      {"param", required_argument, NULL, KZ_PARAM},
      {"tuning", required_argument, NULL, KZ_TUNING},
      {"print-params", no_argument, NULL, KZ_PRINT_PARAMS},
      {device ? device->dump_option : NULL, required_argument, NULL, KZ_DUMP},
      {NULL, 0, NULL, 0}};
  *options = (kz_options){.entry_name = "main", .runs = 1};
  for (int option; (option = getopt_long(argc, argv, "bnhe:t:DLPr:", names, NULL)) != -1;)
    if (kz_take_option(thread, options, option)) return 1;
  if (optind == argc) return 0;
  return kz_fail(thread, "Unexpected `%s`. Arguments are read from standard input.\n",
                 argv[optind]);
}

static void kz_print_help(const kz_program *program, const char *command) {
  printf("Usage: %s [OPTION...]\n%s", command, kz_help);
  if (program->device)
    printf("      --%s FILE: write the kernels to FILE, and stop\n", program->device->dump_option);
  printf("\nEntry points:\n");
  for (int i = 0; i < program->entry_count; i++) printf("  %s\n", program->entries[i].name);
}

static void kz_print_parameters(const kz_program *program) {
  for (const char *const *name = program->tuning_names; name && *name; name++) puts(*name);
  for (const char *const *name = kz_general_parameters; program->device && *name; name++)
    puts(*name);
}
