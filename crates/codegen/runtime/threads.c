// The thread pool.
//
// The caller offers an operation to each worker, and withdraws the offers that nobody has taken
// once the chunks run out. So it never waits for a worker that is asleep or descheduled, unless
// that one has begun.
//
// An operation inside another is an errand: its thread runs it, and asks any that are idle to help.
// They get its outermost errand with work left, whose chunks are the longest.
#include "internal.h"

#include <sched.h>
#include <unistd.h>

#define KZ_MAIN_STACK ((size_t)1 << 30)
#define KZ_WORKER_STACK ((size_t)128 << 20)
#define KZ_LEAST_STACK ((size_t)4 << 20)
#define KZ_SPINS 2000  // some tens of microseconds
#define KZ_YIELDS 1000 // and then some hundreds, in which others may have the core
#define KZ_ERRAND_CHUNKS 4 // fewer are over before help arrives

#define KZ_OWN_LINE __attribute__((aligned(KZ_CACHE_LINE)))
#define KZ_LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define KZ_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

enum { KZ_IDLE, KZ_OFFERED, KZ_WORKING };

// Of several failures, it keeps that of the lowest chunk.
typedef struct {
  int64_t chunk; // or INT64_MAX
  kz_thread_state *holder; // an errand's is allocated on failure, to keep its frame small
} kz_first_failure;

struct kz_errand {
  kz_task task;
  const void *captured;
  int64_t next, chunks;
  int helpers;
  kz_first_failure failure;
  kz_errand *outer; // on the same thread
};

typedef struct {
  int64_t next KZ_OWN_LINE, end; // its share of the chunks
  int status KZ_OWN_LINE;
  kz_errand *asked_for; // until it takes the errand, or the asker withdraws it
  bool waiting;         // for anything, and so free to help
  bool parked;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  pthread_t handle;
  kz_thread_state state KZ_OWN_LINE;
} kz_worker;

// Worker 0 stands for the caller. That has a state of its own, so this one holds the failure.
struct kz_pool {
  kz_task task;
  const void *captured;
  void *constants;
  uint64_t turn;
  int shares, size;
  bool stopping, busy;
  bool doomed; // some chunk has failed, so help would only fail again, and hold more memory
  kz_first_failure failure;
  pthread_mutex_t failure_lock;
  kz_worker workers[];
};

// Lets a little time pass. False once a wait has gone on long enough to be worth sleeping.
static inline bool kz_relax(int *round) {
  if (*round >= KZ_SPINS) {
    sched_yield();
  } else {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
  }
  return *round < KZ_SPINS + KZ_YIELDS && ++*round;
}

static void kz_wake(kz_worker *worker) {
  if (!KZ_LOAD(worker->parked)) return;
  pthread_mutex_lock(&worker->lock);
  KZ_STORE(worker->parked, false);
  pthread_mutex_unlock(&worker->lock);
  pthread_cond_signal(&worker->wake);
}

