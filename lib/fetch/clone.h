/*
 * The job's clone. It holds one commit: its trees, and of its files only the recipe's `paths`.
 * That is enough for the next fetch to bring only what has changed.
 */
#pragma once

#include "fetch/remote.h"

/*
 * Fetches @source, whose commit it updates if the ref has moved meanwhile, and writes the
 * recipe's paths to the new directory @dest. Without @symlinks, a link becomes a plain file.
 */
struct error *clone_checkout(struct job *job, struct remote_ref *source, const char *dest,
			     bool symlinks);
