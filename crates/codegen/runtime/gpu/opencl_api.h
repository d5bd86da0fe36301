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
typedef void (*kz_cl_complaint)(const char *, const void *, size_t, void *);
typedef void (*kz_cl_callback)(kz_cl_program, void *);

#define KZ_VENDOR_CONSTANTS(C)                                                         \
  C(KZ_CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)         \
  C(KZ_CL_MEM_READ_WRITE, CL_MEM_READ_WRITE, 1)                                        \
  C(KZ_CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROFILING_ENABLE, 2)                        \
  C(KZ_CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_CPU, 2)                                      \
  C(KZ_CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_GPU, 4)                                      \
  C(KZ_CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ACCELERATOR, 8)                      \
  C(KZ_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 0x80) \
  C(KZ_CL_PLATFORM_NAME, CL_PLATFORM_NAME, 0x902)                                      \
  C(KZ_CL_DEVICE_TYPE, CL_DEVICE_TYPE, 0x1000)                                         \
  C(KZ_CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)               \
  C(KZ_CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)           \
  C(KZ_CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)             \
  C(KZ_CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_SINGLE_FP_CONFIG, 0x101b)                 \
  C(KZ_CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f)                   \
  C(KZ_CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)                     \
  C(KZ_CL_DEVICE_NAME, CL_DEVICE_NAME, 0x102b)                                         \
  C(KZ_CL_DRIVER_VERSION, CL_DRIVER_VERSION, 0x102d)                                   \
  C(KZ_CL_DEVICE_EXTENSIONS, CL_DEVICE_EXTENSIONS, 0x1030)                             \
  C(KZ_CL_QUEUE_CONTEXT, CL_QUEUE_CONTEXT, 0x1090)                                     \
  C(KZ_CL_QUEUE_DEVICE, CL_QUEUE_DEVICE, 0x1091)                                       \
  C(KZ_CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BINARY_SIZES, 0x1165)                       \
  C(KZ_CL_PROGRAM_BINARIES, CL_PROGRAM_BINARIES, 0x1166)                               \
  C(KZ_CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_LOG, 0x1183)                             \
  C(KZ_CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_START, 0x1282)                 \
  C(KZ_CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_END, 0x1283)

#define KZ_CL_QUESTION uint32_t, size_t, void *, size_t *
#define KZ_CL_EVENTS uint32_t, const kz_cl_event *, kz_cl_event *

#define KZ_VENDOR_FUNCTIONS(F)                                                                 \
  F(get_platforms, clGetPlatformIDs, int32_t, (uint32_t, kz_cl_platform *, uint32_t *))        \
  F(ask_platform, clGetPlatformInfo, int32_t, (kz_cl_platform, KZ_CL_QUESTION))                \
  F(get_devices, clGetDeviceIDs, int32_t,                                                      \
    (kz_cl_platform, uint64_t, uint32_t, kz_cl_device *, uint32_t *))                          \
  F(ask_device, clGetDeviceInfo, int32_t, (kz_cl_device, KZ_CL_QUESTION))                      \
  F(new_context, clCreateContext, kz_cl_context,                                               \
    (const intptr_t *, uint32_t, const kz_cl_device *, kz_cl_complaint, void *, int32_t *))    \
  F(free_context, clReleaseContext, int32_t, (kz_cl_context))                                  \
  F(new_queue, clCreateCommandQueue, kz_cl_queue,                                              \
    (kz_cl_context, kz_cl_device, uint64_t, int32_t *))                                        \
  F(ask_queue, clGetCommandQueueInfo, int32_t, (kz_cl_queue, KZ_CL_QUESTION))                  \
  F(free_queue, clReleaseCommandQueue, int32_t, (kz_cl_queue))                                 \
  F(wait, clFinish, int32_t, (kz_cl_queue))                                                    \
  F(program_of_source, clCreateProgramWithSource, kz_cl_program,                               \
    (kz_cl_context, uint32_t, const char **, const size_t *, int32_t *))                       \
  F(program_of_binary, clCreateProgramWithBinary, kz_cl_program,                               \
    (kz_cl_context, uint32_t, const kz_cl_device *, const size_t *, const unsigned char **,    \
     int32_t *, int32_t *))                                                                    \
  F(build, clBuildProgram, int32_t,                                                            \
    (kz_cl_program, uint32_t, const kz_cl_device *, const char *, kz_cl_callback, void *))     \
  F(ask_build, clGetProgramBuildInfo, int32_t, (kz_cl_program, kz_cl_device, KZ_CL_QUESTION))  \
  F(ask_program, clGetProgramInfo, int32_t, (kz_cl_program, KZ_CL_QUESTION))                   \
  F(free_program, clReleaseProgram, int32_t, (kz_cl_program))                                  \
  F(new_kernel, clCreateKernel, kz_cl_kernel, (kz_cl_program, const char *, int32_t *))        \
  F(free_kernel, clReleaseKernel, int32_t, (kz_cl_kernel))                                     \
  F(set_argument, clSetKernelArg, int32_t, (kz_cl_kernel, uint32_t, size_t, const void *))     \
  F(launch, clEnqueueNDRangeKernel, int32_t,                                                   \
    (kz_cl_queue, kz_cl_kernel, uint32_t, const size_t *, const size_t *, const size_t *,      \
     KZ_CL_EVENTS))                                                                            \
  F(alloc, clCreateBuffer, kz_cl_memory, (kz_cl_context, uint64_t, size_t, void *, int32_t *)) \
  F(free, clReleaseMemObject, int32_t, (kz_cl_memory))                                         \
  F(fill, clEnqueueFillBuffer, int32_t,                                                        \
    (kz_cl_queue, kz_cl_memory, const void *, size_t, size_t, size_t, KZ_CL_EVENTS))           \
  F(write, clEnqueueWriteBuffer, int32_t,                                                      \
    (kz_cl_queue, kz_cl_memory, uint32_t, size_t, size_t, const void *, KZ_CL_EVENTS))         \
  F(read, clEnqueueReadBuffer, int32_t,                                                        \
    (kz_cl_queue, kz_cl_memory, uint32_t, size_t, size_t, void *, KZ_CL_EVENTS))               \
  F(copy, clEnqueueCopyBuffer, int32_t,                                                        \
    (kz_cl_queue, kz_cl_memory, kz_cl_memory, size_t, size_t, size_t, KZ_CL_EVENTS))           \
  F(await_events, clWaitForEvents, int32_t, (uint32_t, const kz_cl_event *))                   \
  F(ask_time, clGetEventProfilingInfo, int32_t, (kz_cl_event, KZ_CL_QUESTION))                 \
  F(free_event, clReleaseEvent, int32_t, (kz_cl_event))

#define KZ_DEFINE_CONSTANT(ours, theirs, value) ours = value,
enum { KZ_VENDOR_CONSTANTS(KZ_DEFINE_CONSTANT) };

#endif
