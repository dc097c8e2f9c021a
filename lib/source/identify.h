/* Whether an odd file is broken results, or just not results, depends on its name. */
#pragma once

#include "formats/table.h"

/* @name without a suffix for compression. */
struct str plain_name(struct str name);

/* Sets the format of @file, which is called @name. If it holds no results, frees its input. */
struct error *identify_file(struct result_file *file, struct str name);
