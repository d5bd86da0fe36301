// Chooses the grids of maps and histograms. The other operations are in the files that it includes.
#include "grids.c"

#include "elastic.c"
#include "folds.c"
#include "thresholds.c"

#define KZ_MAP_ITEMS 4           // elements for each thread of a map that fills the device
#define KZ_BINS_BYTES (96 << 10) // leaves room for two blocks on a large multiprocessor
#define KZ_MOST_PASSES 3         // beyond this, atomic operations on global memory are faster
#define KZ_USUAL_BLOCK 256
#define KZ_MOST_WAVES 16

// The least power of two that is not below the number, or the largest that is allowed.
static int kz_shift_for(int64_t number, int most) {
  int shift = 0;
  while (shift < most && (int64_t)1 << shift < number) shift++;
  return shift;
}

kz_bins kz_reserve_bins(kz_thread *thread, kz_operation *operation, int64_t bins, int64_t slot_size,
                        bool repeatable) {
  const kz_device *device = kz_device_of(thread);
  // A driver may keep a little shared memory for itself.
  int64_t room = kz_least(KZ_BINS_BYTES, device->limits.shared_bytes - 1024) - operation->shared_bytes;
  int64_t slots = room / slot_size;
  // A block clears and flushes every slot, which must not outweigh its writes.
  int64_t writes = kz_most(kz_space_size(operation) / kz_resident_blocks(device, operation),
                           kz_block_size(device, operation));
  if (bins <= 0 || bins > writes || bins > slots * (repeatable ? KZ_MOST_PASSES : 1))
    return (kz_bins){0, 0, 0};
  int64_t passes = kz_divide_up(bins, slots), count = kz_divide_up(bins, passes);
  int shift = 0;
  while (1 << shift < KZ_WARP && count << (shift + 1) <= kz_least(slots / 4, writes)) shift++;
  operation->launch.more_passes += (int32_t)passes - 1;
  int32_t offset = kz_reserve_shared(operation, kz_padded_bytes(count << shift, slot_size));
  return (kz_bins){offset, (int32_t)count, shift};
}

int kz_gpu_map(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  int64_t size = kz_space_size(operation), items = kz_most(kz_form(device, operation)->items, 1);
  int64_t blocks = kz_divide_up(size, items * kz_block_size(device, operation));
  int64_t resident = kz_resident_blocks(device, operation);
  if (operation->shared_bytes > 0)
    blocks = kz_least(blocks, resident);
  else if (items == 1 && blocks > 4 * resident)
    blocks = kz_most(4 * resident, kz_divide_up(blocks, KZ_MAP_ITEMS));
  kz_job job = {.name = "map", .blocks = blocks, .busy_threads = size};
  return size > 0 && kz_launch_job(thread, operation, job);
}

// Blocks are as wide as their work. They get more than the usual size where there are too few of
// them, or too few fit a multiprocessor's shared memory, to keep it busy.
int kz_gpu_blocks(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  int64_t size = kz_space_size(operation), most = kz_block_size(device, operation);
  if (size <= 0) return 0;
  int64_t width = kz_most(operation->launch.part_length, KZ_WARP);
  int64_t widest = kz_least((int64_t)1 << kz_shift_for(width, 10), most);
  operation->block = kz_least(widest, KZ_USUAL_BLOCK);
  int64_t running = kz_least(size, kz_resident_blocks(device, operation)) * operation->block;
  if (2 * running <= device->limits.processors * device->limits.threads_per_processor)
    operation->block = widest;
  int64_t blocks = kz_least(size, KZ_MOST_WAVES * kz_resident_blocks(device, operation));
  kz_job job = {.name = "blocks", .blocks = kz_cap_blocks(device, operation, blocks)};
  int64_t block_bytes = operation->launch.block_bytes;
  if (block_bytes > 0 && !(job.work = kz_gpu_alloc(thread, job.blocks, block_bytes)).block) return 1;
  int failed = kz_launch_job(thread, operation, job);
  kz_release(thread, job.work.block);
  return failed;
}

// Tiles that would be mostly empty, or very few, lose to one thread for each result.
int kz_gpu_tile(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  const kz_operation_form *form = kz_form(device, operation);
  const kz_launch *launch = &operation->launch;
  int64_t rows = kz_least(form->rows, device->tile_rows);
  int64_t height = rows * kz_block_size(device, operation) / KZ_TILE_WIDTH;
  int64_t width = form->columns * KZ_TILE_WIDTH;
  int64_t tiles = launch->segments / kz_most(launch->rows, 1) * kz_divide_up(launch->rows, height) *
                  kz_divide_up(launch->length, width);
  bool sparse = 4 * launch->rows < height || 4 * launch->length < width;
  if (sparse || 8 * tiles < device->limits.processors || launch->depth <= 0)
    return kz_gpu_map(thread, operation);
  return kz_launch_job(thread, operation, (kz_job){.name = "tile", .blocks = tiles});
}

// The box is a square, unless the matrices are low or narrow.
int kz_gpu_transpose(kz_thread *thread, kz_operation *operation) {
  kz_launch *launch = &operation->launch;
  if (kz_space_size(operation) <= 0) return 0;
  int row_shift = kz_shift_for(launch->rows, KZ_BOX_SHIFT / 2);
  launch->column_shift = kz_shift_for(launch->length, KZ_BOX_SHIFT - row_shift);
  launch->row_shift = kz_shift_for(launch->rows, KZ_BOX_SHIFT - launch->column_shift);
  int64_t high = kz_divide_up(launch->rows, 1 << launch->row_shift);
  int64_t wide = kz_divide_up(launch->length, 1 << launch->column_shift);
  int64_t layers = 1 << (KZ_BOX_SHIFT - launch->row_shift - launch->column_shift);
  launch->depth = launch->segments / launch->rows;
  launch->parts = kz_divide_up(launch->depth, layers) * high * wide;
  launch->by_length = kz_divisor_of(wide);
  launch->by_parts = kz_divisor_of(high);
  return kz_launch_job(thread, operation, (kz_job){.name = "transpose", .blocks = launch->parts});
}
