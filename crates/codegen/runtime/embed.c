// Opens and closes runtimes, and lets threads take turns on them.
#include "internal.h"

// The open runtimes, which a `fork` must not catch in the middle of a call.
static pthread_mutex_t kz_registry_lock = PTHREAD_MUTEX_INITIALIZER;
static kz_runtime *kz_registry;

static void kz_before_fork(void) {
  pthread_mutex_lock(&kz_registry_lock);
  for (kz_runtime *each = kz_registry; each; each = each->next) pthread_mutex_lock(&each->lock);
}

static void kz_after_fork(void) {
  for (kz_runtime *each = kz_registry; each; each = each->next) pthread_mutex_unlock(&each->lock);
  pthread_mutex_unlock(&kz_registry_lock);
}

// The workers are gone, and the next call starts others.
static void kz_after_fork_in_child(void) {
  for (kz_runtime *each = kz_registry; each; each = each->next) free(each->pool), each->pool = NULL;
  kz_after_fork();
}

static void kz_watch_forks(void) {
  pthread_atfork(kz_before_fork, kz_after_fork, kz_after_fork_in_child);
}

kz_runtime *kz_open(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static const kz_gpu_config gpu = {.default_cache = true};
  kz_runtime *runtime = calloc(1, sizeof *runtime);
  if (!runtime) return NULL;
  runtime->caller.thread = (kz_thread){.runtime = runtime, .workers = 1};
  runtime->log = stderr;
  runtime->gpu = &gpu;
  pthread_mutex_init(&runtime->lock, NULL);
  pthread_mutex_init(&runtime->large.lock, NULL);
  pthread_once(&once, kz_watch_forks);
  pthread_mutex_lock(&kz_registry_lock);
  runtime->next = kz_registry;
  kz_registry = runtime;
  pthread_mutex_unlock(&kz_registry_lock);
  return runtime;
}

static inline kz_thread *kz_enter(kz_runtime *runtime) {
  pthread_mutex_lock(&runtime->lock);
  return &runtime->caller.thread;
}

// Ends a turn whose outcome is `failed`, and gives its `kz_status`.
static int kz_leave(kz_thread *thread, int failed, char **error) {
  kz_runtime *runtime = thread->runtime;
  int status = failed ? kz_state(thread)->status : KZ_OK;
  if (failed && error) *error = strdup(kz_state(thread)->message);
  kz_block *dropped = runtime->dropped;
  runtime->dropped = NULL;
  pthread_mutex_unlock(&runtime->lock);
  if (dropped) kz_notify_owners(dropped);
  return status;
}

void kz_free_error(char *error) { free(error); }

void kz_set_threads(kz_runtime *runtime, int count) {
  kz_thread *thread = kz_enter(runtime);
  if (count != runtime->threads) kz_stop_pool(runtime);
  runtime->threads = count;
  kz_leave(thread, 0, NULL);
}

void kz_trim(kz_runtime *runtime) {
  kz_thread *thread = kz_enter(runtime);
  kz_stop_pool(runtime);
  kz_space_trim(thread);
  kz_free_unused(thread);
  runtime->large.peak = runtime->large.wanted;
  runtime->large.small_peak = runtime->large.small_held;
  kz_leave(thread, 0, NULL);
}

void kz_close(kz_runtime *runtime) {
  pthread_mutex_lock(&kz_registry_lock);
  kz_runtime **link = &kz_registry;
  while (*link != runtime) link = &(*link)->next;
  *link = runtime->next;
  pthread_mutex_unlock(&kz_registry_lock);

  kz_thread *thread = kz_enter(runtime);
  kz_stop_pool(runtime);
  kz_release_turn(thread, KZ_EVERY_TURN);
  kz_space_close(thread);
  kz_release_turn(thread, KZ_NO_TURN);
  kz_free_unused(thread);
  kz_leave(thread, 0, NULL);
  pthread_mutex_destroy(&runtime->lock);
  pthread_mutex_destroy(&runtime->large.lock);
  free(runtime->large.ledger.blocks);
  free(runtime->profile.rows);
  free(runtime);
}

int kz_sync(kz_runtime *runtime, char **error) {
  kz_thread *thread = kz_enter(runtime);
  return kz_leave(thread, kz_space_finish(thread), error);
}

int kz_new_buffer(kz_runtime *runtime, const void *data, int64_t bytes, kz_buffer *buffer,
                  char **error) {
  kz_thread *thread = kz_enter(runtime);
  return kz_leave(thread, kz_fill_new(thread, data, bytes, buffer), error);
}

int kz_wrap(kz_runtime *runtime, void *data, int64_t bytes, void (*release)(void *owner),
            void *owner, kz_buffer *buffer, char **error) {
  kz_thread *thread = kz_enter(runtime);
  return kz_leave(thread, kz_wrap_foreign(thread, data, bytes, release, owner, buffer), error);
}

int kz_read(kz_runtime *runtime, kz_buffer buffer, int64_t offset, int64_t bytes, void *into,
            char **error) {
  kz_thread *thread = kz_enter(runtime);
  return kz_leave(thread, kz_space_read(thread, into, buffer, offset, bytes), error);
}

int kz_unshare(kz_runtime *runtime, kz_buffer *buffer, int64_t bytes, char **error) {
  kz_thread *thread = kz_enter(runtime);
  return kz_leave(thread, !kz_is_sole(*buffer) && kz_replace_by_copy(thread, buffer, bytes), error);
}

void kz_keep(kz_runtime *runtime, kz_block *block) {
  kz_thread *thread = kz_enter(runtime);
  kz_retain(block);
  kz_leave(thread, 0, NULL);
}

void kz_drop(kz_runtime *runtime, kz_block *block) {
  kz_thread *thread = kz_enter(runtime);
  kz_release(thread, block);
  kz_leave(thread, 0, NULL);
}
