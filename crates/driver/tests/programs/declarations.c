// Compiles only if our declarations of a driver's functions and constants are the vendor's.
#define SAME_FUNCTION(member, name, result, parameters) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#define SAME_CONSTANT(ours, theirs, value) _Static_assert((theirs) == (value), #theirs);

#if defined(CUDA) && __has_include(<cuda.h>)
#include <cuda.h>
#include <nvrtc.h>

#include "gpu/cuda_api.h"
#elif defined(HIP) && __has_include(<hip/hiprtc.h>)
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include "gpu/hip_api.h"
#elif defined(OPENCL) && __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "gpu/opencl_api.h"
#else
#error HEADER_IS_MISSING
#endif

KZ_VENDOR_FUNCTIONS(SAME_FUNCTION)
KZ_VENDOR_CONSTANTS(SAME_CONSTANT)
#ifndef OPENCL
KZ_COMPILER_FUNCTIONS(SAME_FUNCTION)
#endif
