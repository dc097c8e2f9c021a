#pragma once

#include "import/bundle/description.h"

/*
 * Gives @sink a `map` for each loadable segment of @module. Without its file, or with
 * one whose build ID differs, where its code lay is unknown: that is a remark, and no map.
 */
struct error *module_put_maps(const struct bundle_module *module, const struct diag *diag,
			      struct sink sink);
