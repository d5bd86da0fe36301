// Calls `shapes.fut` through the C API. It is built with sanitisers, which also find leaks.
#define _GNU_SOURCE
#include "shapes.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define LONG 200000

static struct futhark_context_config *config;
static struct futhark_context *ctx;

static bool error_says(const char *text) {
  char *error = futhark_context_get_error(ctx);
  bool found = error && strstr(error, text);
  if (!found) fprintf(stderr, "The error is: %s\n", error ? error : "none");
  free(error);
  return found && !futhark_context_get_error(ctx);
}

static int64_t at(struct futhark_i64_1d *array, int64_t index) {
  int64_t element;
  OK(futhark_index_i64_1d(ctx, &element, array, index));
  return element;
}

static struct futhark_i64_1d *filled(int64_t count, int64_t element) {
  int64_t *data = malloc(8 * (size_t)count);
  for (int64_t i = 0; i < count; i++) data[i] = element;
  struct futhark_i64_1d *array = futhark_new_i64_1d(ctx, data, count);
  return free(data), array;
}

static void scalars_and_tuples(void) {
  int32_t sum;
  uint8_t next;
  int64_t scaled, most;
  OK(futhark_entry_add(ctx, &sum, 2, 3));
  OK(futhark_entry_addzq(ctx, &next, 200));
  OK(futhark_entry_scaled(ctx, &scaled, 2));
  CHECK(sum == 5 && next == 201 && scaled == 20);
  OK(futhark_context_config_set_tuning_param(config, "scale", 7));
  OK(futhark_entry_scaled(ctx, &scaled, 2));
  CHECK(scaled == 14 && futhark_context_config_set_tuning_param(config, "unheard of", 1) != 0);
  CHECK(strcmp(futhark_get_tuning_param_name(0), "scale") == 0);

  struct futhark_i64_1d *xs = futhark_new_i64_1d(ctx, (int64_t[]){4, 9, 2}, 3);
  struct futhark_opaque_tup2_i64_i64 *both;
  OK(futhark_entry_extremes(ctx, &both, xs));
  OK(futhark_project_opaque_tup2_i64_i64_1(ctx, &most, both));
  CHECK(most == 9);
  OK(futhark_free_opaque_tup2_i64_i64(ctx, both));
  CHECK(futhark_index_i64_1d(ctx, &most, xs, 3) == 1 && error_says("Index [3] out of bounds"));
  CHECK(!futhark_new_i64_1d(ctx, NULL, -1) && error_says("size -1"));
  OK(futhark_free_i64_1d(ctx, xs));
}

// Consumes the array, and gives its first element afterwards.
static int64_t bump(struct futhark_i64_1d *xs) {
  struct futhark_i64_1d *bumped;
  OK(futhark_entry_bump(ctx, &bumped, xs));
  int64_t first = at(bumped, 0);
  OK(futhark_free_i64_1d(ctx, bumped));
  OK(futhark_free_i64_1d(ctx, xs));
  return first;
}

static void consuming_changes_no_other_value(void) {
  struct futhark_i64_1d *xs = filled(3, 7), *alias, *constant;
  OK(futhark_entry_same(ctx, &alias, xs));
  CHECK(bump(alias) == 8 && at(xs, 0) == 7 && bump(xs) == 8);
  for (int round = 0; round < 2; round++) {
    OK(futhark_entry_constant(ctx, &constant));
    CHECK(bump(constant) == 1);
  }
}

#ifdef FUTHARK_BACKEND_multicore
static void raw_memory_is_only_read(void) {
  int64_t *data = calloc(3, sizeof *data);
  struct futhark_i64_1d *raw = futhark_new_raw_i64_1d(ctx, (unsigned char *)data, 3), *kept;
  CHECK(futhark_values_raw_i64_1d(ctx, raw) == (unsigned char *)data);
  OK(futhark_entry_same(ctx, &kept, raw));
  CHECK(bump(raw) == 1 && data[0] == 0);
  free(data);
  CHECK(bump(kept) == 1);
}
#endif

static void records(void) {
  struct futhark_f32_1d *xs = futhark_new_f32_1d(ctx, (float[]){1, 2}, 2), *column;
  struct futhark_f32_1d *ys = futhark_new_f32_1d(ctx, (float[]){3, 4}, 2);
  struct futhark_f32_1d *short_one = futhark_new_f32_1d(ctx, (float[]){3}, 1);
  struct futhark_opaque_arr1d_point *points, *mirrored;
  struct futhark_opaque_point *point;
  float values[2];
  CHECK(futhark_zip_opaque_arr1d_point(ctx, &points, xs, short_one) == 1 && error_says("sizes"));
  OK(futhark_zip_opaque_arr1d_point(ctx, &points, xs, ys));
  OK(futhark_entry_mirror(ctx, &mirrored, points));
  OK(futhark_index_opaque_arr1d_point(ctx, &point, mirrored, 1));
  OK(futhark_set_opaque_arr1d_point(ctx, points, point, 0));
  OK(futhark_project_opaque_arr1d_point_x(ctx, &column, points));
  OK(futhark_values_f32_1d(ctx, column, values));
  CHECK(values[0] == 4 && values[1] == 2);
  OK(futhark_values_f32_1d(ctx, xs, values));
  CHECK(values[0] == 1);

  struct futhark_opaque_shape *path;
  int64_t length;
  OK(futhark_new_opaque_shape_path(ctx, &path, points));
  OK(futhark_entry_length_of(ctx, &length, path));
  CHECK(length == 2 && futhark_variant_opaque_shape(ctx, path) == 2);
  CHECK(futhark_destruct_opaque_shape_dot(ctx, &point, path) == 1 && error_says("not a #dot"));
  OK(futhark_free_opaque_shape(ctx, path));
  OK(futhark_free_opaque_point(ctx, point));
  OK(futhark_free_opaque_arr1d_point(ctx, points) || futhark_free_opaque_arr1d_point(ctx, mirrored));
  OK(futhark_free_f32_1d(ctx, xs) || futhark_free_f32_1d(ctx, ys));
  OK(futhark_free_f32_1d(ctx, short_one) || futhark_free_f32_1d(ctx, column));
}

