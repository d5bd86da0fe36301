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
#define KZ_BOX_SHIFT 10  // a block transposes 1024 elements at once

// Whose an elastic array is: one whose size only the kernel knows.
enum { KZ_OF_THREAD, KZ_OF_BLOCK, KZ_OWNERS };

enum { KZ_ONLY_PASS, KZ_FIRST_PASS, KZ_SECOND_PASS };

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
  kz_u64 wanted[KZ_OWNERS]; // the longest elastic arrays that had no room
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

// A block's copies of a histogram, in shared memory.
typedef struct {
  kz_i32 offset;     // in bytes
  kz_i32 count;      // of the bins that one pass collects; 0 if there are no copies
  kz_i32 copy_shift; // each bin has this power of two of copies, side by side
} kz_bins;

typedef struct {
  kz_i64 segments, length; // the product of all axes but the last, and the last
  kz_i64 parts, part_length;
  kz_i64 rows, depth;         // of a tiled product or a transposition, whose columns are `length`
  kz_i64 private_bytes;       // for each thread
  kz_i64 elastic_place;       // where among them its elastic arrays start
  kz_i64 block_bytes;         // for each block's elastic arrays
  kz_i64 capacity[KZ_OWNERS]; // of each elastic array, in elements
  kz_divisor by_length, by_parts;
  kz_i32 team_shift;              // of a reduction
  kz_i32 row_shift, column_shift; // of a transposition's box
  kz_i32 pass;                    // of a scan
  kz_i32 more_passes;             // of a histogram
  kz_u32 serial; // 1, and the kernels that could fail since the host last looked
} kz_launch;

#endif
