// What the C API's functions for each type and entry point call. A structure of theirs is a
// `kz_object`.
#include "context.c"
#include "stored.c"

static int kz_api_call(struct futhark_context *ctx, int entry, const void *const *ins, bool split,
                       void *const *outs) {
  kz_thread *thread = kz_enter(ctx->runtime);
  return kz_api_leave(ctx, ctx->instance
                               ? kz_call_with(thread, ctx->instance, entry, ins, split, false, outs)
                               : kz_refuse(thread, "The program has failed to start.\n"));
}

static int kz_api_free(struct futhark_context *ctx, void *object) {
  kz_free_object(kz_enter(ctx->runtime), object);
  return kz_api_leave(ctx, 0);
}

static int kz_make_array(kz_thread *thread, const kz_type *type, const void *data,
                         const int64_t *shape, bool wrap, void *out) {
  kz_object *array = kz_check_shape(thread, type->rank, shape) ? NULL : kz_new_object(thread, type);
  if (!array) return 1;
  kz_value *value = array->leaves;
  memcpy(value->shape, shape, 8 * (size_t)type->rank);
  int64_t bytes = kz_row_bytes(type->leaves, value, 0);
  int failed = wrap ? kz_wrap_foreign(thread, (void *)data, bytes, NULL, NULL, &value->buffer)
                    : kz_fill_new(thread, data, bytes, &value->buffer);
  return kz_deliver(thread, array, failed, out);
}

static void *kz_api_new(struct futhark_context *ctx, const kz_type *type, const void *data,
                        const int64_t *shape, bool wrap) {
  kz_object *array = NULL;
  kz_api_leave(ctx, kz_make_array(kz_enter(ctx->runtime), type, data, shape, wrap, &array));
  return array;
}

static int kz_api_values(struct futhark_context *ctx, const void *object, void *data) {
  const kz_object *array = object;
  kz_thread *thread = kz_enter(ctx->runtime);
  int64_t bytes = kz_row_bytes(array->type->leaves, array->leaves, 0);
  return kz_api_leave(ctx, kz_space_read(thread, data, array->leaves->buffer, 0, bytes));
}

static uintptr_t kz_api_raw(struct futhark_context *ctx, const void *object) {
  return (uintptr_t)((const kz_object *)object)->leaves->buffer.data;
}

static const int64_t *kz_api_shape(struct futhark_context *ctx, const void *object) {
  return ((const kz_object *)object)->leaves->shape;
}

static int kz_api_index(struct futhark_context *ctx, const void *array, const int64_t *indices,
                        void *out) {
  return kz_api_leave(ctx, kz_index(kz_enter(ctx->runtime), array, indices, out));
}

static int kz_api_set(struct futhark_context *ctx, void *array, const int64_t *indices,
                      const void *element) {
  return kz_api_leave(ctx, kz_update(kz_enter(ctx->runtime), array, indices, element));
}

static int kz_api_gather(struct futhark_context *ctx, const kz_type *type, const int64_t *shape,
                         const void *elements, void *out) {
  kz_thread *thread = kz_enter(ctx->runtime);
  return kz_api_leave(ctx, kz_gather(thread, type, shape, elements, sizeof(kz_object *), out));
}

static int kz_api_join(struct futhark_context *ctx, const kz_type *type, int variant,
                       const void *const *parts, void *out) {
  return kz_api_leave(ctx, kz_join(kz_enter(ctx->runtime), type, variant, parts, out));
}

static int kz_api_project(struct futhark_context *ctx, const void *object, int field, void *out) {
  const kz_object *record = object;
  const kz_part *part = &record->type->variants->parts[field];
  return kz_api_leave(ctx, kz_take_parts(kz_enter(ctx->runtime), record, part, 1, &out));
}

static int kz_api_variant(struct futhark_context *ctx, const void *sum) {
  return kz_variant_of(sum);
}

static int kz_api_destruct(struct futhark_context *ctx, const void *object, int variant,
                           void *const *outs) {
  const kz_object *sum = object;
  const kz_variant *wanted = &sum->type->variants[variant];
  const kz_variant *found = &sum->type->variants[kz_variant_of(sum)];
  kz_thread *thread = kz_enter(ctx->runtime);
  if (found == wanted)
    return kz_api_leave(ctx, kz_take_parts(thread, sum, found->parts, found->part_count, outs));
  kz_refuse(thread, "The value is a #%s, not a #%s.\n", found->name, wanted->name);
  return kz_api_leave(ctx, 1);
}

static bool kz_write_memory(void *cursor, void *data, size_t bytes) {
  char **at = cursor;
  if (bytes > 0) memcpy(*at, data, bytes);
  return *at += bytes, true;
}

static bool kz_read_memory(void *cursor, void *data, size_t bytes) {
  const char **at = cursor;
  memcpy(data, *at, bytes);
  return *at += bytes, true;
}

static int kz_store_in_memory(kz_thread *thread, const kz_object *object, void **p, size_t *n) {
  *n = (size_t)kz_stored_size(object);
  if (!p) return 0;
  char *start = *p ? *p : malloc(*n), *cursor = start;
  if (!start) return kz_out_of_memory(thread);
  int failed = kz_store(thread, object->type, &object, (kz_channel){kz_write_memory, &cursor});
  if (!failed) *p = start;
  else if (!*p) free(start);
  return failed;
}

static int kz_api_store(struct futhark_context *ctx, const void *object, void **p, size_t *n) {
  return kz_api_leave(ctx, kz_store_in_memory(kz_enter(ctx->runtime), object, p, n));
}

// The API gives no length, so a value that is cut short within its elements cannot be noticed.
static void *kz_api_restore(struct futhark_context *ctx, const kz_type *type, const void *p) {
  kz_object *object = NULL;
  const char *cursor = p;
  kz_channel in = {kz_read_memory, &cursor};
  kz_api_leave(ctx, kz_restore(kz_enter(ctx->runtime), type, in, &object));
  return object;
}
