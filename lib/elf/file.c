#include "elf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/map.h"
#include "elf/build-id.h"

#define VDSO_MAX (32 * KIB)
#define COMPAT_VDSO_NAME "linux-gate.so.1"

static struct error *not_elf(const char *name, const char *why)
{
	struct error *err = error_new("%s: %s", name, why);

	if (!err->errnum)
		err->errnum = ENOEXEC;
	return err;
}

/* As much of a range as the file holds. */
static struct str file_range(const struct elf_file *f, uint64_t offset, uint64_t size)
{
	if (offset >= f->bytes.len)
		return STR("");
	return (struct str){ f->bytes.ptr + offset, MIN(size, f->bytes.len - offset) };
}

/* Moves *@scn, NULL at first, to the next section. */
static bool next_section(const struct elf_file *f, Elf_Scn **scn, GElf_Shdr *header)
{
	*scn = elf_nextscn(f->elf, *scn);
	return *scn && gelf_getshdr(*scn, header);
}

/* Sections come first, since the segments of a debug file may point anywhere. */
static void find_build_id(const struct elf_file *f, struct buf *hex)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Phdr phdr;

	while (next_section(f, &scn, &shdr))
		if (shdr.sh_type == SHT_NOTE &&
		    build_id_from_notes(file_range(f, shdr.sh_offset, shdr.sh_size), hex))
			return;
	for (int i = 0; gelf_getphdr(f->elf, i, &phdr); i++)
		if (phdr.p_type == PT_NOTE &&
		    build_id_from_notes(file_range(f, phdr.p_offset, phdr.p_filesz), hex))
			return;
}

/* A supplementary file of DWARF 5 has a checksum instead, by which others refer to it. */
static void find_supplement_id(const struct elf_file *f, struct buf *hex)
{
	struct str section = elf_file_section_bytes(f, ".debug_sup"), id;
	struct cursor c = cursor_on(section.ptr, section.len);

	cursor_u16(&c); /* the version */
	if (!cursor_u8(&c))
		return;
	cursor_cstring(&c);
	id = cursor_bytes(&c, cursor_varint(&c));
	buf_put_hex_bytes(hex, id.ptr, id.len);
}

static struct error *read_build_id(struct elf_file *f)
{
	struct buf hex = { 0 };

	find_build_id(f, &hex);
	if (!hex.len)
		find_supplement_id(f, &hex);
	if (!hex.failed)
		f->buildid = (struct str){ str_dup(buf_str(&hex)), hex.len };
	buf_release(&hex);
	return f->buildid.ptr ? NULL : error_nomem();
}

static struct error *read_segments(struct elf_file *f)
{
	GElf_Phdr h;

	for (int i = 0; gelf_getphdr(f->elf, i, &h); i++) {
		struct segment s = { h.p_vaddr, h.p_memsz, h.p_offset, h.p_filesz,
				     h.p_flags & PF_X };

		if (h.p_type == PT_LOAD && !vec_push(&f->segments, s))
			return error_nomem();
	}
	return NULL;
}

static struct error *read_headers(struct elf_file *f, const char *name)
{
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	f->elf = elf_memory((char *)f->bytes.ptr, f->bytes.len);
	if (!f->elf || !gelf_getehdr(f->elf, &header))
		return not_elf(name, "not an ELF file");
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return not_elf(name, "big-endian ELF files are not supported");
	f->path = strdup(name);
	if (!f->path)
		return error_nomem();
	f->machine = header.e_machine;
	f->type = header.e_type;
	f->bits = header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
	TRY(read_segments(f));
	return read_build_id(f);
}

/* Completes @f, which has its `bytes`, or frees it. */
static struct error *finish(struct elf_file *f, const char *name, struct elf_file **out)
{
	struct error *err = read_headers(f, name);

	if (err)
		elf_file_free(f);
	else
		*out = f;
	return err;
}

struct error *elf_file_from_fd(int fd, const char *name, struct elf_file **out)
{
	struct elf_file *f;
	struct error *err;
	struct stat st;

	if (fstat(fd, &st))
		return error_os(errno, "%s", name);
	if (!S_ISREG(st.st_mode))
		return not_elf(name, "not a regular file");
	f = calloc(1, sizeof(*f));
	err = f ? fd_map(fd, name, &f->bytes) : error_nomem();
	if (err) {
		free(f);
		return err;
	}
	f->st = st;
	f->mapped = true;
	return finish(f, name, out);
}

struct error *elf_file_open(const char *path, struct elf_file **out)
{
	struct error *err;
	struct stat st;
	int fd;

	/* Paths come from streams, and merely opening a device can have effects. */
	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return not_elf(path, "not a regular file");
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error_os(errno, "%s", path);
	err = elf_file_from_fd(fd, path, out);
	close(fd);
	return err;
}

struct error *elf_file_borrow(struct str bytes, const char *name, struct elf_file **out)
{
	struct elf_file *f = calloc(1, sizeof(*f));

