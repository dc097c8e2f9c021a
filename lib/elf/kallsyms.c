#include "elf/kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/number.h"
#include "elf/build-id.h"
#include "elf/keeper.h"

#define PROC_FILE_MAX (256 * MIB)

/* Before 6.15 the list starts with per-CPU symbols, the first few of which are truly at 0. */
enum { PROBE_BYTES = 2048 };

enum { MODULE_ADDRESS_COLUMN = 5 };

struct image kallsyms_image(struct str buildid)
{
	return (struct image){ .buildid = buildid.len ? buildid : STR("00") };
}

bool kallsyms_running_build_id(struct buf *hex)
{
	struct buf notes = { 0 };
	bool found;

	error_free(file_read("/sys/kernel/notes", MIB, &notes));
	found = build_id_from_notes(buf_str(&notes), hex);
	buf_release(&notes);
	return found;
}

void kallsyms_name(struct buf *name, struct str boot)
{
	buf_puts(name, CACHE_KALLSYMS);
	if (boot.len) {
		buf_putc(name, '-');
		escape_file_name(name, boot);
	}
}

bool kallsyms_shows_addresses(struct str text)
{
	struct str line, word;
	uint64_t addr;

	while (str_line(&text, &line))
		if (str_word(&line, &word) && parse_hex(word, &addr) && addr)
			return true;
	return false;
}

/* Looks at the start first, since the kernel takes long to list symbols even as zeroes. */
static struct error *read_visible(int fd, const char *path, struct buf *text)
{
	char start[PROBE_BYTES];
	ssize_t got = read(fd, start, sizeof(start));

	if (got < 0)
		return error_os(errno, "%s", path);
	if (!kallsyms_shows_addresses((struct str){ start, (size_t)got }))
		return error_os(EACCES, "%s: the addresses are hidden", path);
	buf_add(text, start, (size_t)got);
	return fd_read_all(fd, path, PROC_FILE_MAX, text);
}

struct error *kallsyms_snapshot(const char *proc, struct buf *out)
{
	struct buf text = { 0 };
	struct str rest, line;
	char path[PATH_MAX];
	struct error *err;
	int fd;

	snprintf(path, sizeof(path), "%s/kallsyms", proc);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_os(errno, "%s", path);
	err = read_visible(fd, path, &text);
	close(fd);
	for (rest = buf_str(&text); !err && str_line(&rest, &line);) {
		if (str_ends(line, "\t[bpf]"))
			continue;
		buf_put_str(out, line);
		buf_putc(out, '\n');
	}
	buf_release(&text);
	return err ? err : buf_error(out);
}

struct error *kallsyms_modules(const char *proc, struct buf *out)
{
	struct buf text = { 0 };
	struct str rest, line, word;
	char path[PATH_MAX];

	/* A kernel that has no modules has no such file. */
	snprintf(path, sizeof(path), "%s/modules", proc);
	error_free(file_read(path, PROC_FILE_MAX, &text));
	for (rest = buf_str(&text); str_line(&rest, &line); buf_putc(out, '\n'))
		for (int i = 0; str_word(&line, &word); i++)
			if (i == 0 || i == MODULE_ADDRESS_COLUMN)
				buf_printf(out, "%s%.*s", i ? " " : "", STR_ARG(word));
	buf_release(&text);
	return buf_error(out);
}