static void check_worth(struct futhark_opaque_arr1d_mark *marks, int64_t first, int64_t second) {
  struct futhark_i64_1d *worth;
  OK(futhark_entry_worth(ctx, &worth, marks));
  CHECK(at(worth, 0) == first && at(worth, 1) == second);
  OK(futhark_free_i64_1d(ctx, worth) || futhark_free_opaque_arr1d_mark(ctx, marks));
}

static void sums_and_stored_values(void) {
  struct futhark_opaque_mark *each[2];
  struct futhark_opaque_arr1d_mark *marks;
  OK(futhark_new_opaque_mark_code(ctx, &each[0], 3000000000u, -1));
  OK(futhark_new_opaque_mark_count(ctx, &each[1], -8));
  OK(futhark_new_opaque_arr1d_mark(ctx, &marks, each, 2));
  OK(futhark_free_opaque_mark(ctx, each[0]) || futhark_free_opaque_mark(ctx, each[1]));
  check_worth(marks, 299999999999, -8);

  struct futhark_opaque_parcel *parcel;
  void *bytes = NULL;
  size_t size, asked;
  OK(futhark_entry_pack(ctx, &parcel, 5));
  OK(futhark_store_opaque_parcel(ctx, parcel, NULL, &asked));
  OK(futhark_store_opaque_parcel(ctx, parcel, &bytes, &size));
  OK(futhark_free_opaque_parcel(ctx, parcel));
  CHECK(size == asked && (parcel = futhark_restore_opaque_parcel(ctx, bytes)));
  OK(futhark_project_opaque_parcel_marks(ctx, &marks, parcel));
  check_worth(marks, 400000000005, -5);
  CHECK(!futhark_restore_opaque_point(ctx, bytes) && error_says("not a stored value of that type"));
  OK(futhark_free_opaque_parcel(ctx, parcel));
  free(bytes);
}

// Gives the status of a call with work for several threads.
static int pick(int64_t index) {
  struct futhark_i64_1d *ones = filled(LONG, 1), *indices = filled(LONG, index), *picked = NULL;
  int status = futhark_entry_pick(ctx, &picked, ones, indices);
  if (status == 0 && (status = futhark_context_sync(ctx)) == 0) CHECK(at(picked, 9) == index + 1);
  if (picked) OK(futhark_free_i64_1d(ctx, picked));
  OK(futhark_free_i64_1d(ctx, ones) || futhark_free_i64_1d(ctx, indices));
  return status;
}

// What arrays hold now, as a report.
static char *memory_in_use(void) {
  OK(futhark_context_clear_caches(ctx));
  return futhark_context_report(ctx);
}

static void failures_leave_nothing_behind(void) {
  char *before = memory_in_use();
  CHECK(pick(LONG) == FUTHARK_PROGRAM_ERROR && error_says("shapes.fut:"));
  char *after = memory_in_use();
  CHECK(strcmp(before, after) == 0);
  free(before), free(after);
  OK(pick(5));
}

static void *work(void *index) {
  int64_t depth;
  for (int round = 0; round < 3; round++) OK(pick((intptr_t)index));
  OK(futhark_entry_deep(ctx, &depth, 100));
  CHECK(depth == 100 && futhark_entry_deep(ctx, &depth, INT64_MAX) == FUTHARK_PROGRAM_ERROR);
  return NULL;
}

static void threads_with_small_stacks(void) {
  pthread_t threads[3];
  pthread_attr_t small;
  OK(pthread_attr_init(&small) || pthread_attr_setstacksize(&small, 1 << 20));
  for (intptr_t i = 0; i < 3; i++) OK(pthread_create(&threads[i], &small, work, (void *)i));
  for (int i = 0; i < 3; i++) OK(pthread_join(threads[i], NULL));
  CHECK(error_says("Recursion is too deep"));
}

#ifdef FUTHARK_BACKEND_multicore
static void a_child_process_goes_on(void) {
  int status;
  pid_t child = fork();
  if (child == 0) _exit(pick(7) || futhark_context_clear_caches(ctx));
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}
#endif

int main(void) {
  config = futhark_context_config_new();
  futhark_context_config_set_num_threads(config, 3);
  OK(futhark_context_config_set_tuning_param(config, "scale", 10));
  ctx = futhark_context_new(config);
  char *error = futhark_context_get_error(ctx);
  if (error) return fputs(error, stderr), 1;
  scalars_and_tuples();
  consuming_changes_no_other_value();
  records();
  sums_and_stored_values();
  failures_leave_nothing_behind();
  threads_with_small_stacks();
#ifdef FUTHARK_BACKEND_multicore
  raw_memory_is_only_read();
  a_child_process_goes_on();
#endif
  futhark_context_free(ctx);
  futhark_context_config_free(config);
  config = NULL, ctx = NULL; // or whatever they led to would not count as leaked
}
