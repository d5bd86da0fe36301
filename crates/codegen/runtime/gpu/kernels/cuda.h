// The CUDA dialect of the kernel library.

#define KZ_GLOBAL
#define KZ_SHARED
#define KZ_SHARED_ARRAY __shared__
#define KZ_FUNCTION static __device__
#define KZ_KERNEL_HEAD extern "C" __global__ void __launch_bounds__(KZ_BLOCK)
#define KZ_ANY_SIZE_HEAD KZ_KERNEL_HEAD
#define KZ_DYNAMIC_SHARED_PARAMETER
#define KZ_DYNAMIC_SHARED extern __shared__ kz_u64 dynamic_shared[];
#define KZ_UNROLL _Pragma("unroll")

#define KZ_THREAD ((int)threadIdx.x)
#define KZ_BLOCK_INDEX ((kz_i64)blockIdx.x)
#define KZ_BLOCK_COUNT ((kz_i64)gridDim.x)
#define KZ_BLOCK_SIZE ((int)blockDim.x)
#define KZ_BARRIER() __syncthreads()
#define KZ_FULL_BARRIER() __syncthreads() // also orders the block's use of global memory
#define KZ_FENCE() __threadfence()
#define KZ_SHARED_FENCE() __threadfence_block()
#define KZ_SHUFFLE_UP(word, distance) __shfl_up_sync(0xffffffffu, word, distance)

// Words that other threads may touch at the same time.
#define KZ_PEEK_u32(at) (*(volatile kz_u32 *)(at))
#define KZ_PEEK_u64(at) (*(volatile kz_u64 *)(at))
#define KZ_POKE_u64(at, word) (*(volatile kz_u64 *)(at) = (word))
#define KZ_COMPARE_SWAP_u32 atomicCAS
#define KZ_COMPARE_SWAP_u64 atomicCAS

#define KZ_AS_u64(function, at, value) function((kz_u64 *)(at), (kz_u64)(value))
#define KZ_ATOMIC_add_i32 atomicAdd
#define KZ_ATOMIC_add_u32 atomicAdd
#define KZ_ATOMIC_add_i64(at, value) KZ_AS_u64(atomicAdd, at, value)
#define KZ_ATOMIC_add_u64 atomicAdd
#define KZ_ATOMIC_add_f32 atomicAdd
#define KZ_ATOMIC_add_f64 atomicAdd
#define KZ_ATOMIC_min_i32 atomicMin
#define KZ_ATOMIC_min_u32 atomicMin
#define KZ_ATOMIC_min_i64 atomicMin
#define KZ_ATOMIC_min_u64 atomicMin
#define KZ_ATOMIC_max_i32 atomicMax
#define KZ_ATOMIC_max_u32 atomicMax
#define KZ_ATOMIC_max_i64 atomicMax
#define KZ_ATOMIC_max_u64 atomicMax
#define KZ_ATOMIC_and_i32 atomicAnd
#define KZ_ATOMIC_and_u32 atomicAnd
#define KZ_ATOMIC_and_i64(at, value) KZ_AS_u64(atomicAnd, at, value)
#define KZ_ATOMIC_and_u64 atomicAnd
#define KZ_ATOMIC_or_i32 atomicOr
#define KZ_ATOMIC_or_u32 atomicOr
#define KZ_ATOMIC_or_i64(at, value) KZ_AS_u64(atomicOr, at, value)
#define KZ_ATOMIC_or_u64 atomicOr
#define KZ_ATOMIC_xor_i32 atomicXor
#define KZ_ATOMIC_xor_u32 atomicXor
#define KZ_ATOMIC_xor_i64(at, value) KZ_AS_u64(atomicXor, at, value)
#define KZ_ATOMIC_xor_u64 atomicXor
