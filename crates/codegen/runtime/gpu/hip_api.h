// The little of HIP's runtime and of hipRTC that we call, so that building needs no SDK.
#ifndef KZ_HIP_API_H
#define KZ_HIP_API_H

#include <stddef.h>

typedef unsigned kz_outcome;
typedef void *kz_address;
typedef struct ihipModule_t *kz_code;
typedef struct ihipModuleSymbol_t *kz_function;
typedef struct ihipStream_t *kz_stream;
typedef struct ihipEvent_t *kz_event;
typedef struct _hiprtcProgram *kz_compilation;

#if defined(HIP_VERSION_MAJOR) && HIP_VERSION_MAJOR >= 7
typedef const char *const *kz_hip_strings;
#else
typedef const char **kz_hip_strings;
#endif

#define KZ_VENDOR_CONSTANTS(C)                                                   \
  C(KZ_ARCHITECTURE_MAJOR, hipDeviceAttributeComputeCapabilityMajor, 23)         \
  C(KZ_HAS_UNIFIED_MEMORY, hipDeviceAttributeManagedMemory, 24)                  \
  C(KZ_THREADS_PER_BLOCK, hipDeviceAttributeMaxThreadsPerBlock, 56)              \
  C(KZ_THREADS_PER_PROCESSOR, hipDeviceAttributeMaxThreadsPerMultiProcessor, 57) \
  C(KZ_ARCHITECTURE_MINOR, hipDeviceAttributeComputeCapabilityMinor, 61)         \
  C(KZ_PROCESSORS, hipDeviceAttributeMultiprocessorCount, 63)                    \
  C(KZ_SHARED_PER_BLOCK, hipDeviceAttributeMaxSharedMemoryPerBlock, 74)          \
  C(KZ_ANY_DIRECTION, hipMemcpyDefault, 4)                                       \
  C(KZ_FOR_ANY_STREAM, hipMemAttachGlobal, 1)

#define KZ_VENDOR_FUNCTIONS(F)                                                              \
  F(initialise, hipInit, kz_outcome, (unsigned))                                            \
  F(describe, hipGetErrorString, const char *, (kz_outcome))                                \
  F(get_version, hipRuntimeGetVersion, kz_outcome, (int *))                                 \
  F(count_devices, hipGetDeviceCount, kz_outcome, (int *))                                  \
  F(get_device, hipDeviceGet, kz_outcome, (int *, int))                                     \
  F(get_name, hipDeviceGetName, kz_outcome, (char *, int, int))                             \
  F(get_attribute, hipDeviceGetAttribute, kz_outcome, (int *, unsigned, int))               \
  F(get_memory, hipDeviceTotalMem, kz_outcome, (size_t *, int))                             \
  F(get_current, hipGetDevice, kz_outcome, (int *))                                         \
  F(set_current, hipSetDevice, kz_outcome, (int))                                           \
  F(new_stream, hipStreamCreateWithFlags, kz_outcome, (kz_stream *, unsigned))              \
  F(free_stream, hipStreamDestroy, kz_outcome, (kz_stream))                                 \
  F(wait, hipStreamSynchronize, kz_outcome, (kz_stream))                                    \
  F(load_code, hipModuleLoadData, kz_outcome, (kz_code *, const void *))                    \
  F(unload_code, hipModuleUnload, kz_outcome, (kz_code))                                    \
  F(get_function, hipModuleGetFunction, kz_outcome, (kz_function *, kz_code, const char *)) \
  F(launch, hipModuleLaunchKernel, kz_outcome,                                              \
    (kz_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,     \
     kz_stream, void **, void **))                                                          \
  F(alloc, hipMalloc, kz_outcome, (kz_address *, size_t))                                   \
  F(alloc_unified, hipMallocManaged, kz_outcome, (kz_address *, size_t, unsigned))          \
  F(free, hipFree, kz_outcome, (kz_address))                                                \
  F(fill, hipMemsetD8Async, kz_outcome, (kz_address, unsigned char, size_t, kz_stream))     \
  F(fill_words, hipMemsetD32Async, kz_outcome, (kz_address, int, size_t, kz_stream))        \
  F(copy, hipMemcpyAsync, kz_outcome, (void *, const void *, size_t, unsigned, kz_stream))  \
  F(new_event, hipEventCreateWithFlags, kz_outcome, (kz_event *, unsigned))                 \
  F(free_event, hipEventDestroy, kz_outcome, (kz_event))                                    \
  F(record_event, hipEventRecord, kz_outcome, (kz_event, kz_stream))                        \
  F(await_event, hipEventSynchronize, kz_outcome, (kz_event))                               \
  F(time_events, hipEventElapsedTime, kz_outcome, (float *, kz_event, kz_event))

#define KZ_COMPILER_FUNCTIONS(F)                                                         \
  F(describe, hiprtcGetErrorString, const char *, (kz_outcome))                          \
  F(create, hiprtcCreateProgram, kz_outcome,                                             \
    (kz_compilation *, const char *, const char *, int, kz_hip_strings, kz_hip_strings)) \
  F(compile, hiprtcCompileProgram, kz_outcome, (kz_compilation, int, kz_hip_strings))    \
  F(log_size, hiprtcGetProgramLogSize, kz_outcome, (kz_compilation, size_t *))           \
  F(get_log, hiprtcGetProgramLog, kz_outcome, (kz_compilation, char *))                  \
  F(code_size, hiprtcGetCodeSize, kz_outcome, (kz_compilation, size_t *))                \
  F(get_code, hiprtcGetCode, kz_outcome, (kz_compilation, char *))                       \
  F(destroy, hiprtcDestroyProgram, kz_outcome, (kz_compilation *))

#define KZ_DEFINE_CONSTANT(ours, theirs, value) ours = value,
enum { KZ_VENDOR_CONSTANTS(KZ_DEFINE_CONSTANT) };

#endif
