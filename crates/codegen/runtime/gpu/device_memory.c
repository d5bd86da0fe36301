// Device memory: a pool of blocks, and copies to, from and between them.
//
// Commands run in order, so a block can be used again while kernels that use it are still queued.
#include "driver.h"

#define KZ_LEAST_DEVICE_BLOCK 512

static void kz_pool_block(kz_thread *thread, kz_block *block) {
  kz_device *device = kz_device_of(thread);
  block->next = device->free_blocks;
  device->free_blocks = block;
  device->free_bytes += block->capacity;
}

static void kz_empty_pool(kz_device *device) {
  while (device->free_blocks) {
    kz_block *block = device->free_blocks;
    device->free_blocks = block->next;
    device->driver->free(device->state, block->memory);
    free(block);
  }
  device->free_bytes = 0;
}

// The smallest free block that is large enough, unless most of it would go to waste.
static kz_block *kz_take_pooled(kz_device *device, int64_t capacity) {
  kz_block **best = NULL;
  for (kz_block **link = &device->free_blocks; *link; link = &(*link)->next) {
    int64_t offered = (*link)->capacity;
    if (offered < capacity || offered > 2 * capacity) continue;
    if (!best || offered < (*best)->capacity) best = link;
    if (offered == capacity) break;
  }
  if (!best) return NULL;
  kz_block *block = *best;
  *best = block->next;
  device->free_bytes -= block->capacity;
  return block;
}

static kz_block *kz_new_device_block(kz_device *device, int64_t capacity) {
  if (device->free_bytes > device->limits.memory_bytes / 4) kz_empty_pool(device);
  kz_block *block = malloc(sizeof *block);
  if (!block) return NULL;
  void *memory = device->driver->alloc(device->state, (size_t)capacity);
  if (!memory) {
    kz_empty_pool(device);
    memory = device->driver->alloc(device->state, (size_t)capacity);
  }
  if (!memory) return free(block), NULL;
  *block = (kz_block){.release = kz_pool_block, .capacity = capacity, .memory = memory};
  return block;
}

// Rounds up by at most a sixteenth, so that an array that grows slowly keeps its block.
static int64_t kz_device_capacity(int64_t bytes) {
  int64_t step = KZ_LEAST_DEVICE_BLOCK;
  while (step <= bytes / 32) step *= 2;
  return kz_most(kz_divide_up(bytes, step), 1) * step;
}

kz_buffer kz_gpu_alloc(kz_thread *thread, int64_t count, int64_t element_size) {
  kz_device *device = kz_device_of(thread);
  int64_t bytes = kz_count(count, element_size);
  kz_block *block = NULL;
  if (bytes >= 0 && bytes <= device->limits.memory_bytes) {
    int64_t capacity = kz_device_capacity(bytes);
    if (!(block = kz_take_pooled(device, capacity))) block = kz_new_device_block(device, capacity);
  }
  if (!block) {
    kz_fail(thread,
            "Out of memory: cannot allocate %" PRId64 " elements of %" PRId64
            " bytes on %s, which has %" PRId64 " bytes.\n",
            count, element_size, device->limits.name, device->limits.memory_bytes);
    return (kz_buffer){NULL, NULL};
  }
  block->references = 1;
  block->wanted = bytes;
  return (kz_buffer){block, block->memory};
}

int kz_gpu_store(kz_thread *thread, kz_buffer to, int64_t offset, const void *value, int64_t bytes) {
  kz_device *device = kz_device_of(thread);
  return bytes > 0 && device->driver->write(thread, device->state, to.data, (size_t)offset, value,
                                            (size_t)bytes);
}

// What a failed kernel has left must not reach the host.
int kz_gpu_load(kz_thread *thread, void *value, kz_buffer from, int64_t offset, int64_t bytes) {
  kz_device *device = kz_device_of(thread);
  if (kz_gpu_check(thread)) return 1;
  return bytes > 0 && device->driver->read(thread, device->state, value, from.data, (size_t)offset,
                                           (size_t)bytes);
}

int kz_gpu_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                int64_t from_offset, int64_t bytes) {
  kz_device *device = kz_device_of(thread);
  return bytes > 0 && device->driver->copy(thread, device->state, to.data, (size_t)to_offset,
                                           from.data, (size_t)from_offset, (size_t)bytes);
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
