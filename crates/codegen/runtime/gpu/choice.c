// Chooses among the devices that the driver offers.
#include "driver.h"

// A wish is a part of a name, `#k` for the k-th, or both: `#1 Tesla` is the second Tesla.
typedef struct {
  long number; // -1 where none is given
  const char *part;
} kz_wish;

static kz_wish kz_read_wish(const char *text) {
  if (!text) return (kz_wish){-1, ""};
  if (text[0] != '#' || text[1] < '0' || text[1] > '9') return (kz_wish){-1, text};
  char *rest;
  long number = strtol(text + 1, &rest, 10);
  return (kz_wish){number, rest + strspn(rest, " ")};
}

static bool kz_is_on_platform(const kz_offer *offer, kz_wish platform) {
  return strstr(offer->platform, platform.part) &&
         (platform.number < 0 || platform.number == offer->platform_number);
}

// The first that fits, or -1. Where no device is wished for, a GPU comes before the other kinds.
static int kz_best_offer(const kz_offer *offers, int count, const kz_gpu_config *config) {
  kz_wish platform = kz_read_wish(config->platform), device = kz_read_wish(config->device);
  bool wished = device.number >= 0 || *device.part;
  int first = -1;
  for (int i = 0; i < count; i++) {
    if (!kz_is_on_platform(&offers[i], platform) || !strstr(offers[i].name, device.part)) continue;
    if (device.number-- > 0) continue;
    if (wished || offers[i].is_gpu) return i;
    if (first < 0) first = i;
  }
  return first;
}

typedef char kz_offer_line[2 * KZ_NAME_BYTES + 64];

static const char *kz_describe_offer(kz_offer_line line, const kz_offer *offers, int number) {
  const kz_offer *offer = &offers[number];
  int length = sprintf(line, "#%d: %s", number, offer->name);
  if (*offer->platform)
    sprintf(line + length, ", on platform #%d: %s", offer->platform_number, offer->platform);
  return line;
}

static int kz_choose_offer(kz_thread *thread, kz_driver *driver, const kz_gpu_config *config,
                           int *chosen) {
  kz_offer offers[KZ_MOST_DEVICES];
  kz_offer_line line;
  int count;
  if (kz_driver_offers(thread, driver, offers, &count)) return 1;
  if ((*chosen = kz_best_offer(offers, count, config)) >= 0) return 0;
  kz_fail(thread, "There is no " KZ_VENDOR " device");
  if (config->device) kz_fail_more(thread, " `%s`", config->device);
  if (config->platform) kz_fail_more(thread, " on a platform `%s`", config->platform);
  kz_fail_more(thread, ". Choose among:\n");
  for (int i = 0; i < count; i++) kz_fail_more(thread, "  %s\n", kz_describe_offer(line, offers, i));
  return 1;
}

// Prints a line for each device.
static int kz_list_devices(kz_thread *thread) {
  kz_offer offers[KZ_MOST_DEVICES];
  kz_offer_line line;
  kz_driver *driver = NULL;
  int count = 0;
  int failed = kz_driver_connect(thread, &driver) || kz_driver_offers(thread, driver, offers, &count);
  for (int i = 0; !failed && i < count; i++) puts(kz_describe_offer(line, offers, i));
  if (driver) kz_driver_close(driver);
  return failed;
}
