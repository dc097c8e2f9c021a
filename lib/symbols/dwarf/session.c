#include "symbols/dwarf/session.h"

#include <stdio.h>

#include "elf/assemble.h"

enum { ASSEMBLED_MAX = 4 };

struct error *session_failure(const char *path)
{
	return error_of(ERROR_NEGATIVE, "%s: cannot read its DWARF: %s", path, dwarf_errmsg(-1));
}

/* Some versions of libdw would read a last string without its NUL past the end. */
static bool is_terminated(struct str strings)
{
	return !strings.len || !strings.ptr[strings.len - 1];
}

static struct error *begin(struct dwarf_session *s)
{
	if (!is_terminated(sections_debug(s->plain, "str")) ||
	    !is_terminated(sections_debug(s->plain, "line_str")))
		return error_of(ERROR_NEGATIVE, "%s: its DWARF strings are damaged",
				s->plain->path);
	s->dwarf = dwarf_begin_elf(s->plain->elf, DWARF_C_READ, NULL);
	return s->dwarf ? NULL : session_failure(s->plain->path);
}

struct error *session_open(struct dwarf_session *s, const struct elf_file *f)
{
	/* Most profiles need no lines, and none needs the locations of variables. */
	static const char *const names[] = { "info",	 "abbrev",   "addr", "aranges",
					     "ranges",	 "rnglists", "str",  "str_offsets",
					     "line_str", NULL };

	TRY(sections_unpack(f, names, &s->sections, &s->plain));
	return begin(s);
}

struct error *session_assemble(struct dwarf_session *s, const struct elf_file *f,
			       const struct named_bytes *sections, size_t count)
{
	struct planned_section planned[ASSEMBLED_MAX] = { { .size = 0 } };
	size_t size;
	char *file;

	for (size_t i = 0; i < count; i++) {
		snprintf(planned[i].name, sizeof(planned[i].name), "%s", sections[i].name);
		planned[i].size = sections[i].bytes.len;
	}
	size = assemble_plan(planned, count);
	file = arena_calloc(&s->sections.arena, size, 1);
	if (!file)
		return error_nomem();
	assemble_headers(file, f->machine, planned, count);
	for (size_t i = 0; i < count; i++)
		memcpy(file + planned[i].offset, sections[i].bytes.ptr, sections[i].bytes.len);
	TRY(elf_file_borrow((struct str){ file, size }, f->path, &s->assembled));
	s->plain = s->assembled;
	return begin(s);
}

void session_close(struct dwarf_session *s)
{
	dwarf_end(s->dwarf);
	elf_file_free(s->assembled);
	section_store_release(&s->sections);
}
