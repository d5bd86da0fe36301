// Chooses between the versions of a nest.
#include "device.h"

#define KZ_SHORT_ROW 32      // a thread that walks such a row wastes little of what it fetches
#define KZ_NARROW 16         // so few inner iterations are not worth threads of their own...
#define KZ_SOME_THREADS 1024 // ...beside this many outer ones
#define KZ_ONE_BLOCK 512     // inner iterations that one block runs about as fast as a device
// More inner iterations than this, and than a row has elements, come from nested operations. Those
// tend to share their operands between blocks, which only the tiles of the flat version exploit.
#define KZ_MOST_IN_BLOCK 8192

#define KZ_UNEVEN 4 // times the mean: the other threads or blocks would wait long for such a row

// The parameter `nest_version` is one of these, or the version to take.
enum { KZ_FORCE_NOTHING, KZ_FORCE_FLAT = 3 };

static bool kz_usually_wins(const kz_threshold *nest) {
  bool enough = nest->outer >= nest->usual;
  if (nest->version == KZ_BY_ROWS) {
    if (nest->row < 0) return enough;
    return nest->row <= KZ_ONE_BLOCK || (enough && nest->row / KZ_UNEVEN <= nest->inner);
  }
  if (nest->version == KZ_BY_BLOCKS)
    return nest->inner <= (enough ? kz_most(KZ_MOST_IN_BLOCK, nest->row) : KZ_ONE_BLOCK);
  return (enough && nest->row <= KZ_SHORT_ROW) ||
         (nest->outer >= KZ_SOME_THREADS && nest->inner <= KZ_NARROW);
}

static bool kz_is_wanted(kz_thread *thread, const kz_threshold *nest) {
  int64_t forced = kz_tuning(thread, "nest_version", KZ_FORCE_NOTHING);
  if (forced != KZ_FORCE_NOTHING)
    return nest->version == KZ_BY_ROWS ? forced != KZ_FORCE_FLAT : forced == nest->version;
  const int64_t unset = INT64_MIN;
  int64_t value = kz_tuning(thread, nest->name, kz_tuning(thread, "default_threshold", unset));
  return value == unset ? kz_usually_wins(nest) : value <= nest->outer;
}

bool kz_gpu_choose(kz_thread *thread, const kz_threshold *nest) {
  bool fits = nest->shared_bytes <= kz_device_of(thread)->limits.shared_bytes;
  bool taken = fits ? kz_is_wanted(thread, nest) : nest->version != KZ_BY_BLOCKS;
  if (!thread->runtime->logging) return taken;
  FILE *log = thread->runtime->log;
  if (nest->version == KZ_BY_BLOCKS && !fits)
    fprintf(log, "Skipped %s: it needs %" PRId64 " bytes of shared memory.\n", nest->name,
            nest->shared_bytes);
  else
    fprintf(log, "Compared %s <= %" PRId64 ": %s.\n", nest->name, nest->outer,
            taken ? "true" : "false");
  return taken;
}
