// The part of the runtime that every back end and every host has. A translation unit adds the space
// where arrays live: `host_space.c` or `gpu/space.c`.
#include "internal.h"

#include "failure.c"
#include "ledger.c"
#include "memory.c"
#include "profile.c"
#include "stack.c"
#include "threads.c"
#include "tuning.c"
#include "value_print.c"
#include "buffers.c"
#include "embed.c"
#include "instance.c"
