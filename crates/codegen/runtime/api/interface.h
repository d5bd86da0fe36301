// The types of a program's entry points, as tables. The C API and the server work from these.
#ifndef KZ_INTERFACE_H
#define KZ_INTERFACE_H

#include "../runtime.h"

typedef struct kz_type kz_type;
typedef enum { KZ_PRIMITIVE, KZ_ARRAY, KZ_RECORD, KZ_SUM } kz_kind;

typedef struct {
  kz_element element;
  kz_element stored; // what a stored value calls it
  int rank;
  int constructors; // for the tag of a sum that lies in no other; else 0
  bool omitted;     // from a stored value: it is a tag that can only be 0
} kz_leaf;

// A field, or one value of a payload.
typedef struct {
  const char *name;
  const kz_type *type;
  const int *leaves; // where its leaves are among those of the whole
} kz_part;

typedef struct {
  const char *name;
  int part_count;
  const kz_part *parts;
} kz_variant;

// A record has one variant. So has an array of records, whose parts are arrays.
struct kz_type {
  const char *name;
  kz_kind kind;
  int rank;
  const kz_type *element; // within all of an array's dimensions
  int leaf_count, variant_count;
  const kz_leaf *leaves;
  const kz_variant *variants;
};

typedef struct {
  const kz_type *type;
  bool unique;
} kz_entry_type;

// There is one for each `kz_entry`.
typedef struct {
  const char *attributes, *tuning_parameters; // each ends its line
  int parameter_count;
  const kz_entry_type *parameters;
  kz_entry_type result;
  bool splits; // whether Futhark 0.25 has an output for each field of the result
} kz_entry_types;

typedef struct {
  int type_count;
  const kz_type *types;
  const kz_entry_types *entries;
} kz_interface;

// Generated code defines this.
KZ_API const kz_interface *kz_compiled_interface(void);

#endif
