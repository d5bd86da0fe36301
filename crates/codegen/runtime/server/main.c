// A server: answers the commands of Futhark's server protocol, one to a line.
#include "../process.c"
#include "values.c"

typedef struct {
  const char *name;
  int (*run)(kz_server *server);
  const char *usage; // a word for each argument that it needs, and `...` if it takes more
} kz_command;

#define KZ_COMMAND(name, usage) {#name, kz_do_##name, usage}

static const kz_command kz_commands[] = {
    KZ_COMMAND(call, " ENTRY ..."),
    KZ_COMMAND(restore, " FILE ..."),
    KZ_COMMAND(store, " FILE ..."),
    KZ_COMMAND(free, " ..."),
    KZ_COMMAND(rename, " OLD NEW"),
    KZ_COMMAND(type, " VARIABLE"),
    KZ_COMMAND(types, ""),
    KZ_COMMAND(entry_points, ""),
    KZ_COMMAND(inputs, " ENTRY"),
    KZ_COMMAND(output, " ENTRY"),
    KZ_COMMAND(outputs, " ENTRY"),
    KZ_COMMAND(attributes, " ENTRY"),
    KZ_COMMAND(kind, " TYPE"),
    KZ_COMMAND(clear, ""),
    KZ_COMMAND(pause_profiling, ""),
    KZ_COMMAND(unpause_profiling, ""),
    KZ_COMMAND(report, ""),
    KZ_COMMAND(set_tuning_param, " NAME VALUE"),
    KZ_COMMAND(tuning_params, " ENTRY"),
    KZ_COMMAND(tuning_param_class, " NAME"),
    KZ_COMMAND(rank, " TYPE"),
    KZ_COMMAND(elemtype, " TYPE"),
    KZ_COMMAND(new_array, " NEW TYPE ..."),
    KZ_COMMAND(set, " ARRAY ELEMENT ..."),
    KZ_COMMAND(shape, " ARRAY"),
    KZ_COMMAND(index, " NEW ARRAY ..."),
    KZ_COMMAND(zip, " NEW TYPE ..."),
    KZ_COMMAND(unzip, " ARRAY ..."),
    KZ_COMMAND(fields, " TYPE"),
    KZ_COMMAND(new, " NEW TYPE ..."),
    KZ_COMMAND(project, " NEW RECORD FIELD"),
    KZ_COMMAND(variants, " TYPE"),
    KZ_COMMAND(construct, " NEW TYPE VARIANT ..."),
    KZ_COMMAND(destruct, " SUM ..."),
    KZ_COMMAND(variant, " SUM")};

static int kz_dispatch(kz_server *server, const char *name) {
  const kz_command *command = kz_commands, *end = command + KZ_COUNT_OF(kz_commands);
  while (command < end && strcmp(command->name, name) != 0) command++;
  if (command == end) return kz_refuse(server->thread, "Unknown command: %s\n", name);
  bool open = strstr(command->usage, "...");
  int needed = -open;
  for (const char *at = command->usage; *at; at++) needed += *at == ' ';
  if (server->count < needed || (server->count > needed && !open))
    return kz_refuse(server->thread, "Usage: %s%s\n", name, command->usage);
  int failed = command->run(server);
  return kz_settle_drafts(server, failed), failed;
}

// Ends each word where it stands. Gives their number, or -1 if a quote is not closed.
static int kz_split_words(char *line, char **words) {
  static const char spaces[] = " \t\r\n";
  int count = 0;
  while (*(line += strspn(line, spaces))) {
    bool quoted = *line == '"';
    words[count++] = line += quoted;
    line += strcspn(line, quoted ? "\"" : spaces);
    if (*line) *line++ = 0;
    else if (quoted) return -1;
  }
  return count;
}

static int kz_obey(kz_server *server, char *line) {
  size_t room = strlen(line) / 2 + 1;
  char **words = calloc(room, sizeof *words);
  server->drafts = calloc(room, sizeof *server->drafts);
  server->draft_types = calloc(room, sizeof *server->draft_types);
  server->outs = calloc(room, sizeof *server->outs);
  server->ins = calloc(room, sizeof *server->ins);
  int failed, count;
  if (!words || !server->drafts || !server->draft_types || !server->outs || !server->ins) {
    failed = kz_out_of_memory(server->thread);
  } else if ((count = kz_split_words(line, words)) <= 0) {
    failed = kz_refuse(server->thread, count ? "A quote is not closed.\n" : "The line is empty.\n");
  } else {
    server->words = words + 1, server->count = count - 1;
    failed = kz_dispatch(server, words[0]);
  }
  free(words), free(server->drafts), free(server->draft_types);
  free(server->outs), free(server->ins);
  return failed;
}

static int kz_serve_commands(kz_thread *thread, kz_instance *instance, const kz_options *options) {
  kz_server server = {.thread = thread, .instance = instance, .profiles = options->profile};
  thread->runtime->profiling = options->profile;
  thread->runtime->log = stdout; // a command's log is a part of its reply
  char *line = NULL;
  size_t capacity = 0;
  while (puts("%%% OK") >= 0 && fflush(stdout) == 0 && getline(&line, &capacity, stdin) >= 0)
    if (kz_obey(&server, kz_skip_byte_order_mark(line)))
      puts("%%% FAILURE"), kz_print_failure(thread, stdout);
  free(line);
  for (int i = 0; i < KZ_BUCKETS; i++)
    while (server.buckets[i]) kz_delete(&server, server.buckets[i]);
  return ferror(stdout) && kz_cannot_write(thread, "to standard output");
}

int main(int argc, char **argv) {
  static const kz_host server = {
      "Answers commands of Futhark's server protocol on standard input.\n\n", "hDLP", NULL,
      kz_serve_commands};
  return kz_main(&server, argc, argv);
}
