// The instruction sets that a library has a copy of its program for, by their lanes.
//
// A copy is left out where the client's flags already demand more. `-DKENAZ_MAX_LANES=8` or `=4`
// leaves out the wider ones.
#ifndef KENAZ_MAX_LANES
#define KENAZ_MAX_LANES 16
#endif

#define KZ_IN_TARGET 1
#define KZ_BEGIN_4
#define KZ_END_4

#ifdef __x86_64__

#define KZ_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define KZ_BEGIN(features) \
  KZ_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define KZ_END_8 KZ_PRAGMA(clang attribute pop)
#else
#define KZ_BEGIN(features) KZ_PRAGMA(GCC push_options) KZ_PRAGMA(GCC target(features))
#define KZ_END_8 KZ_PRAGMA(GCC pop_options)
#endif
#define KZ_END_16 KZ_END_8
#define KZ_BEGIN_8 KZ_BEGIN("avx2,fma,bmi,bmi2,popcnt")
#define KZ_BEGIN_16 KZ_BEGIN("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")

#define KZ_WANTS_16 (KENAZ_MAX_LANES >= 16)
#if defined(__AVX512BW__) && defined(__AVX512CD__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define KZ_LEAST_LANES 16
#elif defined(__AVX2__) && defined(__FMA__) && defined(__BMI__) && defined(__BMI2__)
#define KZ_LEAST_LANES 8
#else
#define KZ_LEAST_LANES 4
#endif
#define KZ_WANTS_8 (KENAZ_MAX_LANES >= 8 && !(KZ_LEAST_LANES == 16 && KZ_WANTS_16))
#define KZ_WANTS_4 (KENAZ_MAX_LANES < 8 || KZ_LEAST_LANES == 4)

#include <cpuid.h>

// `__builtin_cpu_supports` would need a part of libgcc that Rust's linker leaves out.
static int kz_find_lanes(void) {
  const unsigned basic = bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT;
  const unsigned avx2 = bit_AVX2 | bit_BMI | bit_BMI2;
  const unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
  unsigned a, b, c, d, saved; // the registers that the system saves
  if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basic) != basic) return 4;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & avx2) != avx2 || (saved & 6) != 6) return 4;
  return (b & avx512) == avx512 && (saved & 0xe0) == 0xe0 ? 16 : 8;
}

static bool kz_runs_lanes(int lanes) {
  static int known; // asking takes many microseconds in a virtual machine
  int most = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (most == 0) __atomic_store_n(&known, most = kz_find_lanes(), __ATOMIC_RELAXED);
  return lanes <= most || lanes <= KZ_LEAST_LANES;
}

#else

#define KZ_WANTS_16 0
#define KZ_WANTS_8 0
#define KZ_WANTS_4 1

static bool kz_runs_lanes(int lanes) { return lanes == 4; }

#endif
