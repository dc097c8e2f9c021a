/* Which commit of which repository a channel stands for. */
#pragma once

#include "fetch/job.h"

/* Its strings last as long as the job. */
struct remote_ref {
	const char *url;
	const char *shown;  /* the URL without credentials */
	const char *ref;    /* "refs/tags/v1.2.0", "HEAD" */
	const char *label;  /* "v1.2.0" */
	const char *commit; /* in hex */
};

/* Asks the remote what the recipe's `follow` means now. */
struct error *remote_resolve(struct job *job, struct remote_ref *out);
