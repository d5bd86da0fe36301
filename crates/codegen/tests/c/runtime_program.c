// A program written as generated code would be, whose entry points exercise the runtime.
#include "runtime.c"
#include "host_space.c"
#include "main.c"

#include <sys/resource.h>

#define ENTRY(name) static int name(kz_thread *thread, const kz_value *in, kz_value *out)

static void share(kz_value *to, const kz_value *from, int rank) {
  to->buffer = from->buffer;
  kz_retain(to->buffer.block);
  for (int i = 0; i < rank; i++) to->shape[i] = from->shape[i];
}

ENTRY(echo) {
  out[0].scalar = in[0].scalar;
  share(&out[1], &in[1], 2);
  share(&out[2], &in[2], 1);
  return 0;
}

ENTRY(increment) {
  for (int64_t i = 0; i < in->shape[0]; i++) ((int64_t *)in->buffer.data)[i]++;
  share(out, in, 1);
  return 0;
}

ENTRY(tuned) { return out->scalar.i64 = kz_tuning(thread, "knob", 7), 0; }

typedef struct {
  int64_t first_bad, *turn, *total;
} job;

static int add_chunk(kz_thread *thread, const void *captured, int64_t chunk, int worker) {
  const job *work = captured;
  if (chunk >= work->first_bad) return kz_fail(thread, "Chunk %d.", (int)chunk);
  __atomic_fetch_add(work->total, chunk, __ATOMIC_RELAXED);
  return 0;
}

static int add_in_turn(kz_thread *thread, const void *captured, int64_t chunk, int worker) {
  const job *work = captured;
  if (chunk == work->first_bad) return kz_fail(thread, "Chunk %d.", (int)chunk);
  if (kz_await_turn(thread, work->turn, chunk)) return 1;
  *work->total += chunk;
  kz_pass_turn(work->turn, chunk);
  return 0;
}

// Sums the chunk numbers of operations of every size below 200, both ways.
ENTRY(sums) {
  out[0].scalar.i64 = out[1].scalar.i64 = 0;
  for (int64_t chunks = 0; chunks < 200; chunks++) {
    int64_t turn = 0;
    job any = {in[0].scalar.i64, NULL, &out[0].scalar.i64};
    job ordered = {in[1].scalar.i64, &turn, &out[1].scalar.i64};
    if (kz_parallel(thread, add_chunk, &any, 199 - chunks, thread->workers)) return 1;
    if (kz_parallel_in_order(thread, add_in_turn, &ordered, 199 - chunks, thread->workers))
      return 1;
  }
  return 0;
}

static int64_t page_faults(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

// Fills blocks of sizes up to the given one, and returns the page faults of the last round.
ENTRY(churn) {
  for (int round = 0; round < 4; round++) {
    int64_t before = page_faults();
    for (int64_t bytes = in->scalar.i64; bytes > 0; bytes = bytes * 5 / 7) {
      kz_buffer buffer = kz_alloc(thread, bytes, 1);
      if (!buffer.block) return 1;
      if ((uintptr_t)buffer.data % 64) return kz_fail(thread, "Misaligned.");
      __builtin_memset(buffer.data, 1, (size_t)bytes);
      kz_release(thread, buffer.block);
    }
    out->scalar.i64 = page_faults() - before;
  }
  return 0;
}

#define SIGNATURES(...) (const kz_signature[]){__VA_ARGS__}
#define ECHOED \
  SIGNATURES({"n", "i8", KZ_I8}, {"grid", "[][]f32", KZ_F32, 2}, {"text", "[]u8", KZ_U8, 1})
#define NUMBERS SIGNATURES({"a", "i64", KZ_I64}, {"b", "i64", KZ_I64})
#define CONSUMED SIGNATURES({"xs", "*[]i64", KZ_I64, 1, true})

static int initialise(kz_thread *thread) { return 0; }

static const kz_entry entries[] = {{"main", 3, 3, ECHOED, ECHOED, echo},
                                   {"increment", 1, 1, CONSUMED, CONSUMED, increment},
                                   {"tuned", 0, 1, NULL, NUMBERS, tuned},
                                   {"sums", 2, 2, NUMBERS, NUMBERS, sums},
                                   {"churn", 1, 1, NUMBERS, NUMBERS, churn}};

const kz_program *kz_compiled_program(void) {
  static const kz_parameter knob = {"knob", "user"};
  static const kz_program program = {5, entries, 0, initialise, true, NULL, 1, &knob};
  return &program;
}
