#include "symbols/sections.h"

#include <lzma.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/cursor.h"
#include "symbols/inflate.h"
#include "unwind/arch.h"

#define MINI_MAX (256 * MIB)

enum { NAME_SIZE = 32 };

static struct str section_name(const struct elf_file *f, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(f->elf, &names))
		return STR("");
	return str_from(elf_strptr(f->elf, names, header->sh_name));
}

struct error *sections_place(const struct elf_file *f, struct arena *arena,
			     const struct section **sections, size_t *count)
{
	uint64_t next = KERNEL_MODULE_BASE;
	struct section *all;
	GElf_Shdr header;

	if (elf_getshdrnum(f->elf, count))
		*count = 0;
	*sections = all = arena_calloc(arena, *count + 1, sizeof(*all));
	if (!all)
		return error_nomem();
	for (size_t i = 0; i < *count; i++) {
		if (!gelf_getshdr(elf_getscn(f->elf, i), &header))
			continue;
		all[i] = (struct section){ header.sh_addr, header.sh_size,
					   header.sh_flags & SHF_EXECINSTR };
		if (f->type != ET_REL)
			continue;

		/* The kernel packs a module's code in order, and frees that for starting up. */
		all[i].code = all[i].code && !str_starts(section_name(f, &header), ".init");
		all[i].addr = all[i].code ? align_up(next, MAX(header.sh_addralign, 1)) : 0;
		if (all[i].code)
			next = all[i].addr + all[i].size;
	}
	return NULL;
}

void section_store_release(struct section_store *store)
{
	vec_for_each(inflated, &store->inflated)
		inflated_free(*inflated);
	vec_release(&store->inflated);
	arena_release(&store->arena);
}

/* The section .debug_@name or .zdebug_@name, whose whole name is left in @full; or NULL. */
static Elf_Scn *find_debug(const struct elf_file *f, const char *name, char full[NAME_SIZE],
			   GElf_Shdr *header)
{
	Elf_Scn *scn;

	snprintf(full, NAME_SIZE, ".debug_%s", name);
	scn = elf_file_section(f, full, header);
	if (scn)
		return scn;
	snprintf(full, NAME_SIZE, ".zdebug_%s", name);
	return elf_file_section(f, full, header);
}

/* False if @f has no such section. */
static bool find_stored(const struct elf_file *f, const char *name, struct stored_section *out)
{
	size_t word = f->bits / 8;
	char full[NAME_SIZE];
	GElf_Shdr header;
	struct cursor c;

	if (!find_debug(f, name, full, &header))
		return false;
	*out = (struct stored_section){ name, COMPRESS_NONE, elf_file_section_bytes(f, full), 0 };
	c = cursor_on(out->bytes.ptr, out->bytes.len);
	if (full[1] == 'z') { /* "ZLIB" and a big-endian size */
		out->method = str_is(cursor_bytes(&c, 4), "ZLIB") ? COMPRESS_ZLIB : 0;
		out->size = __builtin_bswap64(cursor_u64(&c));
	} else if (header.sh_flags & SHF_COMPRESSED) { /* an Elf32_Chdr or an Elf64_Chdr */
		out->method = (uint32_t)cursor_uint(&c, word);
		out->size = cursor_uint(&c, word);
		cursor_skip(&c, word);
	} else {
		out->size = out->bytes.len;
	}
	out->bytes = str_span(c.pos, c.end);
	return true;
}

static Elf_Scn *relocations_for(const struct elf_file *f, Elf_Scn *target, GElf_Shdr *header)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(f->elf, scn));) {
		if (gelf_getshdr(scn, header) && header->sh_type == SHT_RELA &&
		    header->sh_info == elf_ndxscn(target))
			return scn;
	}
	return NULL;
}

