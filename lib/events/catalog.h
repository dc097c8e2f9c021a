/*
 * All the events that a machine has, by the names that users type:
 *
 *	err = catalog_open(NULL, diag, &catalog);
 *	if (!err)
 *		err = catalog_parse(catalog, "{cycles,l1d.replacement}:u,sched:*", &list);
 *
 * Nothing is read until a name needs it, so generic names touch no table.
 */
#pragma once

#include "events/definition.h"
#include "events/event.h"

/* Each is NULL for this machine's own. The strings must outlive the catalog. */
struct catalog_options {
	const char *cpuid;
	const char *tables; /* a directory in Linux's layout or perfmon's */
	const char *sysfs;  /* what stands for /sys */
	bool name_raw;	    /* look for the `alias` of raw codes */
};

struct catalog;

/* @options and @diag may be NULL. */
struct error *catalog_open(const struct catalog_options *options, const struct diag *diag,
			   struct catalog **out);

/* Accepts NULL. Event lists outlive it. */
void catalog_free(struct catalog *c);

/*
 * Appends the events of @text, a list in the syntax of pevents(1). One name may give
 * several: one for each core type, uncore box or matching tracepoint. A name that is
 * not known is an ERROR_NEGATIVE that offers the nearest ones.
 */
struct error *catalog_parse(struct catalog *c, const char *text, struct event_list *list);

/*
 * Appends the event of an `event` record. A record with a name alone is parsed, one without a
 * type gets that of its PMU here, and one that was made for another CPU is refused.
 */
struct error *catalog_adopt(struct catalog *c, const struct record *rec, struct event_list *list);

/*
 * Visits each name that the machine has a PMU for and that is not deprecated, if every one of
 * @words is in its name or its description, or is its PMU or a glob for its name, in any letter
 * case. The list ends in NULL.
 */
struct error *catalog_search(struct catalog *c, const char *const *words, definition_visitor *visit,
			     void *ctx);

/*
 * Asks the kernel whether it can count a hardware @event. If not, an ERROR_NEGATIVE says why.
 * It passes whatever cannot be asked: other machines' events, and those that need privilege.
 */
struct error *catalog_probe(struct catalog *c, const struct event *event);

/* Appends what @event is, in lines for people. */
struct error *catalog_describe(struct catalog *c, const struct event *event, struct buf *out);
