// Device memory, as a pool of blocks.
//
// Commands run in order, so a block can be used again while kernels that use it are still queued.
#include "device.h"

#define KZ_LEAST_DEVICE_BLOCK 512

static void kz_pool_block(kz_thread *thread, kz_block *block) {
  kz_device *device = kz_device_of(thread);
  block->next = device->free_blocks;
  device->free_blocks = block;
  device->free_bytes += block->capacity;
  device->wanted_bytes -= block->wanted;
}

void kz_gpu_trim(kz_thread *thread) {
  kz_device *device = kz_device_of(thread);
  for (kz_block *block; (block = device->free_blocks); free(block)) {
    device->free_blocks = block->next;
    kz_driver_free(device->driver, block->memory);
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

static kz_block *kz_new_device_block(kz_thread *thread, int64_t capacity) {
  kz_device *device = kz_device_of(thread);
  if (device->free_bytes > device->limits.memory_bytes / 4) kz_gpu_trim(thread);
  kz_block *block = malloc(sizeof *block);
  if (!block) return NULL;
  void *memory = kz_driver_alloc(device->driver, capacity);
  if (!memory) {
    kz_gpu_trim(thread);
    memory = kz_driver_alloc(device->driver, capacity);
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

static void kz_explain_shortage(kz_thread *thread, int64_t count, int64_t element_size) {
  const kz_device *device = kz_device_of(thread);
  const kz_limits *limits = &device->limits;
  // A driver that has broken down refuses memory too, and says why when asked to wait.
  if (kz_gpu_finish(thread)) return;
  kz_fail(thread,
          "Out of memory: cannot allocate %" PRId64 " elements of %" PRId64 " bytes on %s. It has %"
          PRId64 " bytes, and this program is using %" PRId64 ".\n",
          count, element_size, limits->name, limits->memory_bytes, device->wanted_bytes);
  if (limits->array_bytes < limits->memory_bytes)
    kz_fail_more(thread, "Its driver allows %" PRId64 " bytes in one array.\n", limits->array_bytes);
}

kz_buffer kz_gpu_alloc(kz_thread *thread, int64_t count, int64_t element_size) {
  kz_device *device = kz_device_of(thread);
  int64_t bytes = kz_count(count, element_size);
  kz_block *block = NULL;
  if (bytes >= 0 && bytes <= device->limits.array_bytes) {
    int64_t capacity = kz_least(kz_device_capacity(bytes), device->limits.array_bytes);
    if (!(block = kz_take_pooled(device, capacity))) block = kz_new_device_block(thread, capacity);
  }
  if (!block) return kz_explain_shortage(thread, count, element_size), (kz_buffer){NULL, NULL};
  block->references = 1;
  block->wanted = bytes;
  device->wanted_bytes += bytes;
  device->usage.peak_bytes = kz_most(device->usage.peak_bytes, device->wanted_bytes);
  return kz_track(thread, block) ? (kz_buffer){NULL, NULL} : (kz_buffer){block, block->memory};
}
