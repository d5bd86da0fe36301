// What the instances of bins.h and bin_copies.h have in common.

#define KZ_PASTE_NOW(a, b) a##b
#define KZ_PASTE(a, b) KZ_PASTE_NOW(a, b)
#define KZ_WORD KZ_PASTE(kz, KZ_BIN_WORD)
#define KZ_PEEK KZ_PASTE(KZ_PEEK, KZ_BIN_WORD)
#define KZ_COMPARE_SWAP KZ_PASTE(KZ_COMPARE_SWAP, KZ_BIN_WORD)

// Combines `value` with the bin that lies `shift` bits up in a word. One that does not change is
// not written, which spares most of the traffic of a minimum or maximum.
#define KZ_SWAP_IN(word, shift)                                                        \
  for (KZ_WORD seen = KZ_PEEK(word);;) {                                               \
    KZ_WORD old = seen, bits = old >> (shift);                                         \
    KZ_BINS(value) sum = KZ_BINS(unpack)(bits);                                        \
    KZ_BINS(combine)(KZ_PASS, sum, value, &sum);                                       \
    KZ_WORD changed = old ^ ((KZ_BINS(pack)(sum, bits) ^ bits) << (shift));            \
    if (changed == old || (seen = KZ_COMPARE_SWAP(word, old, changed)) == old) break;  \
  }

// Only atomic operations are sure to bypass the caches, so bins under a lock use them too.
KZ_INLINE kz_u64 kz_read_locked(kz_buffer buffer, kz_i64 offset, int bytes) {
  kz_u32 low, high = 0;
  KZ_WITH_ADDRESS(kz_u32, buffer, offset >> 2, low = KZ_PEEK_u32(at);
                  if (bytes == 8) high = KZ_PEEK_u32(at + 1))
  return low >> 8 * (int)(offset & 3) | (kz_u64)high << 32;
}

KZ_INLINE void kz_flip_locked(kz_buffer buffer, kz_i64 offset, kz_u64 flips) {
  kz_u32 low = (kz_u32)flips << 8 * (int)(offset & 3), high = (kz_u32)(flips >> 32);
  KZ_WITH_ADDRESS(kz_u32, buffer, offset >> 2, if (low) KZ_ATOMIC_xor_u32(at, low);
                  if (high) KZ_ATOMIC_xor_u32(at + 1, high))
}

// Each of these is a step for KZ_FIELDS.
#define KZ_SET_FIELD(field, type, buffer, start) either.value.field = value.field;
#define KZ_ADD_FIELD(field, type, buffer, start)                                     \
  KZ_WITH_ADDRESS(type, buffer, start + bin, KZ_HARDWARE(at, value.field))
#define KZ_SWAP_FIELD(field, type, buffer, start)                                    \
  kz_u64 offset = (start + bin) * sizeof(type);                                      \
  int shift = 8 * (int)(offset % sizeof(KZ_WORD));                                   \
  KZ_WITH_ADDRESS(KZ_WORD, buffer, offset / sizeof(KZ_WORD), KZ_SWAP_IN(at, shift))
#define KZ_READ_FIELD(field, type, buffer, start)                                    \
  union { kz_u64 bits; type number; } old_##field, new_##field;                      \
  old_##field.bits = kz_read_locked(buffer, (start + bin) * sizeof(type), sizeof(type)); \
  sum.field = old_##field.number;
#define KZ_WRITE_FIELD(field, type, buffer, start)                                   \
  new_##field.bits = old_##field.bits;                                               \
  new_##field.number = sum.field;                                                    \
  kz_flip_locked(buffer, (start + bin) * sizeof(type), old_##field.bits ^ new_##field.bits);
