// A test double for libamdhip64, on top of that for libcuda.
#include <stdint.h>

#include "gpu/hip_api.h"

#define DECLARE(member, name, result, parameters) result name parameters;
KZ_VENDOR_FUNCTIONS(DECLARE)

// They are called with HIP's types, which are CUDA's in all but name.
kz_outcome cuInit(), cuGetErrorString(), cuDriverGetVersion(), cuDeviceGetCount(), cuDeviceGet(),
    cuDeviceGetName(), cuDeviceTotalMem_v2(), cuDevicePrimaryCtxRetain(), cuCtxPushCurrent_v2(),
    cuCtxPopCurrent_v2(), cuStreamCreate(), cuStreamDestroy_v2(), cuStreamSynchronize(),
    cuModuleLoadData(), cuModuleUnload(), cuModuleGetFunction(), cuFuncSetAttribute(),
    cuLaunchKernel(), cuMemAlloc_v2(), cuMemAllocManaged(), cuMemFree_v2(), cuMemsetD8Async(),
    cuMemcpyAsync(), cuEventCreate(), cuEventDestroy_v2(), cuEventRecord(), cuEventSynchronize(),
    cuEventElapsedTime(), cuMemsetD32Async();

#define SHARED_BYTES (64 << 10)
#define CUDA_DYNAMIC_SHARED_LIMIT 8

static _Thread_local int current;

static void enter(void) {
  void *context;
  cuDevicePrimaryCtxRetain(&context, current);
  cuCtxPushCurrent_v2(context);
}

static kz_outcome leave(kz_outcome status) {
  void *context;
  return cuCtxPopCurrent_v2(&context), status;
}

#define AS(call) { return enter(), leave(call); }

kz_outcome hipGetDevice(int *device) { return *device = current, 0; }
kz_outcome hipSetDevice(int device) { return current = device, 0; }

const char *hipGetErrorString(kz_outcome status) {
  const char *text;
  return cuGetErrorString(status, &text), text;
}

kz_outcome hipDeviceGetAttribute(int *value, unsigned attribute, int device) {
  switch (attribute) {
  case KZ_THREADS_PER_BLOCK: return *value = 1024, 0;
  case KZ_THREADS_PER_PROCESSOR: return *value = 2048, 0;
  case KZ_SHARED_PER_BLOCK: return *value = SHARED_BYTES, 0;
  case KZ_PROCESSORS: return *value = 2, 0;
  case KZ_ARCHITECTURE_MAJOR: return *value = 9, 0;
  case KZ_ARCHITECTURE_MINOR: case KZ_HAS_UNIFIED_MEMORY: return *value = 0;
  default: return 1;
  }
}

kz_outcome hipInit(unsigned flags) AS(cuInit(flags))
kz_outcome hipRuntimeGetVersion(int *version) AS(cuDriverGetVersion(version))
kz_outcome hipGetDeviceCount(int *count) AS(cuDeviceGetCount(count))
kz_outcome hipDeviceGet(int *device, int number) AS(cuDeviceGet(device, number))
kz_outcome hipDeviceGetName(char *name, int size, int device) AS(cuDeviceGetName(name, size, device))
kz_outcome hipDeviceTotalMem(size_t *bytes, int device) AS(cuDeviceTotalMem_v2(bytes, device))
kz_outcome hipStreamCreateWithFlags(kz_stream *stream, unsigned flags) AS(cuStreamCreate(stream, flags))
kz_outcome hipStreamDestroy(kz_stream stream) AS(cuStreamDestroy_v2(stream))
kz_outcome hipStreamSynchronize(kz_stream stream) AS(cuStreamSynchronize(stream))
kz_outcome hipModuleLoadData(kz_code *code, const void *image) AS(cuModuleLoadData(code, image))
kz_outcome hipModuleUnload(kz_code code) AS(cuModuleUnload(code))
kz_outcome hipMalloc(kz_address *address, size_t bytes) AS(cuMemAlloc_v2(address, bytes))
kz_outcome hipFree(kz_address address) AS(cuMemFree_v2(address))
kz_outcome hipEventCreateWithFlags(kz_event *event, unsigned flags) AS(cuEventCreate(event, flags))
kz_outcome hipEventDestroy(kz_event event) AS(cuEventDestroy_v2(event))
kz_outcome hipEventRecord(kz_event event, kz_stream stream) AS(cuEventRecord(event, stream))
kz_outcome hipEventSynchronize(kz_event event) AS(cuEventSynchronize(event))

kz_outcome hipEventElapsedTime(float *milliseconds, kz_event start, kz_event end)
    AS(cuEventElapsedTime(milliseconds, start, end))
kz_outcome hipMallocManaged(kz_address *address, size_t bytes, unsigned flags)
    AS(cuMemAllocManaged(address, bytes, flags))
kz_outcome hipMemsetD8Async(kz_address to, unsigned char byte, size_t bytes, kz_stream stream)
    AS(cuMemsetD8Async(to, byte, bytes, stream))
kz_outcome hipMemsetD32Async(kz_address to, int word, size_t count, kz_stream stream)
    AS(cuMemsetD32Async(to, word, count, stream))
kz_outcome hipMemcpyAsync(void *to, const void *from, size_t bytes, unsigned kind, kz_stream stream)
    AS(kind != KZ_ANY_DIRECTION ? 1 : cuMemcpyAsync(to, from, bytes, stream))
kz_outcome hipModuleGetFunction(kz_function *function, kz_code code, const char *name)
    AS(cuModuleGetFunction(function, code, name) ||
       cuFuncSetAttribute(*function, CUDA_DYNAMIC_SHARED_LIMIT, SHARED_BYTES))

kz_outcome hipModuleLaunchKernel(kz_function function, unsigned blocks, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, kz_stream stream,
                                 void **arguments, void **extra)
    AS((uint64_t)blocks * threads > UINT32_MAX
           ? 1
           : cuLaunchKernel(function, blocks, blocks_y, blocks_z, threads, threads_y, threads_z,
                            shared_bytes, stream, arguments, extra))
