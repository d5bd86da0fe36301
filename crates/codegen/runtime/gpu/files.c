// Reads and writes whole files. On failure, `errno` says why.
#include "driver.h"

#include <sys/stat.h>
#include <unistd.h>

// `data` is NULL on failure.
static kz_blob kz_read_blob(const char *path) {
  kz_blob bytes = {NULL, 0};
  FILE *file = fopen(path, "rb"), *copy = file ? open_memstream(&bytes.data, &bytes.size) : NULL;
  char piece[1 << 14];
  for (size_t size; copy && (size = fread(piece, 1, sizeof piece, file)) > 0;)
    fwrite(piece, 1, size, copy);
  bool failed = !copy || ferror(file) || ferror(copy);
  int cause = errno;
  if (copy) fclose(copy);
  if (file) fclose(file);
  if (failed) free(bytes.data), bytes.data = NULL;
  errno = cause;
  return bytes;
}

// Writes the parts one after another, and closes the file, which may be NULL.
static int kz_fill_file(FILE *file, const kz_blob *parts, int count) {
  if (!file) return 1;
  for (int i = 0; i < count; i++) fwrite(parts[i].data, 1, parts[i].size, file);
  bool failed = ferror(file);
  return fclose(file) || failed;
}

static int kz_write_blob(kz_thread *thread, const char *path, kz_blob bytes) {
  return kz_fill_file(fopen(path, "wb"), &bytes, 1) && kz_cannot_write(thread, path);
}

// Publishes the file by renaming, so that no reader meets a part of it.
static int kz_replace_file(const char *path, const kz_blob *parts, int count) {
  struct stat old;
  if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
    return errno = S_ISDIR(old.st_mode) ? EISDIR : EINVAL, 1;
  char *draft;
  if (asprintf(&draft, "%s.XXXXXX", path) < 0) return 1;
  int descriptor = mkstemp(draft);
  int failed =
      descriptor < 0 || kz_fill_file(fdopen(descriptor, "wb"), parts, count) || rename(draft, path);
  int cause = errno;
  if (failed && descriptor >= 0) unlink(draft);
  free(draft);
  errno = cause;
  return failed;
}
