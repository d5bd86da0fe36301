// The whole host runtime, as one translation unit.
#include "internal.h"

#include "failure.c"
#include "memory.c"
#include "profile.c"
#include "threads.c"
#include "value_print.c"
#include "value_read.c"
#include "options.c"
#include "main.c"
