/* The ELF files of one image, and what has been read from them so far. */
#pragma once

#include "elf/locate.h"
#include "symbols/dwarf/debuginfo.h"
#include "symbols/elf-symbols.h"
#include "symbols/plt.h"
#include "symbols/runtime/go-table.h"
#include "symbols/sections.h"
#include "task/space.h"
#include "unwind/cfi.h"

/* For this folder alone. Use the functions for what is read on demand. */
struct object {
	const struct locator *locator;
	const struct image *image;
	struct error *trouble, *frame_trouble;
	struct elf_file *executable, *debug, *mini; /* any may be NULL */
	const struct arch *arch;		    /* of the executable, or NULL */

	struct symtab symtab;
	struct namesakes namesakes;
	struct plt plt;
	struct go_table go;
	struct debuginfo *debuginfo;
	struct cfi eh_frame, debug_frame;
	struct {
		bool debug, symtab, debuginfo, debug_frame;
	} tried;
	struct section_store sections;
	struct arena arena;
};

/* @locator and @image must outlive *@out. With no file at all, an ERROR_NEGATIVE says so. */
struct error *object_open(const struct locator *locator, const struct image *image,
			  struct object **out);

/* Accepts NULL. */
void object_free(struct object *o);

/* One of the two is NULL. The second tells the user why the first was not found. */
const struct elf_file *object_executable(const struct object *o);
const char *object_trouble(const struct object *o);

/* It is empty unless the executable is written in Go. */
const struct go_table *object_go_table(const struct object *o);

/* Is there more than the exported symbols to go by? Ask after object_symbols(). */
bool object_has_symtab(const struct object *o);

/* Tells the user what of its DWARF was needed and could not be read; or NULL. */
const char *object_dwarf_trouble(const struct object *o);

/* What to add to an address in @map to get the file's own. *@known is false if no file tells. */
struct error *object_bias(struct object *o, const struct mapping *map, uint64_t addr,
			  uint64_t *bias, bool *known);

/* The bytes from @addr to the end of their segment. */
struct str object_code(const struct object *o, uint64_t addr);

/* These lend their results. The second is NULL if there is no DWARF. */
struct error *object_symbols(struct object *o, const struct symtab **out);
struct error *object_debuginfo(struct object *o, struct debuginfo **out);

/* Puts the name of the function at @addr, if any, in the empty @name, and gives its range. */
struct error *object_function(struct object *o, uint64_t addr, struct buf *name, uint64_t *start,
			      uint64_t *end);

/* The global or static variable that holds @addr, if any. Slow: remember the answer. */
struct error *object_variable(struct object *o, uint64_t addr, struct variable *out);

/* The range of the function that holds @addr, by its CFI; an empty one at @addr if it has none. */
struct error *object_unnamed_range(struct object *o, uint64_t addr, uint64_t *start, uint64_t *end);

/* The entry of its CFI for @addr, which is empty if there is none. */
struct error *object_fde(struct object *o, uint64_t addr, struct fde *fde);

/* Is @addr the byte before the trampoline that signal handlers return to, with no call? */
bool object_precedes_sigreturn(const struct object *o, uint64_t addr);

/* Lends the symbol that holds @addr, or NULL. */
struct error *object_symbol_at(struct object *o, uint64_t addr, const struct symbol **out);
