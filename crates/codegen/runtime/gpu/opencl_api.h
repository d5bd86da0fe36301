// The little of OpenCL 1.2 that we call, so that building needs no SDK.
#ifndef KZ_OPENCL_API_H
#define KZ_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct _cl_platform_id *kz_cl_platform;
typedef struct _cl_device_id *kz_cl_device;
typedef struct _cl_context *kz_cl_context;
typedef struct _cl_command_queue *kz_cl_queue;
typedef struct _cl_program *kz_cl_program;
typedef struct _cl_kernel *kz_cl_kernel;
typedef struct _cl_mem *kz_cl_memory;
typedef struct _cl_event *kz_cl_event;

#define KZ_OPENCL_CONSTANTS(C)               \
  C(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)    \
  C(CL_MEM_READ_WRITE, 1)                    \
  C(CL_DEVICE_TYPE_CPU, 2)                   \
  C(CL_DEVICE_TYPE_GPU, 4)                   \
  C(CL_DEVICE_TYPE_ACCELERATOR, 8)           \
  C(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)     \
  C(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)   \
  C(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f)       \
  C(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)        \
  C(CL_DEVICE_NAME, 0x102b)                  \
  C(CL_PROGRAM_BUILD_LOG, 0x1183)

#define KZ_CL_EVENTS uint32_t, const kz_cl_event *, kz_cl_event *

#define KZ_OPENCL_FUNCTIONS(F)                                                                    \
  F(int32_t, clGetPlatformIDs, (uint32_t, kz_cl_platform *, uint32_t *))                          \
  F(int32_t, clGetDeviceIDs, (kz_cl_platform, uint64_t, uint32_t, kz_cl_device *, uint32_t *))    \
  F(int32_t, clGetDeviceInfo, (kz_cl_device, uint32_t, size_t, void *, size_t *))                 \
  F(kz_cl_context, clCreateContext,                                                               \
    (const intptr_t *, uint32_t, const kz_cl_device *,                                            \
     void (*)(const char *, const void *, size_t, void *), void *, int32_t *))                    \
  F(kz_cl_queue, clCreateCommandQueue, (kz_cl_context, kz_cl_device, uint64_t, int32_t *))        \
  F(kz_cl_program, clCreateProgramWithSource,                                                     \
    (kz_cl_context, uint32_t, const char **, const size_t *, int32_t *))                          \
  F(int32_t, clBuildProgram,                                                                      \
    (kz_cl_program, uint32_t, const kz_cl_device *, const char *,                                 \
     void (*)(kz_cl_program, void *), void *))                                                    \
  F(int32_t, clGetProgramBuildInfo,                                                               \
    (kz_cl_program, kz_cl_device, uint32_t, size_t, void *, size_t *))                            \
  F(kz_cl_kernel, clCreateKernel, (kz_cl_program, const char *, int32_t *))                       \
  F(int32_t, clSetKernelArg, (kz_cl_kernel, uint32_t, size_t, const void *))                      \
  F(int32_t, clEnqueueNDRangeKernel,                                                              \
    (kz_cl_queue, kz_cl_kernel, uint32_t, const size_t *, const size_t *, const size_t *,         \
     KZ_CL_EVENTS))                                                                               \
  F(kz_cl_memory, clCreateBuffer, (kz_cl_context, uint64_t, size_t, void *, int32_t *))           \
  F(int32_t, clEnqueueFillBuffer,                                                                 \
    (kz_cl_queue, kz_cl_memory, const void *, size_t, size_t, size_t, KZ_CL_EVENTS))              \
  F(int32_t, clEnqueueWriteBuffer,                                                                \
    (kz_cl_queue, kz_cl_memory, uint32_t, size_t, size_t, const void *, KZ_CL_EVENTS))            \
  F(int32_t, clEnqueueReadBuffer,                                                                 \
    (kz_cl_queue, kz_cl_memory, uint32_t, size_t, size_t, void *, KZ_CL_EVENTS))                  \
  F(int32_t, clEnqueueCopyBuffer,                                                                 \
    (kz_cl_queue, kz_cl_memory, kz_cl_memory, size_t, size_t, size_t, KZ_CL_EVENTS))              \
  F(int32_t, clFinish, (kz_cl_queue))                                                             \
  F(int32_t, clReleaseMemObject, (kz_cl_memory))                                                  \
  F(int32_t, clReleaseProgram, (kz_cl_program))                                                   \
  F(int32_t, clReleaseCommandQueue, (kz_cl_queue))                                                \
  F(int32_t, clReleaseContext, (kz_cl_context))

#define KZ_OPENCL_CONSTANT(name, value) KZ_##name = value,
enum { KZ_OPENCL_CONSTANTS(KZ_OPENCL_CONSTANT) };

#endif
