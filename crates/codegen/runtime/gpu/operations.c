// Chooses the grid of each segmented operation, and launches its kernels.
#include "device.h"

#define KZ_MOST_BLOCKS (1 << 30)
#define KZ_MOST_UNCHECKED (1 << 20)
#define KZ_MAP_ITEMS 4    // elements for each thread of a map that fills the device
#define KZ_REDUCE_ITEMS 8 // the fewest elements that make a thread worth its share of a total
#define KZ_BINS_BYTES 32768

// Exact for every dividend below 2^63 (Granlund and Montgomery).
kz_divisor kz_divisor_of(int64_t divisor) {
  if (divisor <= 1) return (kz_divisor){0, 0};
  int shift = 64 - __builtin_clzll((uint64_t)divisor - 1);
  unsigned __int128 excess = ((uint64_t)1 << shift) - (uint64_t)divisor;
  return (kz_divisor){(uint64_t)((excess << 64) / (uint64_t)divisor) + 1, shift};
}

// A size can be absurd where a check in the kernel will fail before the array is made.
int64_t kz_reserve_private(kz_operation *operation, int64_t count, int64_t element_size) {
  const int64_t beyond_any_device = (int64_t)1 << 46;
  int64_t offset = operation->launch.private_bytes;
  int64_t bytes = kz_least(kz_count(kz_most(count, 0), element_size), beyond_any_device);
  operation->launch.private_bytes += 8 * kz_divide_up(bytes, 8);
  return offset;
}

static const kz_operation_form *kz_form(const kz_device *device, const kz_operation *operation) {
  return &device->module->forms[operation->number];
}

static int64_t kz_block_size(const kz_device *device, const kz_operation *operation) {
  return kz_least(kz_form(device, operation)->block, device->limits.block);
}

static int64_t kz_resident_blocks(const kz_device *device, const kz_operation *operation) {
  const kz_limits *limits = &device->limits;
  return limits->processors * limits->threads_per_processor / kz_block_size(device, operation);
}

static int64_t kz_space_size(const kz_operation *operation) {
  return kz_count(operation->launch.segments, operation->launch.length);
}

int64_t kz_reserve_bins(kz_thread *thread, kz_operation *operation, int64_t bins, int64_t bin_size) {
  const kz_device *device = kz_device_of(thread);
  int64_t offset = operation->shared_bytes, bytes = kz_count(bins, bin_size);
  int64_t room = kz_least(KZ_BINS_BYTES, device->limits.shared_bytes) - offset;
  int64_t per_block = kz_most(kz_space_size(operation) / kz_resident_blocks(device, operation),
                              kz_block_size(device, operation));
  if (bytes > room || bins > per_block) return -1;
  operation->shared_bytes += 8 * kz_divide_up(bytes, 8);
  return offset;
}

