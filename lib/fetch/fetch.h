/* What pfetch does through git. Each leaves what was there in place unless it succeeds. */
#pragma once

#include "base/error.h"

/* The channel that takes an upgrade away again. */
#define CHANNEL_DISTRO "distro"

struct fetch_options {
	const char *tool, *channel; /* for an upgrade */
	const char *remote;	    /* or NULL for the recipe's */
	const char *reference;	    /* a clone to borrow from; or NULL for the recipe's */
	const char *prefix;	    /* or NULL for the user's own */
	uint64_t jobs;		    /* or 0 for one on each CPU */
};

/* Gets, builds, tests and installs the newest version of a tool on a channel. */
struct error *fetch_upgrade(const struct fetch_options *options, const struct diag *diag);

/* Gets the vendors' event tables, and puts them where pevents looks. */
struct error *fetch_tables(const struct fetch_options *options, const struct diag *diag);
