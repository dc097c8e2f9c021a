/* .debug_aranges, which lists the code of each unit. libdw does not tell which units it covers. */
#pragma once

#include "base/cursor.h"

/* The ranges of one unit, which may have none. */
struct arange_set {
	uint64_t unit; /* the offset of its header in .debug_info */
	uint8_t address_size;
	struct cursor tuples;
};

/* Each is false at the end, or at damage. */
bool aranges_next_set(struct cursor *section, struct arange_set *set);
bool aranges_next(struct arange_set *set, uint64_t *start, uint64_t *end);
