// A list of a runtime's blocks.
//
// Generated code that fails returns at once, and releases nothing. Each block therefore carries the
// turn in which it was allocated, and the runtime finds it here. Host blocks are listed while they
// exist, and others while they are in use. These functions need the pool's lock.
#include "internal.h"

static bool kz_make_room(kz_ledger *ledger) {
  if (ledger->count < ledger->capacity) return true;
  if (ledger->capacity > INT32_MAX / 4) return false;
  int capacity = 2 * ledger->capacity + 64;
  kz_block **blocks = realloc(ledger->blocks, (size_t)capacity * sizeof *blocks);
  if (blocks) ledger->blocks = blocks, ledger->capacity = capacity;
  return blocks != NULL;
}

static void kz_list(kz_ledger *ledger, kz_block *block) {
  ledger->blocks[block->place = ledger->count++] = block;
}

// The last block takes its place, so a walk that removes blocks goes from the end.
static void kz_unlist(kz_ledger *ledger, kz_block *block) {
  kz_block *last = ledger->blocks[--ledger->count];
  ledger->blocks[last->place = block->place] = last;
}