static bool kz_answer_offer(kz_worker *worker, int status) {
  int offered = KZ_OFFERED;
  return __atomic_compare_exchange_n(&worker->status, &offered, status, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

static void kz_copy_failure(kz_thread_state *to, const kz_thread_state *from) {
  memcpy(to->message, from->message, from->message_length + 1);
  to->message_length = from->message_length;
  to->status = from->status;
}

static void kz_keep_failure(kz_first_failure *first, kz_thread *thread, int64_t chunk) {
  pthread_mutex_lock(&thread->runtime->pool->failure_lock);
  KZ_STORE(thread->runtime->pool->doomed, true);
  if (chunk < first->chunk) {
    if (!first->holder) first->holder = malloc(sizeof *first->holder);
    if (first->holder) kz_copy_failure(first->holder, kz_state(thread));
    KZ_STORE(first->chunk, chunk);
  }
  pthread_mutex_unlock(&thread->runtime->pool->failure_lock);
}

// False once the errand has no chunk left that matters.
static bool kz_run_errand_chunk(kz_errand *errand, kz_thread *thread) {
  int64_t chunk = __atomic_fetch_add(&errand->next, 1, __ATOMIC_RELAXED);
  if (chunk >= errand->chunks || chunk > KZ_LOAD(errand->failure.chunk)) return false;
  if (errand->task(thread, errand->captured, chunk, 0))
    kz_keep_failure(&errand->failure, thread, chunk);
  return true;
}

static bool kz_change_request(kz_worker *worker, kz_errand *from, kz_errand *to) {
  return __atomic_compare_exchange_n(&worker->asked_for, &from, to, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

// Whether it was asked to.
static bool kz_lend_a_hand(kz_worker *self, kz_thread *thread) {
  kz_errand *errand = KZ_LOAD(self->asked_for);
  if (!errand || !kz_change_request(self, errand, NULL)) return false;
  KZ_STORE(self->waiting, false);
  thread->constants = thread->runtime->pool->constants;
  kz_state(thread)->turn = thread->runtime->pool->turn;
  while (kz_run_errand_chunk(errand, thread)) continue;
  KZ_STORE(self->waiting, true);
  __atomic_fetch_sub(&errand->helpers, 1, __ATOMIC_SEQ_CST);
  return true;
}

static kz_errand *kz_outermost_with_work(kz_errand *errand) {
  kz_errand *found = NULL;
  // The innermost keeps a chunk for its own thread.
  for (int kept = 1; errand; errand = errand->outer, kept = 0)
    if (KZ_LOAD(errand->next) + KZ_LOAD(errand->helpers) + kept < errand->chunks) found = errand;
  return found;
}

static void kz_ask_for_help(kz_pool *pool, kz_errand *innermost) {
  for (kz_worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
    if (!KZ_LOAD(worker->waiting) || KZ_LOAD(worker->asked_for)) continue;
    kz_errand *errand = KZ_LOAD(pool->doomed) ? NULL : kz_outermost_with_work(innermost);
    if (!errand) return;
    if (!kz_change_request(worker, NULL, errand)) continue;
    __atomic_fetch_add(&errand->helpers, 1, __ATOMIC_SEQ_CST);
    kz_wake(worker);
  }
}

static int kz_run_errand(kz_thread *thread, kz_task task, const void *captured, int64_t chunks) {
  kz_pool *pool = thread->runtime->pool;
  kz_thread_state *state = kz_state(thread);
  kz_errand errand = {task, captured, 0, chunks, 0, {INT64_MAX, NULL}, state->errand};
  state->errand = &errand;
  do kz_ask_for_help(pool, &errand);
  while (kz_run_errand_chunk(&errand, thread));
  state->errand = errand.outer;
  for (int i = 0; i < pool->size && KZ_LOAD(errand.helpers); i++)
    if (kz_change_request(&pool->workers[i], &errand, NULL))
      __atomic_fetch_sub(&errand.helpers, 1, __ATOMIC_SEQ_CST);
  if (KZ_LOAD(errand.helpers)) {
    kz_worker *self = &pool->workers[state->worker];
    KZ_STORE(self->waiting, true);
    for (int round = 0; KZ_LOAD(errand.helpers);)
      if (!kz_lend_a_hand(self, thread)) kz_relax(&round);
    KZ_STORE(self->waiting, false);
  }
  if (errand.failure.chunk == INT64_MAX) return 0;
  if (!errand.failure.holder) return kz_out_of_memory(thread);
  kz_copy_failure(state, errand.failure.holder);
  free(errand.failure.holder);
  return 1;
}

// After any waking it spins again: an offer that was withdrawn is likely followed by another.
static void kz_await_status(kz_worker *self, kz_thread *thread, const kz_worker *watched,
                            int status) {
  KZ_STORE(self->waiting, true);
  for (int round = 0; KZ_LOAD(watched->status) != status;) {
    if (kz_lend_a_hand(self, thread)) round = 0;
    if (kz_relax(&round)) continue;
    pthread_mutex_lock(&self->lock);
    KZ_STORE(self->parked, true);
    if (KZ_LOAD(watched->status) != status && !KZ_LOAD(self->asked_for))
      pthread_cond_wait(&self->wake, &self->lock);
    KZ_STORE(self->parked, false);
    pthread_mutex_unlock(&self->lock);
    round = 0;
  }
  KZ_STORE(self->waiting, false);
}

// Chunks below a failed one still run, so the failure that is reported never depends on timing.
static void kz_work(kz_pool *pool, kz_thread *thread, int index) {
  for (int visited = 0; visited < pool->shares; visited++) {
    kz_worker *owner = &pool->workers[(index + visited) % pool->shares];
    while (__atomic_load_n(&owner->next, __ATOMIC_RELAXED) < owner->end) {
      int64_t chunk = __atomic_fetch_add(&owner->next, 1, __ATOMIC_RELAXED);
      if (chunk >= owner->end || chunk > KZ_LOAD(pool->failure.chunk)) break;
      if (pool->task(thread, pool->captured, chunk, index))
        kz_keep_failure(&pool->failure, thread, chunk);
    }
  }
}

static int kz_run_shared(kz_thread *thread, kz_task task, const void *captured, int64_t chunks,
                         int workers, bool in_order) {
  if (workers > thread->workers) workers = thread->workers;
  if (workers > chunks) workers = (int)chunks;
  if (workers <= 1) {
    for (int64_t chunk = 0; chunk < chunks; chunk++)
      if (task(thread, captured, chunk, 0)) return 1;
    return 0;
  }

  kz_pool *pool = thread->runtime->pool;
  pool->task = task;
  pool->captured = captured;
  pool->constants = thread->constants;
  pool->turn = kz_state(thread)->turn;
  pool->shares = in_order ? 1 : workers;
  int64_t start = 0, each = chunks / pool->shares, extra = chunks % pool->shares;
  for (int i = 0; i < pool->shares; i++) {
    pool->workers[i].next = start;
    pool->workers[i].end = start += each + (i < extra);
  }
  pool->busy = true;
  for (int i = 1; i < workers; i++) KZ_STORE(pool->workers[i].status, KZ_OFFERED);
  for (int i = 1; i < workers; i++) kz_wake(&pool->workers[i]);

  int available = thread->workers;
  thread->workers = 1;
  kz_work(pool, thread, 0);
  for (int i = 1; i < workers; i++)
    if (!kz_answer_offer(&pool->workers[i], KZ_IDLE))
      kz_await_status(&pool->workers[0], thread, &pool->workers[i], KZ_IDLE);
  thread->workers = available;
  pool->busy = false;
  if (pool->failure.chunk == INT64_MAX) return 0;
  pool->failure.chunk = INT64_MAX;
  KZ_STORE(pool->doomed, false);
  kz_copy_failure(kz_state(thread), &pool->workers[0].state);
  return 1;
}

int kz_parallel(kz_thread *thread, kz_task task, const void *captured, int64_t chunks,
                int workers) {
  return kz_run_shared(thread, task, captured, chunks, workers, false);
}

int kz_parallel_anywhere(kz_thread *thread, kz_task task, const void *captured, int64_t chunks,
                         int workers) {
  kz_pool *pool = thread->runtime->pool;
  if (chunks >= KZ_ERRAND_CHUNKS && pool && pool->busy)
    return kz_run_errand(thread, task, captured, chunks);
  return kz_run_shared(thread, task, captured, chunks, workers, false);
}

int kz_fork(kz_thread *thread, kz_task task, const void *captured, int64_t chunks) {
  kz_pool *pool = thread->runtime->pool;
  if (chunks > 1 && pool && pool->busy) return kz_run_errand(thread, task, captured, chunks);
  return kz_run_shared(thread, task, captured, chunks, thread->workers, false);
}

int kz_parallel_in_order(kz_thread *thread, kz_task task, const void *captured, int64_t chunks,
                         int workers) {
  return kz_run_shared(thread, task, captured, chunks, workers, true);
}

int kz_await_turn(kz_thread *thread, const int64_t *turn, int64_t chunk) {
  for (int round = 0; __atomic_load_n(turn, __ATOMIC_ACQUIRE) != chunk; kz_relax(&round))
    if (KZ_LOAD(thread->runtime->pool->failure.chunk) < chunk)
      return kz_fail(thread, "An earlier chunk has failed.\n");
  return 0;
}

// Starts a thread with as much of `wanted` for a stack as the system grants. Returns an `errno`.
static int kz_spawn(pthread_t *handle, size_t wanted, void *(*run)(void *), void *argument) {
  int error = 0;
  for (size_t size = wanted; size >= KZ_LEAST_STACK; size /= 2) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    error = pthread_create(handle, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    if (!error) break;
  }
  return error;
}

static void *kz_serve(void *argument) {
  kz_worker *self = argument;
  kz_pool *pool = self->state.thread.runtime->pool;
  self->state.thread.stack_limit = kz_stack_limit();
  for (;;) {
    kz_await_status(self, &self->state.thread, self, KZ_OFFERED);
    if (!kz_answer_offer(self, KZ_WORKING)) continue;
    if (pool->stopping) return NULL;
    self->state.thread.constants = pool->constants;
    self->state.turn = pool->turn;
    kz_work(pool, &self->state.thread, self->state.worker);
    KZ_STORE(self->status, KZ_IDLE);
    kz_wake(&pool->workers[0]);
  }
}

static int kz_available_cores(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (int)online : 1;
}

// Gives the runtime its workers, the caller included, or as many as can be started.
static int kz_start_pool(kz_thread *thread) {
  int count = thread->runtime->threads > 0 ? thread->runtime->threads : kz_available_cores();
  void *memory;
  size_t bytes = sizeof(kz_pool) + (size_t)count * sizeof(kz_worker);
  if (posix_memalign(&memory, KZ_CACHE_LINE, bytes))
    return kz_fail(thread, "Out of memory: cannot start %d threads.\n", count);
  kz_pool *pool = thread->runtime->pool = memset(memory, 0, bytes);
  pool->failure = (kz_first_failure){INT64_MAX, &pool->workers[0].state};
  pthread_mutex_init(&pool->failure_lock, NULL);
  for (int i = 0; i < count; i++) {
    kz_worker *worker = &pool->workers[i];
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->wake, NULL);
    worker->state.worker = i;
    worker->state.thread = (kz_thread){.runtime = thread->runtime, .workers = 1};
    if (i > 0 && kz_spawn(&worker->handle, KZ_WORKER_STACK, kz_serve, worker)) break;
    pool->size = i + 1;
  }
  return 0;
}

// The workers' free blocks stay in the ledger until the runtime is trimmed.
static void kz_stop_pool(kz_runtime *runtime) {
  kz_pool *pool = runtime->pool;
  if (!pool) return;
  pool->stopping = true;
  for (int i = 1; i < pool->size; i++) {
    KZ_STORE(pool->workers[i].status, KZ_OFFERED);
    kz_wake(&pool->workers[i]);
  }
  for (int i = 1; i < pool->size; i++) pthread_join(pool->workers[i].handle, NULL);
  for (int i = 0; i < pool->size; i++) {
    pthread_mutex_destroy(&pool->workers[i].lock);
    pthread_cond_destroy(&pool->workers[i].wake);
  }
  pthread_mutex_destroy(&pool->failure_lock);
  free(pool);
  runtime->pool = NULL;
}
