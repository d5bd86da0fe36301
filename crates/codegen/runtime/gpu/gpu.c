// The whole GPU runtime, as one translation unit.
#include "driver.h"

#include "nvrtc.c"
#include "cuda.c"
#include "opencl.c"
#include "device_memory.c"
#include "device.c"
#include "operations.c"
