#include "gpu.h"
void futhark_context_config_add_build_option(struct futhark_context_config *cfg, const char *opt);
