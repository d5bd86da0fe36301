// The command line of an executable or a server.
#include "internal.h"

#include <getopt.h>

typedef struct {
  const char *entry_name, *times_path;
  int64_t runs, threads;
  bool warm_up, binary, quiet, profile, help, list_parameters;
  kz_settings settings;
  kz_gpu_config gpu;
} kz_options;

// What sets an executable and a server apart.
typedef struct {
  const char *help;    // on what it does, and on its own options
  const char *letters; // of its short options, as for `getopt`
  int (*check)(kz_thread *thread, const kz_options *options); // before the program starts; or NULL
  int (*work)(kz_thread *thread, kz_instance *instance, const kz_options *options);
} kz_host;

static const char kz_help[] =
    "  -P, --profile                measure time and memory by source line\n"
    "  -L, --log                    log to standard error\n"
    "  -D, --debugging              log in more detail\n"
    "      --num-threads N          use N threads; 0 means one for each core\n"
    "      --param NAME=N           set a tuning parameter\n"
    "      --tuning FILE            set tuning parameters from lines of NAME=N\n"
    "      --print-params           list the tuning parameters\n"
    "      --cache-file FILE        keep a GPU's compiled kernels in FILE\n"
    "  -h, --help                   print this text\n";

static bool kz_parse_number(const char *text, int64_t least, int64_t most, int64_t *number) {
  char *end;
  errno = 0;
  *number = strtoll(text, &end, 10);
  bool whole = end != text && end[strspn(end, " \t")] == 0;
  return whole && errno == 0 && least <= *number && *number <= most;
}

// Takes `NAME=N`.
static int kz_set_parameter(kz_thread *thread, kz_options *options, char *assignment) {
  const char *equals = strchr(assignment, '=');
  int64_t value;
  if (!equals || !kz_parse_number(equals + 1, INT64_MIN, INT64_MAX, &value))
    return kz_fail(thread, "Expected a tuning parameter as NAME=N, found `%s`.\n", assignment);
  assignment[strcspn(assignment, "= \t")] = 0;
  const kz_parameter *parameter = kz_find_parameter(kz_compiled_program(), assignment);
  if (parameter) return !kz_set(&options->settings, parameter, value) && kz_out_of_memory(thread);
  fprintf(stderr, "Warning: skipping the unknown tuning parameter `%s`.\n", assignment);
  return 0;
}