	if (!f)
		return error_nomem();
	f->bytes = bytes;
	return finish(f, name, out);
}

struct error *elf_file_from_memory(struct str bytes, const char *name, struct elf_file **out)
{
	char *copy = str_dup(bytes);
	struct error *err =
		copy ? elf_file_borrow((struct str){ copy, bytes.len }, name, out) : error_nomem();

	if (err)
		free(copy);
	else
		(*out)->copy = copy;
	return err;
}

#if UINTPTR_MAX == UINT64_MAX
typedef Elf64_Ehdr native_header;
#else
typedef Elf32_Ehdr native_header;
#endif

struct error *elf_file_own_vdso(struct elf_file **out)
{
	const native_header *h = (const native_header *)getauxval(AT_SYSINFO_EHDR);

	if (!h)
		return error_os(ENOENT, "[vdso]");

	/* The section headers are the last thing in it. */
	return elf_file_from_memory(
		(struct str){ (const char *)h, h->e_shoff + (size_t)h->e_shnum * h->e_shentsize },
		"[vdso]", out);
}

struct error *elf_file_compat_vdso(int64_t pid, uint64_t start, uint64_t end, struct elf_file **out)
{
	char path[64], bytes[VDSO_MAX];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/mem", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_os(errno, "%s", path);
	got = pread(fd, bytes, MIN(end - start, sizeof(bytes)), (off_t)start);
	close(fd);

	/* The process may have gone on to another program. */
	if (got < 0 || !memmem(bytes, (size_t)got, COMPAT_VDSO_NAME, sizeof(COMPAT_VDSO_NAME)))
		return error_os(ENOENT, "[vdso]");
	return elf_file_from_memory((struct str){ bytes, (size_t)got }, "[vdso]", out);
}

void elf_file_free(struct elf_file *f)
{
	if (!f)
		return;
	elf_end(f->elf);
	if (f->mapped)
		file_unmap(&f->bytes);
	vec_release(&f->segments);
	free((char *)f->buildid.ptr);
	free(f->path);
	free(f->copy);
	free(f);
}

bool elf_file_vaddr(const struct elf_file *f, uint64_t offset, uint64_t *vaddr)
{
	vec_for_each(s, &f->segments) {
		if (offset >= s->offset && offset - s->offset < s->filesz) {
			*vaddr = s->vaddr + (offset - s->offset);
			return true;
		}
	}
	return false;
}

static const struct segment *segment_at(const struct elf_file *f, uint64_t vaddr)
{
	vec_for_each(s, &f->segments)
		if (vaddr >= s->vaddr && vaddr - s->vaddr < s->filesz)
			return s;
	return NULL;
}

struct str elf_file_code(const struct elf_file *f, uint64_t vaddr)
{
	const struct segment *s = segment_at(f, vaddr);
	struct str all = s ? file_range(f, s->offset, s->filesz) : STR("");

	return s && vaddr - s->vaddr < all.len ? str_skip(all, vaddr - s->vaddr) : STR("");
}

Elf_Scn *elf_file_section(const struct elf_file *f, const char *name, GElf_Shdr *header)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr ignored;
	size_t names;

	if (!header)
		header = &ignored;
	if (elf_getshdrstrndx(f->elf, &names))
		return NULL;
	while (next_section(f, &scn, header)) {
		const char *found = elf_strptr(f->elf, names, header->sh_name);

		if (header->sh_type != SHT_NOBITS && found && !strcmp(found, name))
			return scn;
	}
	return NULL;
}

struct str elf_file_section_bytes(const struct elf_file *f, const char *name)
{
	GElf_Shdr h;

	return elf_file_section(f, name, &h) ? file_range(f, h.sh_offset, h.sh_size) : STR("");
}

bool elf_file_has_code(const struct elf_file *f)
{
	bool has_sections = false;
	Elf_Scn *scn = NULL;
	GElf_Shdr h;

	while (next_section(f, &scn, &h)) {
		if (h.sh_flags & SHF_EXECINSTR && h.sh_type != SHT_NOBITS)
			return true;
		has_sections = true;
	}
	if (has_sections)
		return false;

	/* sstrip leaves only the segments. So does a copy that was cut short. */
	vec_for_each(s, &f->segments)
		if (file_range(f, s->offset, s->filesz).len < s->filesz)
			return false;
	return f->segments.len;
}

bool elf_file_has_symtab(const struct elf_file *f)
{
	return elf_file_section(f, ".symtab", NULL);
}

bool elf_file_has_dwarf(const struct elf_file *f)
{
	return elf_file_section(f, ".debug_info", NULL) ||
	       elf_file_section(f, ".zdebug_info", NULL);
}

unsigned elf_file_detail(const struct elf_file *f)
{
	return (elf_file_has_dwarf(f) ? DETAIL_DWARF : 0) |
	       (elf_file_has_symtab(f) ? DETAIL_SYMTAB : 0);
}
