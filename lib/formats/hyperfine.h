/* What hyperfine's JSON and CSV have in common. */
#pragma once

#include "formats/format.h"

/* Sets a parameter, unless its @value is the credential by which @command and @masked differ. */
void hyperfine_configure(struct bench_list *l, struct str command, struct str masked,
			 struct str key, struct str value);
