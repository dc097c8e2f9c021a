/* An OEQA configuration as a `run` record, such that comparable runs pair. */
#pragma once

#include "formats/batch.h"

/* The tags by which the Yocto autobuilder divides its selftests. */
enum selftest_tag { TAG_MACHINE = 1, TAG_SYSTEM = 2, TAG_USER = 4 };

/* 0 for any other. */
unsigned selftest_tag(struct str name);

/* Each combination of tags that a run's tests have, as a bit. */
struct tag_census {
	unsigned seen;
};

static inline void tag_census_add(struct tag_census *census, unsigned tags)
{
	census->seen |= 1U << tags;
}

/* Fills @run, which then points into @config and the arena of @tests. */
struct error *oeqa_describe_run(struct record *run, const struct json *config, struct batch *tests,
				struct tag_census census);