// Every kernel loops over its work, so any number of blocks will do.
static int64_t kz_cap_blocks(const kz_device *device, const kz_operation *operation, int64_t blocks) {
  int64_t private_bytes = operation->launch.private_bytes;
  if (private_bytes > 0 || operation->shared_bytes > 0)
    blocks = kz_least(blocks, kz_resident_blocks(device, operation));
  if (private_bytes > 0) {
    int64_t threads = device->limits.memory_bytes / 8 / private_bytes;
    blocks = kz_least(blocks, threads / kz_block_size(device, operation));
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

static int kz_launch_map(kz_thread *thread, kz_operation *operation, int64_t size) {
  const kz_device *device = kz_device_of(thread);
  int64_t items = kz_most(kz_form(device, operation)->items, 1);
  int64_t blocks = kz_divide_up(size, items * kz_block_size(device, operation));
  int64_t waves = 4 * kz_resident_blocks(device, operation);
  if (items == 1 && blocks > waves) blocks = kz_most(waves, kz_divide_up(blocks, KZ_MAP_ITEMS));
  kz_job job = {.name = "map", .blocks = blocks, .busy_threads = size};
  return size > 0 && kz_launch_job(thread, operation, job);
}

int kz_gpu_map(kz_thread *thread, kz_operation *operation) {
  return kz_launch_map(thread, operation, kz_space_size(operation));
}

// Tiles that would be mostly empty, or very few, lose to one thread for each result.
int kz_gpu_tile(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  const kz_operation_form *form = kz_form(device, operation);
  const kz_launch *launch = &operation->launch;
  int64_t height = form->rows * kz_block_size(device, operation) / KZ_TILE_WIDTH;
  int64_t width = form->columns * KZ_TILE_WIDTH;
  int64_t tiles = launch->segments / kz_most(launch->rows, 1) * kz_divide_up(launch->rows, height) *
                  kz_divide_up(launch->length, width);
  bool sparse = 4 * launch->rows < height || 4 * launch->length < width;
  if (sparse || 8 * tiles < device->limits.processors || launch->depth <= 0)
    return kz_launch_map(thread, operation, kz_space_size(operation));
  return kz_launch_job(thread, operation, (kz_job){.name = "tile", .blocks = tiles});
}

// A narrow array wastes little of what a plain map reads, or most of a square.
int kz_gpu_transpose(kz_thread *thread, kz_operation *operation) {
  kz_launch *launch = &operation->launch;
  if (launch->rows < KZ_WARP / 8 || launch->length < KZ_WARP / 4)
    return kz_launch_map(thread, operation, kz_space_size(operation));
  int64_t high = kz_divide_up(launch->rows, KZ_WARP), wide = kz_divide_up(launch->length, KZ_WARP);
  launch->parts = launch->segments / launch->rows * high * wide;
  launch->by_length = kz_divisor_of(wide);
  launch->by_parts = kz_divisor_of(high);
  kz_job job = {.name = "transpose", .blocks = launch->parts};
  return launch->parts > 0 && kz_launch_job(thread, operation, job);
}

// A team of threads takes each part of a segment. Teams grow while their members stay busy, or the
// device would otherwise idle; only segments that are too few for it are cut into parts.
static void kz_share_segments(const kz_device *device, kz_operation *operation) {
  kz_launch *launch = &operation->launch;
  int64_t block = kz_block_size(device, operation);
  int64_t resident = kz_resident_blocks(device, operation), team = 1;
  int64_t items = kz_form(device, operation)->commutative ? KZ_REDUCE_ITEMS : KZ_RUN;
  for (launch->team_shift = 0; team < block; team *= 2, launch->team_shift++) {
    bool idle = launch->segments < resident * block / team && team < launch->length;
    if (!idle && 2 * team * items > launch->length) break;
  }
  int64_t parts = kz_least(4 * resident / launch->segments, launch->length / (block * items));
  if (launch->length <= 2 * block * items) parts = 1;
  int64_t round = team * items;
  launch->part_length = round * kz_most(kz_divide_up(launch->length, kz_most(parts, 1) * round), 1);
  launch->parts = kz_most(kz_divide_up(launch->length, launch->part_length), 1);
  launch->by_parts = kz_divisor_of(launch->parts);
}

int kz_gpu_reduce(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  const kz_launch *launch = &operation->launch;
  if (launch->segments <= 0) return 0;
  kz_share_segments(device, operation);
  int64_t jobs = launch->segments * launch->parts;
  int64_t teams = kz_block_size(device, operation) >> launch->team_shift;
  kz_job reduce = {.name = "reduce", .blocks = kz_divide_up(jobs, teams)};
  if (launch->parts == 1) return kz_launch_job(thread, operation, reduce);
  reduce.work = kz_gpu_alloc(thread, jobs, kz_form(device, operation)->value_bytes);
  kz_job merge = {.name = "merge", .blocks = launch->segments, .work = reduce.work};
  int failed = !reduce.work.block || kz_launch_job(thread, operation, reduce) ||
               kz_launch_job(thread, operation, merge);
  kz_release(thread, reduce.work.block);
  return failed;
}

// The work buffer holds a counter of tiles, and then a word for every four bytes of a tile's total.
int kz_gpu_scan(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  const kz_operation_form *form = kz_form(device, operation);
  int64_t size = kz_space_size(operation);
  if (size <= 0) return 0;
  int64_t tiles = kz_divide_up(size, kz_block_size(device, operation) * form->items);
  int64_t words = 1 + tiles * kz_divide_up(form->value_bytes, 4);
  kz_job job = {.name = "scan",
                .blocks = kz_least(tiles, kz_resident_blocks(device, operation)),
                .work = kz_gpu_alloc(thread, words, 8)};
  operation->launch.by_length = kz_divisor_of(operation->launch.length);
  int failed = !job.work.block || kz_gpu_clear(thread, job.work, 8 * words) ||
               kz_launch_job(thread, operation, job);
  kz_release(thread, job.work.block);
  return failed;
}
