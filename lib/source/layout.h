/* Which directory of a store a run goes to: path templates such as "{host}/{name}". */
#pragma once

#include "base/vec.h"
#include "stream/record.h"

#define LAYOUT_FILE ".presult-layout"
#define STREAM_FILE "results.pstream"

/* Does a store keep results at @path? Its commits may hold anything else too. */
bool is_stored_result(struct str path);

/* All zeroes is the default layout. */
struct layout {
	struct arena arena;
	VEC(struct layout_rule {
		struct str name; /* of the runs that it is for; empty for all */
		struct str template;
	})
	rules;
};

struct layout_subject {
	struct str name;
	const char *template; /* for when the layout has none */
	void (*put_value)(const void *ctx, struct str key, struct buf *out);
	const void *ctx;
};

/* Adds the rules in @text, which messages call @name. */
struct error *layout_parse(struct layout *layout, const char *name, struct str text);

/* The same for the layout file in @dir, if it has one. */
struct error *layout_load(struct layout *layout, const char *dir, bool *found);

/*
 * Appends the directory of @subject, with a slash after it. Whatever the values,
 * no component of it is empty, starts with a dot, or is too long for a file system.
 */
void layout_place(const struct layout *layout, const struct layout_subject *subject,
		  struct buf *out);

/* The same for a `run` record, which is stored together with runs of so many @names. */
void layout_place_run(const struct layout *layout, const struct record *run, size_t names,
		      struct buf *out);

void layout_release(struct layout *layout);
