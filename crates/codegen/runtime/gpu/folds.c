// Chooses the grids of reductions and scans.
#include "device.h"

#define KZ_REDUCE_ITEMS 8   // the fewest elements that make a thread worth its share of a total
#define KZ_MOST_PARTS 32768 // one block merges them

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

// Each thread takes a part alone, and its neighbours the same part of the next segments.
static void kz_share_across(const kz_device *device, kz_operation *operation) {
  kz_launch *launch = &operation->launch;
  int64_t threads = kz_resident_blocks(device, operation) * kz_block_size(device, operation);
  int64_t parts = kz_least(threads / launch->segments, launch->length / KZ_RUN);
  // Merging has a block for each segment, which a few parts do not repay.
  parts = parts < 4 ? 1 : kz_least(parts, KZ_MOST_PARTS);
  launch->part_length = kz_divide_up(launch->length, parts);
  launch->parts = parts;
  launch->by_length = kz_divisor_of(launch->segments);
}

int kz_gpu_reduce(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  const kz_launch *launch = &operation->launch;
  if (launch->segments <= 0) return 0;
  (kz_form(device, operation)->across ? kz_share_across : kz_share_segments)(device, operation);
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

// The work buffer holds a counter of parts, and then a word for every four bytes of a part's total.
int kz_gpu_scan(kz_thread *thread, kz_operation *operation) {
  const kz_device *device = kz_device_of(thread);
  const kz_operation_form *form = kz_form(device, operation);
  kz_launch *launch = &operation->launch;
  int64_t size = kz_space_size(operation), tile = kz_block_size(device, operation) * form->items;
  if (size <= 0) return 0;
  int64_t tiles = kz_divide_up(size, tile);
  int64_t blocks = kz_cap_blocks(device, operation, kz_resident_blocks(device, operation));
  bool looks_back = tiles > 1 && kz_tuning(thread, "scan_passes", form->may_wait ? 1 : 2) == 1;
  launch->part_length = looks_back ? tile : tile * kz_divide_up(tiles, blocks);
  launch->parts = kz_divide_up(size, launch->part_length);
  launch->by_length = kz_divisor_of(launch->length);
  int64_t words = 1 + launch->parts * kz_divide_up(form->value_bytes, 4);
  kz_job job = {.name = "scan",
                .blocks = kz_least(launch->parts, blocks),
                .work = kz_gpu_alloc(thread, words, 8)};
  int failed = !job.work.block || (looks_back && kz_gpu_clear(thread, job.work, 8 * words));
  if (!looks_back && launch->parts > 1) {
    launch->pass = KZ_FIRST_PASS;
    failed = failed || kz_launch_job(thread, operation, job);
  }
  launch->pass = looks_back ? KZ_ONLY_PASS : KZ_SECOND_PASS;
  failed = failed || kz_launch_job(thread, operation, job);
  kz_release(thread, job.work.block);
  return failed;
}
