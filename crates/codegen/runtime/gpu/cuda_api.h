// The little of CUDA's driver and of NVRTC that we call, so that building needs no SDK.
#ifndef KZ_CUDA_API_H
#define KZ_CUDA_API_H

#include <stddef.h>

typedef unsigned kz_cu_status;
typedef unsigned long long kz_cu_address;
typedef struct CUctx_st *kz_cu_context;
typedef struct CUmod_st *kz_cu_module;
typedef struct CUfunc_st *kz_cu_function;
typedef struct CUstream_st *kz_cu_stream;
typedef struct _nvrtcProgram *kz_nvrtc_program;

#define KZ_CUDA_CONSTANTS(C)                               \
  C(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)          \
  C(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)    \
  C(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)          \
  C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)      \
  C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

#define KZ_CUDA_FUNCTIONS(F)                                                                     \
  F(kz_cu_status, cuInit, (unsigned))                                                            \
  F(kz_cu_status, cuGetErrorString, (kz_cu_status, const char **))                               \
  F(kz_cu_status, cuDeviceGet, (int *, int))                                                     \
  F(kz_cu_status, cuDeviceGetName, (char *, int, int))                                           \
  F(kz_cu_status, cuDeviceGetAttribute, (int *, unsigned, int))                                  \
  F(kz_cu_status, cuDeviceTotalMem_v2, (size_t *, int))                                          \
  F(kz_cu_status, cuDevicePrimaryCtxRetain, (kz_cu_context *, int))                              \
  F(kz_cu_status, cuDevicePrimaryCtxRelease_v2, (int))                                           \
  F(kz_cu_status, cuCtxSetCurrent, (kz_cu_context))                                              \
  F(kz_cu_status, cuStreamSynchronize, (kz_cu_stream))                                           \
  F(kz_cu_status, cuModuleLoadData, (kz_cu_module *, const void *))                              \
  F(kz_cu_status, cuModuleGetFunction, (kz_cu_function *, kz_cu_module, const char *))           \
  F(kz_cu_status, cuLaunchKernel,                                                                \
    (kz_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
     kz_cu_stream, void **, void **))                                                            \
  F(kz_cu_status, cuMemAlloc_v2, (kz_cu_address *, size_t))                                      \
  F(kz_cu_status, cuMemFree_v2, (kz_cu_address))                                                 \
  F(kz_cu_status, cuMemsetD8Async, (kz_cu_address, unsigned char, size_t, kz_cu_stream))         \
  F(kz_cu_status, cuMemcpyHtoDAsync_v2, (kz_cu_address, const void *, size_t, kz_cu_stream))     \
  F(kz_cu_status, cuMemcpyDtoH_v2, (void *, kz_cu_address, size_t))                              \
  F(kz_cu_status, cuMemcpyDtoDAsync_v2, (kz_cu_address, kz_cu_address, size_t, kz_cu_stream))

#define KZ_NVRTC_FUNCTIONS(F)                                                                    \
  F(kz_cu_status, nvrtcVersion, (int *, int *))                                                  \
  F(const char *, nvrtcGetErrorString, (kz_cu_status))                                           \
  F(kz_cu_status, nvrtcCreateProgram,                                                            \
    (kz_nvrtc_program *, const char *, const char *, int, const char *const *,                   \
     const char *const *))                                                                       \
  F(kz_cu_status, nvrtcCompileProgram, (kz_nvrtc_program, int, const char *const *))             \
  F(kz_cu_status, nvrtcGetProgramLogSize, (kz_nvrtc_program, size_t *))                          \
  F(kz_cu_status, nvrtcGetProgramLog, (kz_nvrtc_program, char *))                                \
  F(kz_cu_status, nvrtcGetCUBINSize, (kz_nvrtc_program, size_t *))                               \
  F(kz_cu_status, nvrtcGetCUBIN, (kz_nvrtc_program, char *))                                     \
  F(kz_cu_status, nvrtcDestroyProgram, (kz_nvrtc_program *))

#define KZ_CUDA_CONSTANT(name, value) KZ_##name = value,
enum { KZ_CUDA_CONSTANTS(KZ_CUDA_CONSTANT) };

#endif
