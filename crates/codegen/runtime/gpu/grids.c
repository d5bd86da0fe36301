// Fits a kernel's grid to the device, gives it memory of its own, and launches it.
#include "device.h"

#define KZ_MOST_BLOCKS (1 << 30)
#define KZ_MOST_UNCHECKED (1 << 20)

// Exact for every dividend below 2^63 (Granlund and Montgomery).
kz_divisor kz_divisor_of(int64_t divisor) {
  if (divisor <= 1) return (kz_divisor){0, 0};
  int shift = 64 - __builtin_clzll((uint64_t)divisor - 1);
  unsigned __int128 excess = ((uint64_t)1 << shift) - (uint64_t)divisor;
  return (kz_divisor){(uint64_t)((excess << 64) / (uint64_t)divisor) + 1, shift};
}

int64_t kz_reserve_private(kz_operation *operation, int64_t count, int64_t element_size) {
  int64_t offset = operation->launch.private_bytes;
  operation->launch.private_bytes += kz_padded_bytes(count, element_size);
  return offset;
}

int32_t kz_reserve_shared(kz_operation *operation, int64_t bytes) {
  int64_t offset = operation->shared_bytes;
  operation->shared_bytes += bytes;
  return (int32_t)offset;
}

static const kz_operation_form *kz_form(const kz_device *device, const kz_operation *operation) {
  return &device->module->forms[operation->number];
}

static int64_t kz_block_size(const kz_device *device, const kz_operation *operation) {
  if (operation->block > 0) return operation->block;
  return kz_least(kz_form(device, operation)->block, device->limits.block);
}

// About as many as the device runs at once.
static int64_t kz_resident_blocks(const kz_device *device, const kz_operation *operation) {
  const kz_limits *limits = &device->limits;
  int64_t each = limits->threads_per_processor / kz_block_size(device, operation);
  if (operation->shared_bytes > 0)
    each = kz_least(each, limits->shared_bytes / operation->shared_bytes);
  return limits->processors * kz_most(each, 1);
}

static int64_t kz_space_size(const kz_operation *operation) {
  return kz_count(operation->launch.segments, operation->launch.length);
}

// Every kernel loops over its work, so any number of blocks will do.
static int64_t kz_cap_blocks(const kz_device *device, const kz_operation *operation, int64_t blocks) {
  const kz_launch *launch = &operation->launch;
  int64_t own_bytes = launch->private_bytes * kz_block_size(device, operation) + launch->block_bytes;
  if (own_bytes > 0) {
    blocks = kz_least(blocks, kz_resident_blocks(device, operation));
    blocks = kz_least(blocks, device->limits.memory_bytes / 8 / own_bytes);
  }
  if (device->most_blocks > 0) blocks = kz_least(blocks, device->most_blocks);
  return kz_most(kz_least(blocks, KZ_MOST_BLOCKS), 1);
}

// A kernel of an operation, and the work that it is given.
typedef struct {
  const char *name;
  int64_t blocks;
  int64_t busy_threads; // if fewer than the blocks hold; otherwise 0
  kz_buffer work;
} kz_job;

static int kz_launch_job(kz_thread *thread, kz_operation *operation, kz_job job) {
  kz_device *device = kz_device_of(thread);
  kz_launch *launch = &operation->launch;
  if (device->unchecked_launches >= KZ_MOST_UNCHECKED && kz_gpu_check(thread)) return 1;
  kz_grid grid = {kz_cap_blocks(device, operation, job.blocks), kz_block_size(device, operation),
                  operation->shared_bytes};
  kz_buffer private_memory = {NULL, NULL};
  if (launch->private_bytes > 0) {
    int64_t threads = grid.blocks * grid.block;
    if (job.busy_threads > 0) threads = kz_least(threads, job.busy_threads);
    threads = KZ_WARP * kz_divide_up(threads, KZ_WARP);
    if (!(private_memory = kz_gpu_alloc(thread, threads, launch->private_bytes)).block) return 1;
  }
  launch->serial = device->unchecked_launches + 1;
  device->unchecked_launches += kz_form(device, operation)->fallible;
  kz_argument common[KZ_COMMON_ARGUMENTS] = {{&device->control.data, sizeof(void *)},
                                             {&private_memory.data, sizeof(void *)},
                                             {&job.work.data, sizeof(void *)},
                                             {launch, sizeof *launch}};
  memcpy(operation->arguments, common, sizeof common);
  int failed = kz_run_kernel(thread, operation, job.name, grid);
  kz_release(thread, private_memory.block);
  return failed;
}
