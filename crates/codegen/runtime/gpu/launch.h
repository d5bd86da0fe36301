// What the host and the kernels must agree on. This is C, OpenCL C and CUDA.
#ifndef KZ_LAUNCH_H
#define KZ_LAUNCH_H

#define KZ_FAILURE_VALUES 48
#define KZ_FAILURE_FRAMES 24
#define KZ_RESULT_WORDS 128
#define KZ_LOCKS (1 << 18)
#define KZ_WARP 32
#define KZ_RUN 16        // neighbours that one thread folds where the order matters
#define KZ_TILE_WIDTH 16 // threads across a tile

// Division by a number that is known at the launch, as a multiplication and a shift.
typedef struct {
  kz_u64 multiplier;
  kz_i64 shift;
} kz_divisor;

// The first check that failed.
typedef struct {
  kz_u32 launch; // its kernel's serial number, or 0
  kz_i32 check, frame_count, padding;
  kz_i32 frames[KZ_FAILURE_FRAMES];
  kz_i64 values[KZ_FAILURE_VALUES];
} kz_failure;

// What kernels tell the host. One copy fetches it all.
typedef struct {
  kz_failure failure;
  kz_u64 results[KZ_RESULT_WORDS];
} kz_report;

typedef struct {
  kz_report report;
  kz_u32 locks[KZ_LOCKS];
} kz_control;

typedef struct {
  kz_i64 segments, length; // the product of all axes but the last, and the last
  kz_i64 parts, part_length;
  kz_i64 rows, depth;   // of a tiled product, whose columns are `length`
  kz_i64 private_bytes; // for each thread
  kz_divisor by_length, by_parts;
  kz_i32 team_shift;
  kz_u32 serial; // 1, and the kernels that could fail since the host last looked
} kz_launch;

#endif
