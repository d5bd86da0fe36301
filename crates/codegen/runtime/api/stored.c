// Stores and restores values. A stored value is its leaves, each in the binary data format.
#include "arrays.c"

#define KZ_HEADER_BYTES 7

// Moves exactly `bytes` to or from a file or memory, or gives false.
typedef struct {
  bool (*transfer)(void *state, void *data, size_t bytes);
  void *state;
} kz_channel;

static void kz_make_header(char header[KZ_HEADER_BYTES + 1], const kz_leaf *leaf) {
  snprintf(header, KZ_HEADER_BYTES + 1, "b%c%c%4s", 2, leaf->rank, kz_elements[leaf->stored].name);
}

static int64_t kz_stored_bytes(const kz_leaf *leaf, const kz_value *value) {
  return kz_count(kz_element_count(leaf->rank, value->shape), kz_elements[leaf->stored].bytes);
}

// `()` takes no memory, and is stored as `false`.
static bool kz_transfer_units(kz_channel channel, int64_t count) {
  char zeros[1024] = {0};
  for (; count > 0; count -= (int64_t)sizeof zeros)
    if (!channel.transfer(channel.state, zeros, count < 1024 ? (size_t)count : sizeof zeros))
      return false;
  return true;
}

static int kz_store_leaf(kz_thread *thread, const kz_leaf *leaf, const kz_value *value,
                         kz_channel out) {
  char header[KZ_HEADER_BYTES + 1];
  int64_t bytes = kz_stored_bytes(leaf, value);
  kz_buffer host;
  kz_make_header(header, leaf);
  if (kz_fetch(thread, value, leaf->rank, kz_row_bytes(leaf, value, 0), &host)) return 1;
  bool written = out.transfer(out.state, header, KZ_HEADER_BYTES) &&
                 out.transfer(out.state, value->shape, 8 * (size_t)leaf->rank) &&
                 (leaf->element == KZ_UNIT ? kz_transfer_units(out, bytes)
                                           : out.transfer(out.state, host.data, (size_t)bytes));
  int error = errno;
  kz_release(thread, host.block);
  return written ? 0 : kz_refuse(thread, "Cannot store a value: %s.\n", strerror(error));
}

static int kz_store(kz_thread *thread, const kz_type *type, const void *place, kz_channel out) {
  for (int i = 0; i < type->leaf_count; i++) {
    kz_value value = kz_leaf_at(type, place, i);
    if (!type->leaves[i].omitted && kz_store_leaf(thread, &type->leaves[i], &value, out)) return 1;
  }
  return 0;
}

static inline int64_t kz_stored_size(const kz_object *object) {
  int64_t size = 0;
  for (int i = 0; i < object->type->leaf_count; i++) {
    const kz_leaf *leaf = &object->type->leaves[i];
    int64_t bytes = kz_stored_bytes(leaf, &object->leaves[i]);
    if (leaf->omitted) continue;
    if (bytes > INT64_MAX / 2 - size) return INT64_MAX;
    size += KZ_HEADER_BYTES + 8 * leaf->rank + bytes;
  }
  return size;
}

static int kz_cannot_restore(kz_thread *thread, const kz_type *type, const char *why) {
  return kz_refuse(thread, "Cannot restore a value of type %s: %s.\n", type->name, why);
}

// Makes truths 0 or 1, and checks tags.
static bool kz_vet(const kz_leaf *leaf, unsigned char *data, int64_t bytes) {
  if (leaf->element == KZ_BOOL)
    for (int64_t i = 0; i < bytes; i++) data[i] = data[i] != 0;
  for (int64_t i = 0; leaf->constructors > 0 && i < bytes; i += kz_elements[leaf->element].bytes) {
    uint32_t tag = 0;
    memcpy(&tag, data + i, (size_t)kz_elements[leaf->element].bytes);
    if (tag >= (uint32_t)leaf->constructors) return false;
  }
  return true;
}

static const char kz_cut_short[] = "the data ends too soon";

// Reads what follows a header, into host memory.
static int kz_restore_leaf(kz_thread *thread, kz_object *object, int position, kz_channel in) {
  const kz_leaf *leaf = &object->type->leaves[position];
  kz_value *value = &object->leaves[position];
  if (!in.transfer(in.state, value->shape, 8 * (size_t)leaf->rank))
    return kz_cannot_restore(thread, object->type, kz_cut_short);
  if (kz_check_shape(thread, leaf->rank, value->shape)) return 1;
  int64_t bytes = kz_row_bytes(leaf, value, 0);
  if (leaf->rank > 0 && !(value->buffer = kz_alloc(thread, bytes, 1)).block) return 1;
  void *data = leaf->rank > 0 ? value->buffer.data : &value->scalar;
  if (!(leaf->element == KZ_UNIT ? kz_transfer_units(in, kz_stored_bytes(leaf, value))
                                 : in.transfer(in.state, data, (size_t)bytes)))
    return kz_cannot_restore(thread, object->type, kz_cut_short);
  if (kz_vet(leaf, data, bytes)) return 0;
  return kz_cannot_restore(thread, object->type, "it has a constructor that the type lacks");
}

static bool kz_is_header_of(const char *header, const kz_leaf *leaf) {
  char wanted[KZ_HEADER_BYTES + 1];
  return kz_make_header(wanted, leaf), memcmp(header, wanted, KZ_HEADER_BYTES) == 0;
}

// An omitted tag has the outer sizes of the payload that follows it.
static int kz_imply_tag(kz_thread *thread, kz_object *object, int position) {
  kz_value *tag = &object->leaves[position];
  int rank = object->type->leaves[position].rank;
  memcpy(tag->shape, tag[1].shape, 8 * (size_t)rank);
  int64_t bytes = kz_element_count(rank, tag->shape);
  if (!(tag->buffer = kz_alloc(thread, bytes, 1)).block) return 1;
  return memset(tag->buffer.data, 0, (size_t)bytes), 0;
}

// A tag that we omit is read all the same where it is clearly there, as Futhark 0.25 stores it.
static int kz_restore_leaves(kz_thread *thread, kz_object *object, kz_channel in) {
  const kz_type *type = object->type;
  for (int i = 0; i < type->leaf_count; i++) {
    char header[KZ_HEADER_BYTES];
    if (!in.transfer(in.state, header, sizeof header))
      return kz_cannot_restore(thread, type, kz_cut_short);
    if (type->leaves[i].omitted && kz_is_header_of(header, &type->leaves[i + 1])) i++;
    if (!kz_is_header_of(header, &type->leaves[i]))
      return kz_cannot_restore(thread, type, "the data is not a stored value of that type");
    if (kz_restore_leaf(thread, object, i, in)) return 1;
  }
  for (int i = 0; i < type->leaf_count; i++) {
    kz_value *value = &object->leaves[i];
    if (type->leaves[i].rank == 0) continue;
    if (!value->buffer.block && kz_imply_tag(thread, object, i)) return 1;
    if (kz_place(thread, &value->buffer, kz_row_bytes(&type->leaves[i], value, 0))) return 1;
  }
  return kz_check_regular(thread, object);
}

static int kz_restore(kz_thread *thread, const kz_type *type, kz_channel in, void *out) {
  kz_object *object = kz_new_object(thread, type);
  return !object || kz_deliver(thread, object, kz_restore_leaves(thread, object, in), out);
}
