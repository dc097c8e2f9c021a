/*
 * Records from streams, in any encoding and any concatenation.
 *
 * A cut does not stop the reader: it goes on with the next run or file, and
 * gives an ERROR_CUT in place of the clean end. That error describes the last
 * cut; earlier ones go to the diag. A consumer that cares which run was cut
 * sees it too: that run gets no `end` record.
 */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

struct reader;

/* Reads @paths in turn; the list ends in NULL. None, or "-", is standard input. */
struct error *reader_open(const char *const *paths, const struct diag *diag, struct reader **out);

/* Takes over @in, even on failure. */
struct error *reader_on(struct input *in, const struct diag *diag, struct reader **out);

/* Accepts NULL. */
void reader_free(struct reader *r);

/* Unless this is called, a file without a single byte is a cut. */
void reader_allow_empty(struct reader *r);

void reader_on_pause(struct reader *r, struct pause_hook hook);

/*
 * Lends *@out until the next call; the caller may change it. NULL marks a clean
 * end. After any error, only free @r.
 */
struct error *reader_next(struct reader *r, struct record **out);

/* Gives the last record to @sink. If that objects to it, the error says where it stands. */
struct error *reader_give(const struct reader *r, struct record *rec, struct sink sink);

/* The same for every record. */
struct error *reader_drain(struct reader *r, struct sink sink);

/* Consumes @err, and puts the file and line or offset of the last record before it. */
struct error *reader_locate(const struct reader *r, struct error *err);
