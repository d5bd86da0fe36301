// Reads, replaces and gathers the elements of arrays of any type.
#include "objects.c"

static int kz_check_shape(kz_thread *thread, int rank, const int64_t *shape) {
  for (int i = 0; i < rank; i++)
    if (shape[i] < 0)
      return kz_refuse(thread, "An array cannot have size %" PRId64 ".\n", shape[i]);
  return 0;
}

static void kz_append_sizes(kz_thread *thread, int rank, const int64_t *sizes) {
  for (int i = 0; i < rank; i++) kz_fail_more(thread, "[%" PRId64 "]", sizes[i]);
}

// The position of an element in row-major order, or -1.
static int64_t kz_locate(kz_thread *thread, const kz_object *array, const int64_t *indices) {
  const int64_t *shape = array->leaves->shape;
  int rank = array->type->rank;
  uint64_t position = 0; // only rows without bytes can be too many for it
  for (int i = 0; i < rank; i++) {
    position = position * (uint64_t)shape[i] + (uint64_t)indices[i];
    if (0 <= indices[i] && indices[i] < shape[i]) continue;
    kz_refuse(thread, "Index ");
    kz_append_sizes(thread, rank, indices);
    kz_fail_more(thread, " out of bounds for array of shape ");
    kz_append_sizes(thread, rank, shape);
    return kz_fail_more(thread, ".\n"), -1;
  }
  return (int64_t)(position & INT64_MAX);
}

static int kz_index(kz_thread *thread, const kz_object *array, const int64_t *indices, void *out) {
  const kz_type *type = array->type;
  int64_t position = kz_locate(thread, array, indices);
  kz_object *element = position < 0 ? NULL : kz_new_object(thread, type->element);
  int failed = !element;
  for (int i = 0; !failed && i < type->leaf_count; i++) {
    const kz_value *from = &array->leaves[i];
    kz_value *to = &element->leaves[i];
    int rank = type->leaves[i].rank - type->rank;
    int64_t bytes = kz_row_bytes(&type->leaves[i], from, type->rank);
    memcpy(to->shape, from->shape + type->rank, 8 * (size_t)rank);
    failed = rank == 0 ? kz_space_read(thread, &to->scalar, from->buffer, position * bytes, bytes)
                       : kz_copy_part(thread, from->buffer, position * bytes, bytes, &to->buffer);
  }
  return kz_deliver(thread, element, failed, out);
}

static int kz_check_element(kz_thread *thread, const kz_object *array, const void *element) {
  const kz_type *type = array->type;
  for (int i = 0; i < type->leaf_count; i++) {
    int rank = type->leaves[i].rank - type->rank;
    const int64_t *found = kz_leaf_at(type->element, element, i).shape;
    const int64_t *wanted = array->leaves[i].shape + type->rank;
    if (memcmp(found, wanted, 8 * (size_t)rank) == 0) continue;
    kz_refuse(thread, "An element holds an array of shape ");
    kz_append_sizes(thread, rank, found);
    kz_fail_more(thread, ", where the others have ");
    kz_append_sizes(thread, rank, wanted);
    return kz_fail_more(thread, ".\n");
  }
  return 0;
}

static int kz_write_element(kz_thread *thread, kz_object *array, int64_t position,
                            const void *element) {
  const kz_type *type = array->type;
  for (int i = 0; i < type->leaf_count; i++) {
    kz_value from = kz_leaf_at(type->element, element, i), *to = &array->leaves[i];
    int64_t bytes = kz_row_bytes(&type->leaves[i], to, type->rank);
    if (type->leaves[i].rank == type->rank
            ? kz_space_write(thread, to->buffer, position * bytes, &from.scalar, bytes)
            : kz_space_move(thread, to->buffer, position * bytes, from.buffer, 0, bytes))
      return 1;
  }
  return 0;
}

// No other value changes: a buffer that is shared is copied first.
static int kz_update(kz_thread *thread, kz_object *array, const int64_t *indices,
                     const void *element) {
  int64_t position = kz_locate(thread, array, indices);
  if (position < 0 || kz_check_element(thread, array, element)) return 1;
  for (int i = 0; i < array->type->leaf_count; i++) {
    kz_value *leaf = &array->leaves[i];
    int64_t bytes = kz_row_bytes(&array->type->leaves[i], leaf, 0);
    if (!kz_is_sole(leaf->buffer) && kz_replace_by_copy(thread, &leaf->buffer, bytes)) return 1;
  }
  return kz_write_element(thread, array, position, element);
}

// Makes an array of the elements in a row of places, which are `stride` bytes apart.
static int kz_gather(kz_thread *thread, const kz_type *type, const int64_t *shape,
                     const void *elements, size_t stride, void *out) {
  kz_object *array = kz_check_shape(thread, type->rank, shape) ? NULL : kz_new_object(thread, type);
  if (!array) return 1;
  int64_t count = kz_element_count(type->rank, shape);
  for (int i = 0; i < type->leaf_count; i++) {
    size_t inner = 8 * (size_t)(type->leaves[i].rank - type->rank);
    int64_t *sizes = memcpy(array->leaves[i].shape, shape, 8 * (size_t)type->rank);
    if (count > 0) memcpy(sizes + type->rank, kz_leaf_at(type->element, elements, i).shape, inner);
  }
  int failed = kz_alloc_leaves(thread, array);
  for (int64_t i = 0; !failed && i < count; i++) {
    const void *element = (const char *)elements + (size_t)i * stride;
    failed = kz_check_element(thread, array, element) ||
             kz_write_element(thread, array, i, element);
  }
  return kz_deliver(thread, array, failed, out);
}