/* Applies the relocations for the section .debug_@name of @f to the copy of it in @plain. */
static struct error *relocate(const struct elf_file *f, const char *name, struct arena *arena,
			      const struct elf_file *plain)
{
	const struct arch *arch = arch_of_elf(f->machine, f->bits);
	struct str copy = sections_debug(plain, name);
	const struct section *sections;
	Elf_Data *relocations, *symbols;
	GElf_Shdr header = { 0 };
	char full[NAME_SIZE];
	GElf_Rela rela;
	size_t count;

	relocations =
		elf_getdata(relocations_for(f, find_debug(f, name, full, NULL), &header), NULL);
	if (!relocations)
		return NULL;
	if (!arch || !arch->relocation_size)
		return error_of(ERROR_NEGATIVE, "%s: cannot relocate for this processor", f->path);
	symbols = elf_getdata(elf_getscn(f->elf, header.sh_link), NULL);
	TRY(sections_place(f, arena, &sections, &count));

	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		size_t size = arch->relocation_size(GELF_R_TYPE(rela.r_info));
		uint64_t value;
		GElf_Sym sym;

		if (copy.len < size || rela.r_offset > copy.len - size ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym) ||
		    sym.st_shndx >= count)
			continue;
		value = sections[sym.st_shndx].addr + sym.st_value + (uint64_t)rela.r_addend;
		memcpy((char *)copy.ptr + rela.r_offset, &value, size);
	}
	return NULL;
}

/* Given any other file, libdw would inflate every section, needed or not, and not zstd. */
static bool is_plain(const struct elf_file *f)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(f->elf, scn));) {
		if (!gelf_getshdr(scn, &header) || header.sh_flags & SHF_COMPRESSED ||
		    str_starts(section_name(f, &header), ".zdebug"))
			return false;
	}
	/* Split DWARF is called relocatable, but needs no relocating. */
	return f->type != ET_REL || elf_file_section(f, ".debug_info.dwo", NULL);
}

struct error *sections_unpack(const struct elf_file *f, const char *const *names,
			      struct section_store *store, const struct elf_file **out)
{
	struct stored_section stored[INFLATE_SECTIONS_MAX];
	struct inflated **inflated;
	size_t count = 0;

	if (is_plain(f)) {
		*out = f;
		return NULL;
	}
	for (; *names && count < INFLATE_SECTIONS_MAX; names++)
		count += find_stored(f, *names, &stored[count]);
	inflated = vec_add(&store->inflated);
	if (!inflated)
		return error_nomem();
	TRY(inflate_sections(f, stored, count, inflated));
	for (size_t i = 0; f->type == ET_REL && i < count; i++)
		TRY(relocate(f, stored[i].name, &store->arena, inflated_file(*inflated)));
	*out = inflated_file(*inflated);
	return NULL;
}

struct str sections_debug(const struct elf_file *plain, const char *name)
{
	char full[NAME_SIZE];

	snprintf(full, sizeof(full), ".debug_%s", name);
	return elf_file_section_bytes(plain, full);
}

struct error *sections_read_debug(const struct elf_file *f, const char *name,
				  struct section_store *store, struct str *out)
{
	*out = STR("");
	TRY(sections_unpack(f, (const char *const[]){ name, NULL }, store, &f));
	*out = sections_debug(f, name);
	return NULL;
}

static bool unxz(struct str in, struct buf *out)
{
	lzma_stream xz = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&xz, MINI_MAX, 0);

	xz.next_in = (const uint8_t *)in.ptr;
	xz.avail_in = in.len;
	while (status == LZMA_OK && out->len < MINI_MAX) {
		xz.avail_out = 64 * KIB;
		xz.next_out = (uint8_t *)buf_reserve(out, xz.avail_out);
		if (!xz.next_out)
			break;
		status = lzma_code(&xz, LZMA_FINISH);
		buf_advance_to(out, (const char *)xz.next_out);
	}
	lzma_end(&xz);
	return status == LZMA_STREAM_END;
}

struct error *sections_read_mini(const struct elf_file *f, struct elf_file **out)
{
	struct str packed = elf_file_section_bytes(f, ".gnu_debugdata");
	struct buf bytes = { 0 };
	struct error *err;

	*out = NULL;
	if (packed.len && unxz(packed, &bytes))
		error_free(elf_file_from_memory(buf_str(&bytes), f->path, out));
	err = buf_error(&bytes);
	buf_release(&bytes);
	return err;
}
