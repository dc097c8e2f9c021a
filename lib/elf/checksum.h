/*
 * The checksum of a cache entry. It is an extended attribute, so that the entry stays a
 * plain copy, and both appear in one rename.
 */
#pragma once

#include "base/str.h"

enum entry_health {
	ENTRY_UNCHECKED, /* it has no checksum: an older entry, or no file system for one */
	ENTRY_SOUND,
	ENTRY_DAMAGED,
};

/* Says that the file at @fd holds @bytes, if its file system lets us. */
void checksum_attach(int fd, struct str bytes);

/* @bytes are a map of the file at @path. One that is damaged is removed, to be made anew. */
enum entry_health checksum_verify(const char *path, struct str bytes);

/* The same, of what it holds now. One that cannot be read counts as damaged. */
enum entry_health checksum_verify_file(const char *path);
