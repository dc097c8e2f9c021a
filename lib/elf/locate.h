/*
 * Finds the files that belong to an image, wherever they are kept; see
 * perfpipe-cache(5) for the places. It never gives a file of another identity.
 *
 * Each call searches anew, and what it finds is the caller's to free, so keep
 * it with the image. Threads may share a locator.
 */
#pragma once

#include <inttypes.h>

#include "base/buf.h"
#include "elf/file.h"
#include "elf/places.h"

/*
 * The file with the code of @image, the vDSO included. If there is none, an
 * ERROR_NEGATIVE tells the user why, and what to do. With ENOENT, there is no
 * debug file either; with ENOTUNIQ, none could be trusted.
 */
struct error *locate_executable(const struct locator *l, const struct image *image,
				struct elf_file **out);

/* What that error says after the path. */
const char *locate_why_missing(const struct image *image);

/*
 * A file that knows more than @executable, which may be NULL: one with DWARF,
 * or else one with a symbol table. *@out is NULL if there is none.
 */
struct error *locate_debug(const struct locator *l, const struct image *image,
			   const struct elf_file *executable, struct elf_file **out);

/* The same, but only by its debuglink in its own directory: where the next build will go too. */
struct error *locate_debug_beside(const struct elf_file *executable, struct elf_file **out);

/* The path of what dwz moved out of @debug, or none. Appends that file's build ID to @id. */
struct str read_altlink(const struct elf_file *debug, struct buf *id);

/* That file, or NULL if nothing was moved. One that is missing gives an ERROR_NEGATIVE. */
struct error *locate_alt(const struct locator *l, const struct elf_file *debug,
			 struct elf_file **out);

/*
 * Appends the paths, in @arena, where a file called @name may be kept with @image, whose DWARF
 * is in the file at @debug. They need not exist, and the caller checks what does.
 */
struct error *locate_companions(const struct locator *l, const struct image *image,
				const char *debug, const char *name, struct arena *arena,
				strvec *paths);

/*
 * The path, to free(), of a saved /proc/kallsyms for the kernel @buildid; NULL if
 * there is none. One from @boot is preferred, and *@same_boot tells: any other
 * has to be moved by the anchor, and its modules are elsewhere. Either string
 * may be empty. The running kernel's own file is left to the caller.
 */
struct error *locate_kallsyms(const struct locator *l, struct str buildid, struct str boot,
			      char **path, bool *same_boot);

#define PERF_MAP_FORMAT "perf-%" PRId64 ".map"

/*
 * The path, to free(), of perf-PID.map; NULL if there is none. /tmp is tried
 * last, and only if the process was @local to this machine.
 */
struct error *locate_perf_map(const struct locator *l, int64_t pid, bool local, char **path);
