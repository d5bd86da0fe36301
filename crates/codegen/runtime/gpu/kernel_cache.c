// Keeps compiled kernels between runs.
//
// An entry is a file that holds all that went into the kernels (its key), the kernels, and their
// checksum. In the user's cache folder a key decides among a fixed number of files, which bounds it.
#include "files.c"

#define KZ_CACHE_SLOTS 512

// FNV-1a.
static uint64_t kz_checksum(kz_blob bytes) {
  uint64_t sum = 0xcbf29ce484222325;
  for (size_t i = 0; i < bytes.size; i++) sum = (sum ^ (uint8_t)bytes.data[i]) * 0x100000001b3;
  return sum;
}

// `data` is NULL for want of memory.
static kz_blob kz_cache_key(const kz_limits *limits, kz_recipe recipe) {
  kz_blob key = {NULL, 0};
  FILE *text = open_memstream(&key.data, &key.size);
  if (!text) return key;
  fprintf(text, "Kenaz kernels\n" KZ_VENDOR "\n%s\n%s\n", limits->name, limits->compiler);
  for (int i = 0; i < recipe.option_count; i++) fprintf(text, "%s\n", recipe.options[i]);
  fprintf(text, "%zu\n%s", strlen(recipe.source), recipe.source);
  if (kz_fill_file(text, NULL, 0)) free(key.data), key.data = NULL;
  return key;
}

// Makes the folders that lead to a file. Fails if someone else could put code in the last.
static bool kz_make_private_folder(char *path) {
  struct stat folder = {0};
  bool found = false;
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, 0700);
    found = stat(path, &folder) == 0;
  }
  return found && folder.st_uid == geteuid() && !(folder.st_mode & (S_IWGRP | S_IWOTH));
}

// The file for this key in the folder that the compiler keeps its own work in; or NULL.
static char *kz_default_cache_file(kz_blob key) {
  static const char *const places[][2] = {
      {"KENAZ_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/kenaz"}, {"HOME", "/.cache/kenaz"}};
  int slot = (int)((kz_checksum(key) >> 32) % KZ_CACHE_SLOTS);
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    const char *root = getenv(places[i][0]);
    char *path;
    if (!root || !*root) continue;
    if (asprintf(&path, "%s%s/kernels/%d", root, places[i][1], slot) < 0) return NULL;
    return kz_make_private_folder(path) ? path : (free(path), NULL);
  }
  return NULL;
}

// `data` is NULL unless the file holds sound kernels for this key.
static kz_blob kz_fetch_cached(const char *path, kz_blob key) {
  kz_blob entry = kz_read_blob(path);
  uint64_t sum;
  size_t start = key.size + sizeof sum;
  if (entry.data && entry.size > start && memcmp(entry.data, key.data, key.size) == 0) {
    memcpy(&sum, entry.data + key.size, sizeof sum);
    entry.size -= start;
    memmove(entry.data, entry.data + start, entry.size + 1);
    if (kz_checksum(entry) == sum) return entry;
  }
  free(entry.data);
  return (kz_blob){NULL, 0};
}

static int kz_keep_cached(const char *path, kz_blob key, kz_blob image) {
  uint64_t sum = kz_checksum(image);
  kz_blob parts[] = {key, {(char *)&sum, sizeof sum}, image};
  return kz_replace_file(path, parts, sizeof parts / sizeof *parts);
}
