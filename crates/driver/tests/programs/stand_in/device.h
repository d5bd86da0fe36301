// CUDA's built-ins, in C++ for the CPU. Blocks run one after another. A block's threads are
// coroutines, which take turns at barriers and shuffles.
#include <math.h>
#include <ucontext.h>

#include <utility>

#define __CUDACC_RTC__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ thread_local

static struct { unsigned x; } threadIdx, blockIdx, blockDim, gridDim;
thread_local unsigned long long dynamic_shared[(48 << 10) / 8];

static struct {
  ucontext_t context;
  bool done;
  unsigned offered;
  char stack[64 << 10];
} threads[1024];

struct Meeting {
  unsigned arrived, round;
};

static Meeting block_meeting, warp_meetings[32];
static ucontext_t scheduler;
static bool progress;
static void (*kernel_now)(void **);
static void **arguments_now;

static void meet(Meeting &meeting, unsigned count) {
  unsigned round = meeting.round;
  progress = true;
  if (++meeting.arrived == count) meeting = {0, round + 1};
  while (meeting.round == round) swapcontext(&threads[threadIdx.x].context, &scheduler);
}

static void __syncthreads() { meet(block_meeting, blockDim.x); }
static void __threadfence() {}

static unsigned __shfl_up_sync(unsigned mask, unsigned word, unsigned distance) {
  threads[threadIdx.x].offered = word;
  meet(warp_meetings[threadIdx.x / 32], 32);
  if (threadIdx.x % 32 >= distance) word = threads[threadIdx.x - distance].offered;
  meet(warp_meetings[threadIdx.x / 32], 32);
  return word;
}

static void run_thread() {
  kernel_now(arguments_now);
  progress = threads[threadIdx.x].done = true;
}

// Fails if some threads wait for others that will never come.
static bool run_block() {
  for (unsigned i = 0; i < blockDim.x; i++) {
    threads[i].done = false;
    getcontext(&threads[i].context);
    threads[i].context.uc_stack.ss_sp = threads[i].stack;
    threads[i].context.uc_stack.ss_size = sizeof threads[i].stack;
    threads[i].context.uc_link = &scheduler;
    makecontext(&threads[i].context, run_thread, 0);
  }
  for (bool waiting = true; waiting;) {
    waiting = progress = false;
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
      if (!threads[threadIdx.x].done) swapcontext(&scheduler, &threads[threadIdx.x].context);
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
