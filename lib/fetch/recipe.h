/*
 * How to get and build a tool: the shipped recipes, under the user's pfetch.conf. Both are in
 * git's configuration syntax, with a section for each tool and a subsection for each channel.
 */
#pragma once

#include "base/error.h"
#include "base/strmap.h"

struct recipe {
	const char *tool, *channel;  /* borrowed */
	struct strmap user, shipped; /* from each key, without the tool, to its values */
};

/* @channel may be NULL. Release @r whatever the outcome. */
struct error *recipe_load(struct recipe *r, const char *tool, const char *channel);

void recipe_release(struct recipe *r);

/*
 * The values of @key, one a line; empty if it has none. The user's replace the shipped ones,
 * and a channel's those of its tool.
 */
struct str recipe_get(const struct recipe *r, const char *key);
