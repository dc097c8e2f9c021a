/* What pevents prints: events as records or explained, and lists of their names. */
#pragma once

#include "events/catalog.h"
#include "stream/writer.h"

/* A row for each event and metric that has all the @words. None is an ERROR_NEGATIVE. */
struct error *write_event_list(struct output *output, struct catalog *catalog, char **words);

struct event_request {
	struct catalog *catalog;
	struct writer *writer;
	const struct diag *diag; /* is told what this machine cannot count; NULL asks no kernel */
	bool describe;		 /* for people, and metrics too */
};

/* All @names or none, so that a pipeline never measures half of what was asked for. */
struct error *write_events(const struct event_request *r, char **names);
