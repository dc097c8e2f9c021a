/* pbuildid's modes that deal in files rather than names. */
#pragma once

#include "elf/locate.h"

struct error *list_command(char **paths, const char *output);
struct error *add_command(char **paths, const struct locate_options *where);
struct error *pack_command(char **paths, const struct locate_options *where, const char *output);

/* @operands is empty, or the size to trim to. */
struct error *gc_command(char **operands);
