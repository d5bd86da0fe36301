// The commands that describe the program, and those on its profile and tuning.
#include "../api/report.c"
#include "state.c"

static int kz_do_types(kz_server *server) {
  const kz_interface *interface = kz_compiled_interface();
  for (int i = 0; i < interface->type_count; i++) puts(interface->types[i].name);
  return 0;
}

static int kz_do_entry_points(kz_server *server) {
  const kz_program *program = server->instance->program;
  for (int i = 0; i < program->entry_count; i++) puts(program->entries[i].name);
  return 0;
}

static const kz_entry_types *kz_types_of_entry(kz_server *server) {
  int number = kz_entry_named(server, server->words[0]);
  return number < 0 ? NULL : &kz_compiled_interface()->entries[number];
}

static void kz_print_type(const kz_type *type, bool unique) {
  printf("%s%s\n", unique && type->kind != KZ_PRIMITIVE ? "*" : "", type->name);
}

static int kz_do_inputs(kz_server *server) {
  const kz_entry_types *entry = kz_types_of_entry(server);
  for (int i = 0; entry && i < entry->parameter_count; i++)
    kz_print_type(entry->parameters[i].type, entry->parameters[i].unique);
  return !entry;
}

static int kz_do_output(kz_server *server) {
  const kz_entry_types *entry = kz_types_of_entry(server);
  if (entry) kz_print_type(entry->result.type, entry->result.unique);
  return !entry;
}

static int kz_do_outputs(kz_server *server) {
  const kz_entry_types *entry = kz_types_of_entry(server);
  if (!entry || !entry->splits) return kz_do_output(server);
  const kz_variant *fields = entry->result.type->variants;
  for (int i = 0; i < fields->part_count; i++)
    kz_print_type(fields->parts[i].type, entry->result.unique);
  return 0;
}

static int kz_do_attributes(kz_server *server) {
  const kz_entry_types *entry = kz_types_of_entry(server);
  if (entry) fputs(entry->attributes, stdout);
  return !entry;
}

static int kz_do_kind(kz_server *server) {
  const kz_type *type = kz_type_named(server, server->words[0]);
  if (type) puts(kz_kind_names[type->kind]);
  return !type;
}

static int kz_do_rank(kz_server *server) {
  const kz_type *type = kz_of_kind(server, kz_type_named(server, server->words[0]), KZ_ARRAY);
  if (type) printf("%d\n", type->rank);
  return !type;
}

static int kz_do_elemtype(kz_server *server) {
  const kz_type *type = kz_of_kind(server, kz_type_named(server, server->words[0]), KZ_ARRAY);
  if (type) puts(type->element->name);
  return !type;
}

// Those of a record, or of an array of records.
static const kz_variant *kz_fields_of(kz_server *server, const kz_type *type) {
  if (type && type->kind == KZ_ARRAY && type->variant_count > 0) return type->variants;
  return kz_of_kind(server, type, KZ_RECORD) ? type->variants : NULL;
}

static int kz_do_fields(kz_server *server) {
  const kz_variant *fields = kz_fields_of(server, kz_type_named(server, server->words[0]));
  for (int i = 0; fields && i < fields->part_count; i++)
    printf("%s %s\n", fields->parts[i].name, fields->parts[i].type->name);
  return !fields;
}

static int kz_do_variants(kz_server *server) {
  const kz_type *type = kz_of_kind(server, kz_type_named(server, server->words[0]), KZ_SUM);
  for (int v = 0; type && v < type->variant_count; v++) {
    puts(type->variants[v].name);
    for (int i = 0; i < type->variants[v].part_count; i++)
      printf("- %s\n", type->variants[v].parts[i].type->name);
  }
  return !type;
}

static int kz_do_clear(kz_server *server) {
  kz_trim(server->thread->runtime);
  return 0;
}

static int kz_do_pause_profiling(kz_server *server) {
  server->thread->runtime->profiling = false;
  return 0;
}

static int kz_do_unpause_profiling(kz_server *server) {
  server->thread->runtime->profiling = server->profiles;
  return 0;
}

static int kz_do_report(kz_server *server) {
  if (kz_report_to(server->thread, stdout)) return 1;
  return putchar('\n'), 0;
}

static const kz_parameter *kz_parameter_named(kz_server *server) {
  const kz_parameter *parameter = kz_find_parameter(server->instance->program, server->words[0]);
  if (!parameter) kz_refuse(server->thread, "Unknown tuning parameter: %s\n", server->words[0]);
  return parameter;
}

static int kz_do_set_tuning_param(kz_server *server) {
  const kz_parameter *parameter = kz_parameter_named(server);
  int64_t value;
  return !parameter || kz_take_numbers(server, 1, 1, &value) ||
         kz_retune(server->thread, server->instance, parameter, value);
}

static int kz_do_tuning_param_class(kz_server *server) {
  const kz_parameter *parameter = kz_parameter_named(server);
  if (parameter) puts(parameter->class_name);
  return !parameter;
}

// Clients take each line for a name, and ask for its class.
static int kz_do_tuning_params(kz_server *server) {
  const kz_entry_types *entry = kz_types_of_entry(server);
  if (entry) fputs(entry->tuning_parameters, stdout);
  return !entry;
}
