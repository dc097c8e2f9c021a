/* What `map` records say of a file, apart from where it is mapped. */
#pragma once

#include "base/str.h"

/* A file, or a named region, as `map` records identify it. One for all who map it. */
struct image {
	struct str path, buildid, dev, file, anchor; /* empty if absent; each ends in NUL */
	uint64_t ino, size, mtime;		     /* 0 if absent */
	bool inexact;				     /* the build ID may be padded or cut */
	bool kernel;				     /* mapped with pid=-1 */
	uint32_t index;				     /* small and dense */
	void *priv;				     /* for the machine's user; NULL at first */
};
