// Times commands with the device's own events. The host waits only when many have piled up.
#include "device.h"

static void kz_collect_timings(kz_device *device) {
  for (int i = 0; i < device->timing_count; i++) {
    const kz_timing *timing = &device->timings[i];
    int64_t nanoseconds = kz_driver_elapsed(device->driver, timing->events);
    kz_profile_add(timing->profile, timing->label, 1, nanoseconds, 0);
  }
  device->timing_count = 0;
}

static void kz_start_timing(kz_thread *thread, const char *label) {
  kz_device *device = kz_device_of(thread);
  if (!thread->profile) return;
  if (device->timing_count == KZ_MOST_TIMINGS) kz_collect_timings(device);
  kz_timing *timing = &device->timings[device->timing_count++];
  *timing = (kz_timing){thread->profile, label, {NULL, NULL}};
  kz_driver_start_timing(device->driver, &timing->events);
}

static int kz_stop_timing(kz_thread *thread, int failed) {
  kz_device *device = kz_device_of(thread);
  if (thread->profile)
    kz_driver_stop_timing(device->driver, &device->timings[device->timing_count - 1].events);
  return failed;
}
