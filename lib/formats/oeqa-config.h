/* An OEQA configuration as a `run` record, such that comparable runs pair. */
#pragma once

#include "formats/format.h"

/* The tags by which the Yocto autobuilder divides its selftests. */
enum selftest_tag { TAG_MACHINE = 1, TAG_SYSTEM = 2, TAG_USER = 4 };

/* 0 for any other. */
unsigned selftest_tag(struct str name);

/*
 * Completes @run, which then points into @config and the arena of @tests. For each
 * combination of tags that one of the tests has, that bit of @tag_sets is set.
 */
struct error *oeqa_describe_run(struct record *run, const struct json *config,
				struct test_list *tests, unsigned tag_sets);

/* Takes branch, commit and commits from the "meta" among OpenEmbedded's @layers. */
void oeqa_set_revision(struct record *run, const struct json *layers);
