// Copies to, from and within the device.
#include "device.h"

int kz_gpu_clear(kz_thread *thread, kz_buffer buffer, int64_t bytes) {
  return bytes > 0 && KZ_TIMED(thread, "clearing device memory",
                               kz_driver_clear(thread, kz_driver_of(thread), buffer.data, bytes));
}

int kz_gpu_store(kz_thread *thread, kz_buffer to, int64_t offset, const void *value, int64_t bytes) {
  kz_driver *driver = kz_driver_of(thread);
  return bytes > 0 && KZ_TIMED(thread, "copying to the device",
                               kz_driver_write(thread, driver, to.data, offset, value, bytes));
}

static int kz_read_device(kz_thread *thread, void *to, kz_buffer from, int64_t offset, int64_t bytes) {
  kz_driver *driver = kz_driver_of(thread);
  return bytes > 0 && KZ_TIMED(thread, "copying from the device",
                               kz_driver_read(thread, driver, to, from.data, offset, bytes));
}

// What a failed kernel has left must not reach the host.
int kz_gpu_load(kz_thread *thread, void *value, kz_buffer from, int64_t offset, int64_t bytes) {
  return kz_gpu_check(thread) || kz_read_device(thread, value, from, offset, bytes);
}

int kz_gpu_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                int64_t from_offset, int64_t bytes) {
  return bytes > 0 && KZ_TIMED(thread, "copying within the device",
                               kz_driver_copy(thread, kz_driver_of(thread), to.data, to_offset,
                                              from.data, from_offset, bytes));
}

kz_buffer kz_gpu_upload(kz_thread *thread, const void *data, int64_t bytes) {
  kz_buffer buffer = kz_gpu_alloc(thread, bytes, 1);
  if (!buffer.block || !kz_gpu_store(thread, buffer, 0, data, bytes)) return buffer;
  kz_release(thread, buffer.block);
  return (kz_buffer){NULL, NULL};
}

int kz_gpu_download(kz_thread *thread, void *data, kz_buffer buffer, int64_t bytes) {
  return kz_gpu_load(thread, data, buffer, 0, bytes);
}

static int kz_first_alias(const kz_buffer *buffers, int position) {
  int first = 0;
  while (buffers[first].block != buffers[position].block) first++;
  return first;
}

int kz_gpu_copy_out(kz_thread *thread, const kz_buffer *buffers, kz_buffer *copies, int count) {
  if (kz_gpu_check(thread)) return 1;
  for (int i = 0; i < count; i++) {
    int first = kz_first_alias(buffers, i);
    int64_t bytes = buffers[i].block ? buffers[i].block->wanted : 0;
    copies[i] = first < i ? copies[first] : kz_alloc(thread, bytes, 1);
    if (first < i) continue;
    if (!copies[i].block || kz_gpu_download(thread, copies[i].data, buffers[i], bytes)) return 1;
  }
  return 0;
}

int kz_gpu_copy_back(kz_thread *thread, const kz_buffer *buffers, kz_buffer *copies, int count) {
  for (int i = 0; i < count; i++) {
    if (kz_first_alias(buffers, i) < i) continue;
    int64_t bytes = buffers[i].block ? buffers[i].block->wanted : 0;
    if (kz_gpu_store(thread, buffers[i], 0, copies[i].data, bytes)) return 1;
    kz_release(thread, copies[i].block);
  }
  return 0;
}
