/*
 * The events of a perf.data. What is known of them arrives in pieces, so each is
 * announced as late as may be. The parsers mark their cursor if it is cut short.
 */
#pragma once

#include "abi/decoder.h"
#include "base/cursor.h"
#include "base/idmap.h"
#include "events/event.h"

enum { ATTRS_MAX = 1 << 16, ATTR_IDS_MAX = 1 << 22 };

struct attr_entry {
	struct event event; /* the name is NULL until the recording gives one */
	struct abi_event *decoded;
	size_t index; /* among the entries, and later among those announced */
};

/* The caller sets `decoder`, and zeroes the rest. */
struct attrs {
	struct abi_decoder *decoder;
	VEC(struct attr_entry *) entries;
	size_t ids;
	bool any_deferred, any_on_exec; /* defer_callchain, enable_on_exec */
	bool any_x86_hybrid;
	struct idmap by_id;
	struct idmap pmus;	  /* names, by type */
	struct idmap tracepoints; /* by config */
	struct event_list announced;
	struct arena arena;
};

void attrs_release(struct attrs *a);

/* @attr is a perf_event_attr of any size, and @ids an array of 64-bit IDs. */
struct error *attrs_add(struct attrs *a, struct str attr, struct str ids);
struct error *attrs_add_id(struct attrs *a, struct attr_entry *entry, uint64_t id);

struct error *attrs_read_names(struct attrs *a, struct cursor *c);   /* FEATURE_EVENT_DESC */
struct error *attrs_read_pmus(struct attrs *a, struct cursor *c);    /* FEATURE_PMU_MAPPINGS */
struct error *attrs_read_groups(struct attrs *a, struct cursor *c);  /* FEATURE_GROUP_DESC */
struct error *attrs_read_formats(struct attrs *a, struct cursor *c); /* FEATURE_TRACING_DATA */
struct error *attrs_read_update(struct attrs *a, struct cursor *c);  /* TOOL_EVENT_UPDATE */

/* Gives @sink an `event` record for each that has had none, and the decoder its name. */
struct error *attrs_announce(struct attrs *a, const struct diag *diag, struct sink sink);

/* The first event of the PMU @type, or NULL. */
const struct perf_event_attr *attrs_of_type(const struct attrs *a, uint64_t type);
