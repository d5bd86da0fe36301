// Values of any type, and how records and sums are put together and taken apart.
//
// A *place* is the address of a variable that holds a value: a primitive itself, or else a pointer
// to a `kz_object`. A function that fails leaves the places of its results as they were.
#include "../internal.h"
#include "interface.h"

// It has a reference to the buffer of each leaf. Their shapes follow the leaves.
typedef struct {
  const kz_type *type;
  kz_value leaves[];
} kz_object;

static inline bool kz_is_plain(const kz_type *type) {
  return (type->kind == KZ_ARRAY ? type->element : type)->kind == KZ_PRIMITIVE;
}

// The bytes of what lies within the first `depth` dimensions of a leaf.
static int64_t kz_row_bytes(const kz_leaf *leaf, const kz_value *value, int depth) {
  int64_t count = kz_element_count(leaf->rank - depth, value->shape + depth);
  return kz_count(count, kz_elements[leaf->element].bytes);
}

// Its scalars and sizes are zero, and it has no buffers yet.
static kz_object *kz_new_object(kz_thread *thread, const kz_type *type) {
  size_t sizes = 0, count = (size_t)type->leaf_count;
  for (size_t i = 0; i < count; i++) sizes += (size_t)type->leaves[i].rank;
  kz_object *object = calloc(1, sizeof *object + count * sizeof(kz_value) + 8 * sizes);
  if (!object) return kz_out_of_memory(thread), NULL;
  object->type = type;
  int64_t *shape = (int64_t *)(object->leaves + count);
  for (size_t i = 0; i < count; shape += type->leaves[i++].rank) object->leaves[i].shape = shape;
  return object;
}

static void kz_free_object(kz_thread *thread, kz_object *object) {
  for (int i = 0; object && i < object->type->leaf_count; i++)
    kz_release(thread, object->leaves[i].buffer.block);
  free(object);
}

static kz_object *kz_object_at(const void *place) {
  kz_object *object;
  return memcpy(&object, place, sizeof object), object;
}

static kz_value kz_leaf_at(const kz_type *type, const void *place, int position) {
  if (type->kind != KZ_PRIMITIVE) return kz_object_at(place)->leaves[position];
  static int64_t no_shape[1];
  kz_value value = {.scalar.u64 = 0, .shape = no_shape};
  memcpy(&value.scalar, place, (size_t)kz_elements[type->leaves->element].bytes);
  return value;
}

// Hands a new object over to a place, or frees it if filling it has failed.
static int kz_deliver(kz_thread *thread, kz_object *object, int failed, void *place) {
  if (failed) return kz_free_object(thread, object), 1;
  if (object->type->kind != KZ_PRIMITIVE) return memcpy(place, &object, sizeof object), 0;
  memcpy(place, &object->leaves->scalar, (size_t)kz_elements[object->type->leaves->element].bytes);
  return free(object), 0;
}

static void kz_share_leaf(kz_object *object, int position, kz_value from) {
  kz_value *to = &object->leaves[position];
  int rank = object->type->leaves[position].rank;
  if (rank == 0) to->scalar = from.scalar;
  else kz_retain((to->buffer = from.buffer).block);
  memcpy(to->shape, from.shape, 8 * (size_t)rank);
}

// Gives each array that has none a buffer for its shape.
static int kz_alloc_leaves(kz_thread *thread, kz_object *object) {
  for (int i = 0; i < object->type->leaf_count; i++) {
    const kz_leaf *leaf = &object->type->leaves[i];
    kz_value *value = &object->leaves[i];
    if (leaf->rank == 0 || value->buffer.block) continue;
    if (kz_fill_new(thread, NULL, kz_row_bytes(leaf, value, 0), &value->buffer)) return 1;
  }
  return 0;
}

