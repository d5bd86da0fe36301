// The little of CUDA's driver and of NVRTC that we call, so that building needs no SDK.
#ifndef KZ_CUDA_API_H
#define KZ_CUDA_API_H

#include <stddef.h>

typedef unsigned kz_outcome;
typedef unsigned long long kz_address;
typedef struct CUctx_st *kz_cuda_context;
typedef struct CUmod_st *kz_code;
typedef struct CUfunc_st *kz_function;
typedef struct CUstream_st *kz_stream;
typedef struct CUevent_st *kz_event;
typedef struct _nvrtcProgram *kz_compilation;

#define KZ_VENDOR_CONSTANTS(C)                                                        \
  C(KZ_THREADS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)               \
  C(KZ_PROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                      \
  C(KZ_THREADS_PER_PROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
  C(KZ_ARCHITECTURE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  C(KZ_ARCHITECTURE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  C(KZ_HAS_UNIFIED_MEMORY, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 83)                    \
  C(KZ_SHARED_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)   \
  C(KZ_DYNAMIC_SHARED_LIMIT, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)      \
  C(KZ_FOR_ANY_STREAM, CU_MEM_ATTACH_GLOBAL, 1)

#define KZ_VENDOR_FUNCTIONS(F)                                                             \
  F(initialise, cuInit, kz_outcome, (unsigned))                                            \
  F(describe, cuGetErrorString, kz_outcome, (kz_outcome, const char **))                   \
  F(get_version, cuDriverGetVersion, kz_outcome, (int *))                                  \
  F(count_devices, cuDeviceGetCount, kz_outcome, (int *))                                  \
  F(get_device, cuDeviceGet, kz_outcome, (int *, int))                                     \
  F(get_name, cuDeviceGetName, kz_outcome, (char *, int, int))                             \
  F(get_attribute, cuDeviceGetAttribute, kz_outcome, (int *, unsigned, int))               \
  F(get_memory, cuDeviceTotalMem_v2, kz_outcome, (size_t *, int))                          \
  F(retain_context, cuDevicePrimaryCtxRetain, kz_outcome, (kz_cuda_context *, int))        \
  F(release_context, cuDevicePrimaryCtxRelease_v2, kz_outcome, (int))                      \
  F(push_context, cuCtxPushCurrent_v2, kz_outcome, (kz_cuda_context))                      \
  F(pop_context, cuCtxPopCurrent_v2, kz_outcome, (kz_cuda_context *))                      \
  F(new_stream, cuStreamCreate, kz_outcome, (kz_stream *, unsigned))                       \
  F(free_stream, cuStreamDestroy_v2, kz_outcome, (kz_stream))                              \
  F(wait, cuStreamSynchronize, kz_outcome, (kz_stream))                                    \
  F(load_code, cuModuleLoadData, kz_outcome, (kz_code *, const void *))                    \
  F(unload_code, cuModuleUnload, kz_outcome, (kz_code))                                    \
  F(get_function, cuModuleGetFunction, kz_outcome, (kz_function *, kz_code, const char *)) \
  F(set_function_limit, cuFuncSetAttribute, kz_outcome, (kz_function, unsigned, int))      \
  F(launch, cuLaunchKernel, kz_outcome,                                                    \
    (kz_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
     kz_stream, void **, void **))                                                         \
  F(alloc, cuMemAlloc_v2, kz_outcome, (kz_address *, size_t))                              \
  F(alloc_unified, cuMemAllocManaged, kz_outcome, (kz_address *, size_t, unsigned))        \
  F(free, cuMemFree_v2, kz_outcome, (kz_address))                                          \
  F(fill, cuMemsetD8Async, kz_outcome, (kz_address, unsigned char, size_t, kz_stream))     \
  F(fill_words, cuMemsetD32Async, kz_outcome, (kz_address, unsigned, size_t, kz_stream))   \
  F(copy, cuMemcpyAsync, kz_outcome, (kz_address, kz_address, size_t, kz_stream))          \
  F(new_event, cuEventCreate, kz_outcome, (kz_event *, unsigned))                          \
  F(free_event, cuEventDestroy_v2, kz_outcome, (kz_event))                                 \
  F(record_event, cuEventRecord, kz_outcome, (kz_event, kz_stream))                        \
  F(await_event, cuEventSynchronize, kz_outcome, (kz_event))                               \
  F(time_events, cuEventElapsedTime, kz_outcome, (float *, kz_event, kz_event))

#define KZ_COMPILER_FUNCTIONS(F)                                                                   \
  F(get_version, nvrtcVersion, kz_outcome, (int *, int *))                                         \
  F(describe, nvrtcGetErrorString, const char *, (kz_outcome))                                     \
  F(count_targets, nvrtcGetNumSupportedArchs, kz_outcome, (int *))                                 \
  F(get_targets, nvrtcGetSupportedArchs, kz_outcome, (int *))                                      \
  F(create, nvrtcCreateProgram, kz_outcome,                                                        \
    (kz_compilation *, const char *, const char *, int, const char *const *, const char *const *)) \
  F(compile, nvrtcCompileProgram, kz_outcome, (kz_compilation, int, const char *const *))          \
  F(log_size, nvrtcGetProgramLogSize, kz_outcome, (kz_compilation, size_t *))                      \
  F(get_log, nvrtcGetProgramLog, kz_outcome, (kz_compilation, char *))                             \
  F(code_size, nvrtcGetCUBINSize, kz_outcome, (kz_compilation, size_t *))                          \
  F(get_code, nvrtcGetCUBIN, kz_outcome, (kz_compilation, char *))                                 \
  F(ptx_size, nvrtcGetPTXSize, kz_outcome, (kz_compilation, size_t *))                             \
  F(get_ptx, nvrtcGetPTX, kz_outcome, (kz_compilation, char *))                                    \
  F(destroy, nvrtcDestroyProgram, kz_outcome, (kz_compilation *))

#define KZ_DEFINE_CONSTANT(ours, theirs, value) ours = value,
enum { KZ_VENDOR_CONSTANTS(KZ_DEFINE_CONSTANT) };

#endif
