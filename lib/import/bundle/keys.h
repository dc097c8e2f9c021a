/* Typed access to a bundle's JSON, with errors that give the path of the faulty key. */
#pragma once

#include "base/json.h"

/* A place in the document. It borrows its parent. */
struct key {
	const struct json *value; /* NULL if it is absent or null */
	const struct key *parent; /* NULL at the top */
	const char *name;	  /* NULL for an element of an array */
	size_t index;
};

struct key key_member(const struct key *object, const char *name);

/* The same for a member that earlier versions of LLDB called @former. */
struct key key_renamed(const struct key *object, const char *name, const char *former);

/* "line N: cpus[1].id: MESSAGE". */
RETURNS_ERROR PRINTF(2, 3) struct error *key_error(const struct key *key, const char *fmt, ...);

/* Consumes @err, and puts the same before it. Passes NULL through. */
struct error *key_blame(const struct key *key, struct error *err);

/* Each of these fails if the key is absent. A number may be a string, decimal or 0x hex. */
struct error *key_object(const struct key *key);
struct error *key_number(const struct key *key, uint64_t max, uint64_t *out);
struct error *key_string(const struct key *key, const char **out);
struct error *key_flag(const struct key *key, bool *out);

/* Calls @visit for each element of an array of objects. */
struct error *key_for_each(const struct key *array,
			   struct error *(*visit)(void *ctx, const struct key *object), void *ctx);
