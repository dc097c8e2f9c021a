/* LLDB's trace bundles: a JSON description, and the raw files that it names. */
#pragma once

#include "import/bundle/description.h"

/* As for import_file(). A faulty description is refused before anything is written. */
struct error *bundle_import(const struct bundle_source *source, const struct diag *diag,
			    struct sink sink);
