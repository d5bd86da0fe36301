// CUDA's and HIP's built-ins, in C++ for the CPU. Blocks run one after another. A block's threads are
// coroutines, which take turns at barriers and shuffles.
#include <math.h>
#include <ucontext.h>

#include <utility>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ thread_local

static struct { unsigned x; } threadIdx, blockIdx, blockDim, gridDim;
thread_local unsigned long long dynamic_shared[(227 << 10) / 8];

// `swapcontext` would make a system call at each turn, so it only starts a thread.
typedef void *Place[5];

static struct {
  Place place;
  bool started, done;
  unsigned offered;
} threads[1024];
alignas(16) static char stacks[1024][256 << 10];

struct Meeting {
  unsigned arrived, round;
};

static Meeting block_meeting, warp_meetings[32];
static Place scheduler;
static bool progress;
static void (*kernel_now)(void **);
static void **arguments_now;

__attribute__((noinline)) static void jump(Place to) { __builtin_longjmp(to, 1); }

__attribute__((noinline)) static void yield() {
  if (!__builtin_setjmp(threads[threadIdx.x].place)) jump(scheduler);
}

static void run_thread() {
  for (;; yield()) {
    kernel_now(arguments_now);
    progress = threads[threadIdx.x].done = true;
  }
}

__attribute__((noinline)) static void resume() {
  static ucontext_t start;
  if (__builtin_setjmp(scheduler)) return;
  if (std::exchange(threads[threadIdx.x].started, true)) jump(threads[threadIdx.x].place);
  getcontext(&start);
  start.uc_stack.ss_sp = stacks[threadIdx.x];
  start.uc_stack.ss_size = sizeof *stacks;
  makecontext(&start, run_thread, 0);
  setcontext(&start);
}

static void meet(Meeting &meeting, unsigned count) {
  unsigned round = meeting.round;
  progress = true;
  if (++meeting.arrived == count) meeting = {0, round + 1};
  while (meeting.round == round) yield();
}

static void __syncthreads() { meet(block_meeting, blockDim.x); }
static void __syncwarp(unsigned mask = -1) { meet(warp_meetings[threadIdx.x / 32], 32); }
static void __threadfence() {}
static void __threadfence_block() {}

// The word of another lane of the warp, or the thread's own where there is no such lane.
static unsigned shuffle(unsigned word, int lane) {
  threads[threadIdx.x].offered = word;
  __syncwarp();
  if (0 <= lane && lane < 32) word = threads[threadIdx.x / 32 * 32 + lane].offered;
  __syncwarp();
  return word;
}

#define LANE ((int)threadIdx.x % 32)
#ifdef __HIPCC_RTC__
#define SHUFFLE(name, lane)                                  \
  static unsigned name(unsigned word, int by, int width) {   \
    return width == 32 ? shuffle(word, lane) : (abort(), 0); \
  }
#define __hip_atomic_load(at, ...) (*(at))
#define __hip_atomic_store(at, word, ...) (*(at) = (word))
#else
#define SHUFFLE(name, lane) \
  static unsigned name##_sync(unsigned mask, unsigned word, int by) { return shuffle(word, lane); }
#endif
SHUFFLE(__shfl, by)
SHUFFLE(__shfl_up, LANE - by)
SHUFFLE(__shfl_down, LANE + by)
SHUFFLE(__shfl_xor, LANE ^ by)

// Fails if some threads wait for others that will never come. Every other block takes its threads
// backwards, which shows a missing barrier.
static bool run_block() {
  static bool backwards;
  backwards = !backwards;
  for (unsigned i = 0; i < blockDim.x; i++) threads[i].done = false;
  for (bool waiting = true; waiting;) {
    waiting = progress = false;
    for (unsigned i = 0; i < blockDim.x; i++) {
      threadIdx.x = backwards ? blockDim.x - 1 - i : i;
      if (!threads[threadIdx.x].done) resume();
      waiting |= !threads[threadIdx.x].done;
    }
    if (!progress) return false;
  }
  return true;
}

template <class... Parameters, size_t... positions>
static void call(void (*kernel)(Parameters...), void **arguments, std::index_sequence<positions...>) {
  kernel(*(Parameters *)arguments[positions]...);
}

template <class... Parameters> static void call(void (*kernel)(Parameters...), void **arguments) {
  call(kernel, arguments, std::index_sequence_for<Parameters...>());
}

#define EXPORT(kernel)                                                                \
  extern "C" int launch_##kernel(unsigned blocks, unsigned block, void **arguments) { \
    kernel_now = [](void **given) { call(kernel, given); };                           \
    arguments_now = arguments, gridDim.x = blocks, blockDim.x = block;                \
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)                           \
      if (!run_block()) return 0;                                                     \
    return 1;                                                                         \
  }

#define ATOMIC(name, combined)                                 \
  template <class T, class U> static T name(T *at, U given) {  \
    T old = *at, value = given;                                \
    *at = combined;                                            \
    return old;                                                \
  }

ATOMIC(atomicAdd, old + value)
ATOMIC(atomicMin, old < value ? old : value)
ATOMIC(atomicMax, old < value ? value : old)
ATOMIC(atomicAnd, old & value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)

template <class T, class U, class V> static T atomicCAS(T *at, U expected, V value) {
  return *at == (T)expected ? std::exchange(*at, (T)value) : *at;
}

#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __clz(x) ((x) ? __builtin_clz(x) : 32)
#define __clzll(x) ((x) ? __builtin_clzll(x) : 64)
#define __mul64hi(a, b) ((__int128)(a) * (b) >> 64)
#define __umul64hi(a, b) ((unsigned __int128)(a) * (b) >> 64)

// The only inline PTX converts `a` to `result`, between f32 and the bits of an f16.
union Half {
  unsigned short bits;
  _Float16 number;
};
static void convert(float &result, unsigned short a) { result = Half{a}.number; }
static void convert(unsigned short &result, float a) { result = Half{.number = (_Float16)a}.bits; }
#define asm(...) convert(result, a)
