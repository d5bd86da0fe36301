// How deep generated code may go on the present thread's stack.
#include "internal.h"

#define KZ_ASSUMED_STACK ((size_t)256 << 10) // where the system does not say, as in a coroutine

static bool kz_find_stack(uintptr_t *bottom, size_t *size) {
#if defined(__linux__)
  pthread_attr_t attributes;
  void *start = NULL;
  if (pthread_getattr_np(pthread_self(), &attributes)) return false;
  bool found = pthread_attr_getstack(&attributes, &start, size) == 0;
  pthread_attr_destroy(&attributes);
  *bottom = (uintptr_t)start;
  return found;
#elif defined(__APPLE__)
  *size = pthread_get_stacksize_np(pthread_self());
  *bottom = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - *size;
  return true;
#else
  return false;
#endif
}

// An eighth is kept for the frames that do not check the limit.
static const char *kz_stack_limit(void) {
  static __thread uintptr_t bottom; // asking can take a read of /proc
  static __thread size_t size;
  if (size == 0 && !kz_find_stack(&bottom, &size)) size = 1;
  uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  return (const char *)(frame - bottom < size ? bottom + size / 8 : frame - KZ_ASSUMED_STACK);
}
