/*
 * The stage that is pbuildid: it unwinds samples, and adds names to every
 * record that has an address. Names that are there stay, unless it has more.
 * What it passes on obeys task/scrub.h.
 */
#pragma once

#include "elf/locate.h"
#include "stream/record.h"

struct namer_options {
	bool lines;
	bool no_inline;
	unsigned keep; /* enum scrub_keep */
};

struct namer;

/* @locator must outlive *@out. */
struct error *namer_new(const struct locator *locator, const struct namer_options *opts,
			struct sink next, struct namer **out);

/* Accepts NULL. */
void namer_free(struct namer *n);

struct sink namer_sink(struct namer *n);

/* Says what could not be unwound or named, and what to do about it. */
void namer_report(struct namer *n, const struct diag *diag);
