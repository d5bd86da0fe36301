// Runs a kernel whose arrays have sizes that only it knows.
//
// Each such array has room for a number of elements. A thread that needs more says how many, and
// gives up. The host then restores what the kernel has changed, and runs it again with more room.
#include "device.h"

#define KZ_FIRST_CAPACITY 32

// Sets `*again` if the kernel ran out of room. Any other failure is left for the next check.
static int kz_raise_capacity(kz_thread *thread, kz_launch *launch, bool *again) {
  kz_device *device = kz_device_of(thread);
  kz_failure failure;
  if (kz_read_device(thread, &failure, device->control, 0, sizeof failure)) return 1;
  *again = false;
  for (int owner = 0; owner < KZ_OWNERS; owner++) {
    if (failure.wanted[owner] == 0) continue;
    // Doubling keeps the attempts few where an array grows in a loop.
    int64_t wanted = kz_most((int64_t)failure.wanted[owner], 2 * launch->capacity[owner]);
    launch->capacity[owner] = kz_padded_bytes(wanted, 1);
    *again = true;
  }
  if (*again || !failure.launch) device->unchecked_launches = 0;
  return *again && kz_gpu_clear(thread, device->control, sizeof failure);
}

static int kz_copy_buffers(kz_thread *thread, const kz_buffer *to, const kz_buffer *from, int count) {
  for (int i = 0; i < count; i++)
    if (kz_gpu_move(thread, to[i], 0, from[i], 0, from[i].block->wanted)) return 1;
  return 0;
}

static int kz_attempt(kz_thread *thread, kz_operation operation, const kz_elastic_arrays *arrays) {
  kz_launch *launch = &operation.launch;
  launch->elastic_place = launch->private_bytes;
  launch->private_bytes += kz_padded_bytes(launch->capacity[KZ_OF_THREAD], arrays->bytes[KZ_OF_THREAD]);
  launch->block_bytes = kz_padded_bytes(launch->capacity[KZ_OF_BLOCK], arrays->bytes[KZ_OF_BLOCK]);
  return arrays->run(thread, &operation);
}

int kz_gpu_run_elastic(kz_thread *thread, kz_operation *operation, const kz_elastic_arrays *arrays) {
  kz_buffer saved[arrays->spoiled_count + 1];
  int count = 0, failed = kz_gpu_check(thread);
  while (!failed && count < arrays->spoiled_count) {
    saved[count] = kz_gpu_alloc(thread, arrays->spoiled[count].block->wanted, 1);
    failed = !saved[count++].block;
  }
  failed = failed || kz_copy_buffers(thread, saved, arrays->spoiled, count);
  for (int owner = 0; owner < KZ_OWNERS; owner++) operation->launch.capacity[owner] = KZ_FIRST_CAPACITY;
  for (bool again = true; again && !failed;)
    failed = kz_attempt(thread, *operation, arrays) ||
             kz_raise_capacity(thread, &operation->launch, &again) ||
             (again && kz_copy_buffers(thread, arrays->spoiled, saved, count));
  while (count > 0) kz_release(thread, saved[--count].block);
  return failed;
}
