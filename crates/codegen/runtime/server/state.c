// A server's variables, and the words of the command at hand.
#include "../api/stored.c"

#define KZ_BUCKETS 4096

typedef union {
  uint64_t scalar;
  kz_object *object;
} kz_slot;

typedef struct kz_variable {
  struct kz_variable *next;
  const kz_type *type; // NULL until its command has succeeded
  kz_slot slot;
  char name[];
} kz_variable;

typedef struct {
  kz_thread *thread;
  kz_instance *instance;
  bool profiles;
  char **words; // after the command's name
  int count;
  // Each has room for a thing for every word.
  kz_variable **drafts; // that the command is making
  const kz_type **draft_types;
  void **outs;
  const void **ins;
  int draft_count;
  kz_variable *buckets[KZ_BUCKETS];
} kz_server;

// The link that points to the variable, or else to NULL.
static kz_variable **kz_link_to(kz_server *server, const char *name) {
  uint32_t hash = 0;
  for (const char *at = name; *at; at++) hash = hash * 31 + (unsigned char)*at;
  kz_variable **link = &server->buckets[hash % KZ_BUCKETS];
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  return link;
}

static kz_variable *kz_get(kz_server *server, const char *name) {
  kz_variable *variable = *kz_link_to(server, name);
  if (variable && variable->type) return variable;
  return kz_refuse(server->thread, "Unknown variable: %s\n", name), NULL;
}

static void kz_delete(kz_server *server, kz_variable *variable) {
  *kz_link_to(server, variable->name) = variable->next;
  if (variable->slot.object && variable->type && variable->type->kind != KZ_PRIMITIVE)
    kz_free_object(server->thread, variable->slot.object);
  free(variable);
}

// Begins a variable, whose place is the next of `outs`.
static int kz_draft(kz_server *server, const char *name, const kz_type *type) {
  kz_variable **link = kz_link_to(server, name);
  if (*link) return kz_refuse(server->thread, "Variable already exists: %s\n", name);
  if (!(*link = calloc(1, sizeof **link + strlen(name) + 1)))
    return kz_out_of_memory(server->thread);
  strcpy((*link)->name, name);
  server->drafts[server->draft_count] = *link;
  server->draft_types[server->draft_count] = type;
  server->outs[server->draft_count++] = &(*link)->slot;
  return 0;
}

// A command that fails makes no variable.
static void kz_settle_drafts(kz_server *server, int failed) {
  while (server->draft_count > 0) {
    kz_variable *variable = server->drafts[--server->draft_count];
    variable->type = server->draft_types[server->draft_count];
    if (failed) kz_delete(server, variable);
  }
}

// Makes a variable's place number `position` of `ins`.
static int kz_take_input(kz_server *server, int position, const char *name, const kz_type *type) {
  const kz_variable *variable = kz_get(server, name);
  if (!variable) return 1;
  server->ins[position] = &variable->slot;
  if (variable->type == type) return 0;
  return kz_refuse(server->thread, "Wrong type: expected %s, but %s has type %s.\n", type->name,
                   name, variable->type->name);
}

static const char *const kz_kind_names[] = {"primitive", "array", "record", "sum"};

static const kz_type *kz_type_named(kz_server *server, const char *name) {
  const kz_interface *interface = kz_compiled_interface();
  for (int i = 0; i < interface->type_count; i++)
    if (strcmp(interface->types[i].name, name) == 0) return &interface->types[i];
  return kz_refuse(server->thread, "Unknown type: %s\n", name), NULL;
}

// Passes the type on if it is of that kind. It may be NULL, after a failure.
static const kz_type *kz_of_kind(kz_server *server, const kz_type *type, kz_kind kind) {
  if (!type || type->kind == kind) return type;
  return kz_refuse(server->thread, "Not of kind %s: %s\n", kz_kind_names[kind], type->name), NULL;
}

static kz_object *kz_get_object(kz_server *server, const char *name, kz_kind kind) {
  const kz_variable *variable = kz_get(server, name);
  return variable && kz_of_kind(server, variable->type, kind) ? variable->slot.object : NULL;
}

// Its number, or -1.
static int kz_entry_named(kz_server *server, const char *name) {
  const kz_program *program = server->instance->program;
  for (int i = 0; i < program->entry_count; i++)
    if (strcmp(program->entries[i].name, name) == 0) return i;
  return kz_refuse(server->thread, "Unknown entry point: %s\n", name), -1;
}

static int kz_expect_words(kz_server *server, int64_t count) {
  if (server->count == count) return 0;
  return kz_refuse(server->thread, "Expected %" PRId64 " arguments, but there are %d.\n", count,
                   server->count);
}

static int kz_take_numbers(kz_server *server, int first, int count, int64_t *numbers) {
  for (int i = 0; i < count; i++)
    if (!kz_parse_number(server->words[first + i], INT64_MIN, INT64_MAX, &numbers[i]))
      return kz_refuse(server->thread, "Not an integer: %s\n", server->words[first + i]);
  return 0;
}
