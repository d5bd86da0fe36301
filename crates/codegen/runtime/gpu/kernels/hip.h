// The HIP dialect of the kernel library: CUDA's, but for what follows.
#include "cuda.h"

// A wavefront of 64 threads is two warps.
#undef KZ_SHUFFLE_UP
#define KZ_SHUFFLE_UP(word, distance) __shfl_up((kz_u32)(word), distance, KZ_WARP)

// A volatile word may be stale where a GPU has several second-level caches.
#define KZ_ON_WHOLE_DEVICE __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT
#undef KZ_PEEK_u32
#undef KZ_PEEK_u64
#undef KZ_POKE_u64
#define KZ_PEEK_u32(at) __hip_atomic_load((kz_u32 *)(at), KZ_ON_WHOLE_DEVICE)
#define KZ_PEEK_u64(at) __hip_atomic_load((kz_u64 *)(at), KZ_ON_WHOLE_DEVICE)
#define KZ_POKE_u64(at, word) __hip_atomic_store((kz_u64 *)(at), (kz_u64)(word), KZ_ON_WHOLE_DEVICE)
