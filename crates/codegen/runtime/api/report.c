// Reports on memory and time, in JSON.
#include "../internal.h"

static void kz_print_json_string(FILE *out, const char *text, size_t length) {
  putc('"', out);
  for (const unsigned char *at = (const unsigned char *)text; length-- > 0; at++) {
    if (*at < ' ' || *at == '"' || *at == '\\') fprintf(out, "\\u%04x", *at);
    else putc(*at, out);
  }
  putc('"', out);
}

// An event stands for all the runs of one site. A device's sites name a kernel after the position.
static void kz_print_event(FILE *out, const kz_profile_row *row) {
  const char *line = strrchr(row->site, ':');
  size_t position = line ? (size_t)(line - row->site) + strcspn(line, " ") : 0;
  fputs("{\"name\":", out);
  kz_print_json_string(out, row->site, strlen(row->site));
  fputs(",\"provenance\":", out);
  kz_print_json_string(out, row->site, position);
  fprintf(out, ",\"duration\":%" PRId64 ".%03d", row->nanoseconds / 1000,
          (int)(row->nanoseconds % 1000));
  fprintf(out, ",\"description\":\"\",\"details\":{\"runs\":%" PRId64 ",\"bytes\":%" PRId64 "}}",
          row->runs, row->bytes);
}

// Each event is reported once.
static int kz_report_to(kz_thread *thread, FILE *out) {
  kz_runtime *runtime = thread->runtime;
  if (kz_space_finish(thread)) return 1;
  fprintf(out, "{\"memory\":{\"default space\":%" PRId64,
          runtime->large.peak + runtime->large.small_peak);
  if (runtime->device) fprintf(out, ",\"space 'device'\":%" PRId64, kz_device_peak(thread));
  fputs("},\"events\":[", out);
  for (int i = 0; i < runtime->profile.count; i++) {
    if (i > 0) putc(',', out);
    kz_print_event(out, &runtime->profile.rows[i]);
  }
  runtime->profile.count = 0;
  return fputs("]}", out), 0;
}
