// The OpenCL dialect of the kernel library. It has no shuffles.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define KZ_GLOBAL __global
#define KZ_SHARED __local
#define KZ_SEPARATE_SPACES // no pointer can reach both
#define KZ_SHARED_ARRAY __local
#define KZ_FUNCTION static
#define KZ_KERNEL_HEAD __kernel __attribute__((reqd_work_group_size(KZ_BLOCK, 1, 1))) void
#define KZ_ANY_SIZE_HEAD __kernel void
#define KZ_DYNAMIC_SHARED_PARAMETER , __local kz_u64 *dynamic_shared
#define KZ_DYNAMIC_SHARED
#define KZ_UNROLL _Pragma("unroll")

#define KZ_THREAD ((int)get_local_id(0))
#define KZ_BLOCK_INDEX ((kz_i64)get_group_id(0))
#define KZ_BLOCK_COUNT ((kz_i64)get_num_groups(0))
#define KZ_BLOCK_SIZE ((int)get_local_size(0))
#define KZ_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define KZ_FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define KZ_FENCE() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define KZ_SHARED_FENCE() mem_fence(CLK_LOCAL_MEM_FENCE)

// Words that other threads may touch at the same time.
#define KZ_PEEK_u32(at) atomic_add(at, 0)
#define KZ_PEEK_u64(at) atom_add(at, 0)
#define KZ_POKE_u64 atom_xchg
#define KZ_COMPARE_SWAP_u32 atomic_cmpxchg
#define KZ_COMPARE_SWAP_u64 atom_cmpxchg

#define KZ_ATOMIC_add_i32 atomic_add
#define KZ_ATOMIC_add_u32 atomic_add
#define KZ_ATOMIC_add_i64 atom_add
#define KZ_ATOMIC_add_u64 atom_add
#define KZ_ATOMIC_min_i32 atomic_min
#define KZ_ATOMIC_min_u32 atomic_min
#define KZ_ATOMIC_max_i32 atomic_max
#define KZ_ATOMIC_max_u32 atomic_max
#define KZ_ATOMIC_and_i32 atomic_and
#define KZ_ATOMIC_and_u32 atomic_and
#define KZ_ATOMIC_or_i32 atomic_or
#define KZ_ATOMIC_or_u32 atomic_or
#define KZ_ATOMIC_xor_i32 atomic_xor
#define KZ_ATOMIC_xor_u32 atomic_xor
