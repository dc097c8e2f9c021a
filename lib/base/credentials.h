/*
 * Command lines end up in streams, reports and stores that are meant to be
 * shared. Whatever records or imports one passes it through here.
 */
#pragma once

#include "base/buf.h"

/*
 * Appends @command, a line in the shell's syntax, with REDACTED in place of each
 * password, token or key that is known by its name, its place or its shape. All
 * else stays as it is, so that different commands remain different. Masking twice
 * changes nothing more. pcapture(1) lists what is recognized.
 */
void mask_credentials(struct buf *out, struct str command);

/* The same for the line that words_join() makes of @argv. */
void mask_arguments(struct buf *out, const char *const *argv);
