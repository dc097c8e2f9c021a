/*
 * The files that some @paths stand for. Each path is a stream, an ELF file or a
 * directory of ELF files; no path at all is standard input. The work goes on after
 * a cut or a negative answer, and the gravest is returned.
 */
#pragma once

#include "stream/output.h"
#include "symbols/gather.h"

/* Prints each build ID and its path, once. */
struct error *inventory_list(char **paths, struct output *out, const struct diag *diag);

/* Hands all that it takes to name them to the keeper of @g. */
struct error *inventory_gather(char **paths, struct gatherer *g);
