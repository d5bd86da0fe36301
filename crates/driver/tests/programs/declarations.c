// Compiles only if our declarations of a driver's functions and constants are the vendor's.
#define SAME_FUNCTION(result, name, parameters) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#define SAME_CONSTANT(name, value) _Static_assert((name) == (value), #name);

#if defined(CUDA) ? !__has_include(<cuda.h>) : !__has_include(<CL/cl.h>)
#error HEADER_IS_MISSING
#elif defined(CUDA)
#include <cuda.h>
#include <nvrtc.h>

#include "gpu/cuda_api.h"

KZ_CUDA_FUNCTIONS(SAME_FUNCTION)
KZ_NVRTC_FUNCTIONS(SAME_FUNCTION)
KZ_CUDA_CONSTANTS(SAME_CONSTANT)
#else
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "gpu/opencl_api.h"

KZ_OPENCL_FUNCTIONS(SAME_FUNCTION)
KZ_OPENCL_CONSTANTS(SAME_CONSTANT)
#endif
