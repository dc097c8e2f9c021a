/* Units of measurement, so that 1.5 s and 1500 ms are the same amount. */
#pragma once

#include "base/str.h"

enum dimension { DIMENSION_OTHER, DIMENSION_TIME, DIMENSION_SIZE };

enum { UNIT_MAX = 48 };

struct unit {
	char name[UNIT_MAX];	  /* the common one: "ns", "B", "ns/op", "B/s"; or as given */
	double factor;		  /* from the unit as given to the common one */
	enum dimension dimension; /* of the part before any slash */
	bool timed;		  /* a clock has a part in it, so it is never exact */
};

struct unit unit_parse(struct str text);

/* Is @text, a unit or a name, that of work done in a time: "ops/sec", "items_per_second", "fps"? */
bool unit_is_rate(struct str text);

/* A string that may be passed around by value. */
struct amount {
	char text[UNIT_MAX + 32];
};

/* @value, which is in the common unit, for people: "1.52 ms", "812", "3.20 MiB/s". */
struct amount unit_show(const struct unit *unit, double value);
