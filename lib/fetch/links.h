/*
 * What an upgrade shows in the prefix. Every link leads through one more, so that a single
 * rename switches them all:
 *
 *	PREFIX/bin/NAME -> PREFIX/lib/pfetch/TOOL/current/bin/NAME
 *	PREFIX/lib/pfetch/TOOL/current -> VERSION
 */
#pragma once

#include "fetch/job.h"

#define LINKS_HOME "lib/pfetch"
#define LINKS_CURRENT "current"

/* Fails if a file that is not ours is where the recipe names a link outright, without a glob. */
struct error *links_check_early(struct job *job, const char *prefix);

/* Makes the links for the directory @version, and then makes that current. */
struct error *links_switch(struct job *job, const char *prefix, const char *version);

/* Removes our links to files of @version that no longer lead anywhere. */
struct error *links_sweep(struct job *job, const char *prefix, const char *version);

/* The name of the current version, or an empty string. */
const char *links_current(struct job *job);