// Whether the leaves of each array within a value agree on its sizes. `positions` lead from the
// value's leaves to `all`, and it lies within `depth` dimensions.
static bool kz_is_regular(const kz_type *type, const kz_value *all, const int *positions,
                          int depth) {
  for (int i = 1; type->kind == KZ_ARRAY && i < type->leaf_count; i++)
    if (memcmp(all[positions[0]].shape + depth, all[positions[i]].shape + depth,
               8 * (size_t)type->rank))
      return false;
  if (type->kind == KZ_ARRAY)
    return kz_is_regular(type->element, all, positions, depth + type->rank);
  for (int v = 0; v < type->variant_count; v++) {
    for (int p = 0; p < type->variants[v].part_count; p++) {
      const kz_part *part = &type->variants[v].parts[p];
      int inner[part->type->leaf_count];
      for (int i = 0; i < part->type->leaf_count; i++) inner[i] = positions[part->leaves[i]];
      if (!kz_is_regular(part->type, all, inner, depth)) return false;
    }
  }
  return true;
}

static int kz_check_regular(kz_thread *thread, const kz_object *object) {
  int positions[object->type->leaf_count];
  for (int i = 0; i < object->type->leaf_count; i++) positions[i] = i;
  if (kz_is_regular(object->type, object->leaves, positions, 0)) return 0;
  return kz_refuse(thread, "The arrays in a value of type %s must agree on their sizes.\n",
                   object->type->name);
}

// Makes a record, an array of records, or a sum, whose other variants' arrays are empty.
static int kz_join(kz_thread *thread, const kz_type *type, int variant, const void *const *places,
                   void *out) {
  kz_object *object = kz_new_object(thread, type);
  if (!object) return 1;
  if (type->kind == KZ_SUM) object->leaves->scalar.u64 = (uint64_t)variant;
  for (int p = 0; p < type->variants[variant].part_count; p++) {
    const kz_part *part = &type->variants[variant].parts[p];
    for (int i = 0; i < part->type->leaf_count; i++)
      kz_share_leaf(object, part->leaves[i], kz_leaf_at(part->type, places[p], i));
  }
  int failed = type->kind == KZ_ARRAY ? kz_check_regular(thread, object)
                                      : kz_alloc_leaves(thread, object);
  return kz_deliver(thread, object, failed, out);
}

static int kz_take_parts(kz_thread *thread, const kz_object *whole, const kz_part *parts, int count,
                         void *const *outs) {
  kz_object *objects[count + 1];
  int made = 0;
  for (; made < count && (objects[made] = kz_new_object(thread, parts[made].type)); made++)
    for (int i = 0; i < parts[made].type->leaf_count; i++)
      kz_share_leaf(objects[made], i, whole->leaves[parts[made].leaves[i]]);
  for (int i = 0; i < made; i++) kz_deliver(thread, objects[i], made < count, outs[i]);
  return made < count;
}

// Like generated code, it takes any tag that is too large for the last.
static int kz_variant_of(const kz_object *sum) {
  const kz_value *tag = sum->leaves;
  uint32_t bits = sum->type->leaves->element == KZ_I8 ? tag->scalar.u8 : tag->scalar.u32;
  return bits < (uint32_t)sum->type->variant_count ? (int)bits : sum->type->variant_count - 1;
}

// With `split`, the result is a tuple, and there is a place for each of its fields.
static int kz_call_with(kz_thread *thread, kz_instance *instance, int number,
                        const void *const *places, bool split, bool wait, void *const *outs) {
  const kz_entry *entry = &instance->program->entries[number];
  const kz_entry_types *types = &kz_compiled_interface()->entries[number];
  kz_value arguments[entry->parameter_count + 1], *next = arguments;
  for (int p = 0; p < types->parameter_count; p++) {
    const kz_type *type = types->parameters[p].type;
    for (int i = 0; i < type->leaf_count; i++) *next++ = kz_leaf_at(type, places[p], i);
  }
  kz_object *result = kz_new_object(thread, types->result.type);
  if (!result) return 1;
  if (kz_run_entry(thread, instance, entry, arguments, result->leaves, wait))
    return free(result), 1;
  if (!split) return kz_deliver(thread, result, 0, outs[0]);
  const kz_variant *fields = result->type->variants;
  int failed = kz_take_parts(thread, result, fields->parts, fields->part_count, outs);
  return kz_free_object(thread, result), failed;
}
