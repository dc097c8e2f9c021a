/*
 * Adding to the user's build-ID cache, and keeping it small; see
 * perfpipe-cache(5). Any number of processes may do so at once. Reading it is
 * the job of locate.h.
 */
#pragma once

#include "elf/keeper.h"
#include "elf/trim.h"

/* How large it may grow, such as 500M. With 0 nothing is added. */
#define CACHE_LIMIT_VARIABLE "PERFPIPE_CACHE_SIZE"

struct cache;

/* Creates nothing until something is added. One thread at a time may use it. */
struct error *cache_open(struct cache **out);

/* Trims the cache to its limit if anything was added, and frees @c. Accepts NULL. */
struct error *cache_close(struct cache *c);

const char *cache_path(const struct cache *c);

/*
 * Keeps a copy of @f, as an executable or as a debug file by what it holds. With
 * @fd, which it was opened from, the copy can be a reflink; else pass -1.
 */
struct error *cache_add(struct cache *c, const struct elf_file *f, int fd);

/*
 * The same, for the file that @fd has open at @path, and for a debug file of
 * modest size beside it. Quick if @buildid, which may be empty, is there.
 */
struct error *cache_add_fd(struct cache *c, int fd, const char *path, struct str buildid);

/* Adds all that it is given, but for a JIT's symbols: a process ID is nothing to file them by. */
struct keeper cache_keeper(struct cache *c);

/*
 * Keeps the symbols of the running kernel from @proc ("/proc"), once for each
 * @boot and again when modules have been loaded. That takes the kernel tens of
 * milliseconds. If it hides its addresses, the error has EACCES.
 */
struct error *cache_add_kallsyms(struct cache *c, const char *proc, struct str buildid,
				 struct str boot);

/* What the cache may hold, in bytes. */
uint64_t cache_limit(const struct cache *c);

/* Removes unfinished files, then the images longest unused until at most @limit bytes remain. */
struct error *cache_trim(struct cache *c, uint64_t limit, struct cache_usage *usage);