static char *kz_skip_byte_order_mark(char *line) {
  return line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

static int kz_read_tuning(kz_thread *thread, kz_options *options, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) return kz_cannot_read(thread, path);
  char *line = NULL;
  size_t capacity = 0;
  int failed = 0;
  for (int number = 1; !failed && getline(&line, &capacity, file) >= 0; number++) {
    char *text = kz_skip_byte_order_mark(line);
    text += strspn(text, " \t");
    text[strcspn(text, "\r\n")] = 0;
    if (*text && kz_set_parameter(thread, options, text))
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

enum { KZ_NUM_THREADS = 256, KZ_PARAM, KZ_TUNING, KZ_PRINT_PARAMS, KZ_CACHE_FILE, KZ_GPU_OPTION };

#ifdef KZ_GPU_OPTION_COUNT
static int kz_gpu_option_code(int position) {
  return kz_gpu_options[position].letter ? kz_gpu_options[position].letter : KZ_GPU_OPTION + position;
}

static int kz_take_gpu_option(kz_thread *thread, kz_options *options, const kz_gpu_option *option) {
  if (option->kind != KZ_NUMBER) return kz_configure_gpu(thread, &options->gpu, option, optarg);
  char name[64];
  int64_t value;
  snprintf(name, sizeof name, "--%s", option->name);
  const kz_parameter *parameter = kz_find_parameter(kz_compiled_program(), option->parameter);
  return kz_count_option(thread, name, 0, INT64_MAX, &value) ||
         (!kz_set(&options->settings, parameter, value) && kz_out_of_memory(thread));
}
#endif

static int kz_take_option(kz_thread *thread, kz_options *options, int option) {
#ifdef KZ_GPU_OPTION_COUNT
  for (int i = 0; i < KZ_GPU_OPTION_COUNT; i++)
    if (option == kz_gpu_option_code(i)) return kz_take_gpu_option(thread, options, &kz_gpu_options[i]);
#endif
  switch (option) {
    case 'b': options->binary = true; return 0;
    case 'n': options->quiet = true; return 0;
    case 'P': options->profile = options->gpu.profiling = true; return 0;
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
    case KZ_PARAM: return kz_set_parameter(thread, options, optarg);
    case KZ_TUNING: return kz_read_tuning(thread, options, optarg);
    case KZ_PRINT_PARAMS: options->list_parameters = true; return 0;
    case KZ_CACHE_FILE:
      return kz_gpu_set_text(&options->gpu.cache_file, optarg) && kz_out_of_memory(thread);
    default: return kz_fail(thread, "Bad options. `--help` lists the right ones.\n");
  }
}

static int kz_parse_options(kz_thread *thread, const kz_host *host, kz_options *options, int argc,
                            char **argv) {
  static const struct option names[] = {
      {"binary-output", no_argument, NULL, 'b'},
      {"no-print-result", no_argument, NULL, 'n'},
      {"help", no_argument, NULL, 'h'},
      {"entry-point", required_argument, NULL, 'e'},
      {"write-runtime-to", required_argument, NULL, 't'},
      {"debugging", no_argument, NULL, 'D'},
      {"profile", no_argument, NULL, 'P'},
      {"profiling", no_argument, NULL, 'P'},
      {"log", no_argument, NULL, 'L'},
      {"logging", no_argument, NULL, 'L'},
      {"cache-file", required_argument, NULL, KZ_CACHE_FILE},
      {"runs", required_argument, NULL, 'r'},
      {"num-threads", required_argument, NULL, KZ_NUM_THREADS},
      {"param", required_argument, NULL, KZ_PARAM},
      {"tuning", required_argument, NULL, KZ_TUNING},
      {"print-params", no_argument, NULL, KZ_PRINT_PARAMS},
  };
  struct option all[64] = {{NULL, 0, NULL, 0}};
  char letters[64] = "";
  memcpy(all, names, sizeof names);
  strcpy(letters, host->letters);
#ifdef KZ_GPU_OPTION_COUNT
  _Static_assert(KZ_COUNT_OF(names) + KZ_GPU_OPTION_COUNT < KZ_COUNT_OF(all), "room for options");
  for (int i = 0; i < KZ_GPU_OPTION_COUNT; i++) {
    const kz_gpu_option *option = &kz_gpu_options[i];
    int operand = option->operand ? required_argument : no_argument;
    all[KZ_COUNT_OF(names) + i] = (struct option){option->name, operand, NULL, kz_gpu_option_code(i)};
    if (option->letter) strcat(letters, (char[]){option->letter, ':', 0});
  }
#endif
  for (int option; (option = getopt_long(argc, argv, letters, all, NULL)) != -1;) {
    bool for_other_host = option < KZ_NUM_THREADS && !strchr(letters, option);
    if (kz_take_option(thread, options, for_other_host ? '?' : option)) return 1;
  }
  if (optind == argc) return 0;
  return kz_fail(thread, "Unexpected `%s`. Arguments are read from standard input.\n",
                 argv[optind]);
}

static void kz_print_help(const kz_host *host, const char *command) {
  const kz_program *program = kz_compiled_program();
  printf("Usage: %s [OPTION...]\n%s%s", command, host->help, kz_help);
#ifdef KZ_GPU_OPTION_COUNT
  kz_print_gpu_help();
#endif
  printf("\nEntry points:\n");
  for (int i = 0; i < program->entry_count; i++) printf("  %s\n", program->entries[i].name);
}

static void kz_print_parameters(const kz_program *program) {
  for (int i = 0; i < kz_parameter_count(program); i++)
    printf("%s (%s)\n", kz_parameter_at(program, i)->name, kz_parameter_at(program, i)->class_name);
}
