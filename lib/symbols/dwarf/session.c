#include "symbols/dwarf/session.h"

#include <fcntl.h>
#include <unistd.h>

#define PREFIX ".debug_"

/* A string table of the sections for functions and lines. Variables' locations stay shut. */
static const char names[] =
	"\0" PREFIX "line\0" PREFIX "info\0" PREFIX "abbrev\0" PREFIX "addr\0" PREFIX
	"ranges\0" PREFIX "rnglists\0" PREFIX "str\0" PREFIX "str_offsets\0" PREFIX "line_str";

enum { LINE_NAME = 1, OTHER_NAMES = LINE_NAME + sizeof(PREFIX "line") };

static void set_bytes(Elf_Data *data, struct str bytes)
{
	data->d_buf = (void *)bytes.ptr;
	data->d_size = bytes.len;
}

/* NULL when memory runs out. */
static Elf_Data *add_section(Elf *elf, size_t name, unsigned type, struct str bytes)
{
	GElf_Shdr header = { .sh_name = (GElf_Word)name, .sh_type = type, .sh_size = bytes.len };
	Elf_Scn *scn = elf_newscn(elf);
	Elf_Data *data = elf_newdata(scn);

	if (!data || !gelf_update_shdr(scn, &header))
		return NULL;
	set_bytes(data, bytes);
	return data;
}

static struct error *fill_stand_in(struct dwarf_session *s, const struct elf_file *f)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(f->elf, &header) || !gelf_newehdr(s->stand_in, gelf_getclass(f->elf)))
		return error_nomem();
	header.e_shstrndx = 1;
	header.e_phnum = header.e_shnum = 0;
	gelf_update_ehdr(s->stand_in, &header);
	if (add_section(s->stand_in, 0, SHT_STRTAB, (struct str){ names, sizeof(names) }))
		s->lines = add_section(s->stand_in, LINE_NAME, SHT_PROGBITS, STR("\0"));
	if (!s->lines)
		return error_nomem();

	for (size_t at = OTHER_NAMES; at < sizeof(names); at += strlen(names + at) + 1) {
		struct str bytes;

		TRY(sections_read_debug(f, names + at + strlen(PREFIX), &s->sections, &bytes));
		/* libdw would read a last string without its NUL past the end. */
		if (str_ends(str_from(names + at), "str") && bytes.len && bytes.ptr[bytes.len - 1])
			continue;
		if (bytes.len && !add_section(s->stand_in, at, SHT_PROGBITS, bytes))
			return error_nomem();
	}
	return NULL;
}

struct error *session_open(struct dwarf_session *s, const struct elf_file *f)
{
	/* Nothing is written. libdw asks the descriptor where to look for .dwo files. */
	int fd = open(f->path, O_PATH | O_CLOEXEC);
	struct error *err;

	if (fd < 0)
		fd = open("/", O_PATH | O_CLOEXEC);
	*s = (struct dwarf_session){ .file = f, .stand_in = elf_begin(fd, ELF_C_WRITE, NULL) };
	err = s->stand_in ? fill_stand_in(s, f) : error_new("%s: %s", f->path, elf_errmsg(-1));
	if (!err)
		s->dwarf = dwarf_begin_elf(s->stand_in, DWARF_C_READ, NULL);
	if (fd >= 0)
		close(fd);
	return err;
}

struct error *session_need_lines(struct dwarf_session *s)
{
	struct str bytes;

	if (!s->lines)
		return NULL;
	TRY(sections_read_debug(s->file, "line", &s->sections, &bytes));
	set_bytes(s->lines, bytes);
	s->lines = NULL;
	return NULL;
}

void session_close(struct dwarf_session *s)
{
	dwarf_end(s->dwarf);
	elf_end(s->stand_in);
	section_store_release(&s->sections);
}
