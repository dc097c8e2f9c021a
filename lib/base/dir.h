/* Directories. Errors name the path and keep errno. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

bool dir_exists(const char *path);

/*
 * Fails if @path, with its links and ".." followed, is not below @dir: what someone
 * else's directory or file names must not draw in the user's own. A missing @path passes.
 */
struct error *dir_confine(const char *dir, const char *path);

/* Like mkdir -p; the second makes all but the last component. */
struct error *dir_make(const char *path, mode_t mode);
struct error *dir_make_parents(const char *path, mode_t mode);

/* Makes a private one in $TMPDIR or /tmp. Its *@path is absolute, and to free(). */
struct error *dir_scratch(char **path);

/* Appends the names in @path, but for "." and "..", in byte order. They live in @arena. */
struct error *dir_list(const char *path, struct arena *arena, strvec *names);

/*
 * Calls @visit for each regular file below @path, or link to one, in byte
 * order. Skips ".git" and links to directories, and stops at the first error.
 */
struct error *dir_walk(const char *path,
		       struct error *(*visit)(void *ctx, const char *path, const struct stat *st),
		       void *ctx);

/* Like rm -rf: links are not followed, and it is fine if @path is not there. */
struct error *dir_remove(const char *path);

enum user_dir { USER_CACHE, USER_CONFIG, USER_DATA };

/* The user's "perfpipe" directory by the XDG rules, to free(). It may not exist yet. */
struct error *dir_of_user(enum user_dir which, char **path);
