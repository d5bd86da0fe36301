// Writes values in the text and binary forms.
#include "internal.h"
#include "scalar.h"

// `digits` is enough for the number to read back as itself.
static void kz_print_float(FILE *out, double number, int digits, const char *type) {
  if (kz_isnan_f64(number)) fprintf(out, "%s.nan", type);
  else if (kz_isinf_f64(number)) fprintf(out, "%s%s.inf", number < 0 ? "-" : "", type);
  else fprintf(out, "%.*g%s", digits, number, type);
}

static void kz_print_scalar(FILE *out, kz_element element, const void *data) {
  kz_value value;
  if (element != KZ_UNIT) memcpy(&value.scalar, data, (size_t)kz_elements[element].bytes);
  switch (element) {
    case KZ_I8: fprintf(out, "%di8", value.scalar.i8); break;
    case KZ_I16: fprintf(out, "%di16", value.scalar.i16); break;
    case KZ_I32: fprintf(out, "%" PRId32 "i32", value.scalar.i32); break;
    case KZ_I64: fprintf(out, "%" PRId64 "i64", value.scalar.i64); break;
    case KZ_U8: fprintf(out, "%du8", value.scalar.u8); break;
    case KZ_U16: fprintf(out, "%du16", value.scalar.u16); break;
    case KZ_U32: fprintf(out, "%" PRIu32 "u32", value.scalar.u32); break;
    case KZ_U64: fprintf(out, "%" PRIu64 "u64", value.scalar.u64); break;
    case KZ_F16: kz_print_float(out, kz_f32_f16(value.scalar.f16), 5, "f16"); break;
    case KZ_F32: kz_print_float(out, value.scalar.f32, 9, "f32"); break;
    case KZ_F64: kz_print_float(out, value.scalar.f64, 17, "f64"); break;
    case KZ_BOOL: fputs(value.scalar.u8 ? "true" : "false", out); break;
    case KZ_UNIT: fputs("()", out); break;
  }
}

// Returns where the next row starts.
static const char *kz_print_rows(FILE *out, kz_element element, int rank, const int64_t *shape,
                                 const char *data) {
  if (rank == 0) {
    kz_print_scalar(out, element, data);
    return data + kz_elements[element].bytes;
  }
  putc('[', out);
  for (int64_t i = 0; i < shape[0]; i++) {
    if (i > 0) fputs(", ", out);
    data = kz_print_rows(out, element, rank - 1, shape + 1, data);
  }
  putc(']', out);
  return data;
}

static void kz_print_text(FILE *out, kz_element element, int rank, const int64_t *shape,
                          const void *data) {
  if (kz_element_count(rank, shape) > 0) {
    kz_print_rows(out, element, rank, shape, data);
  } else {
    fputs("empty(", out);
    for (int i = 0; i < rank; i++) fprintf(out, "[%" PRId64 "]", shape[i]);
    fprintf(out, "%s)", kz_elements[element].name);
  }
  putc('\n', out);
}

// The format is little-endian, like every processor that we run on.
static inline void kz_print_binary(FILE *out, kz_element element, int rank, const int64_t *shape,
                            const void *data) {
  fprintf(out, "b%c%c%4s", 2, rank, kz_elements[element].name);
  fwrite(shape, sizeof *shape, (size_t)rank, out);
  fwrite(data, (size_t)kz_elements[element].bytes, (size_t)kz_element_count(rank, shape), out);
}

void kz_trace(const char *label, kz_element element, int rank, const int64_t *shape,
              const void *data) {
  flockfile(stderr);
  fprintf(stderr, "%s: ", label);
  kz_print_text(stderr, element, rank, shape, data);
  funlockfile(stderr);
}
