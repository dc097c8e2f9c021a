#include "symbols/sections.h"

#include <lzma.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/cursor.h"
#include "symbols/inflate.h"
#include "unwind/arch.h"

#define MINI_MAX (256 * MIB)

static bool is_init_section(const struct elf_file *f, const GElf_Shdr *header)
{
	size_t names;

	return !elf_getshdrstrndx(f->elf, &names) &&
	       str_starts(str_from(elf_strptr(f->elf, names, header->sh_name)), ".init");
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
		all[i].code = all[i].code && !is_init_section(f, &header);
		all[i].addr = all[i].code ? align_up(next, MAX(header.sh_addralign, 1)) : 0;
		if (all[i].code)
			next = all[i].addr + all[i].size;
	}
	return NULL;
}

void section_store_release(struct section_store *store)
{
	vec_for_each(section, &store->inflated)
		inflated_free(*section);
	vec_release(&store->inflated);
	arena_release(&store->arena);
}

/* A section with SHF_COMPRESSED starts with an Elf32_Chdr or an Elf64_Chdr. */
static struct compressed read_standard_header(const struct elf_file *f, struct str section)
{
	struct cursor c = cursor_on(section.ptr, section.len);
	size_t word = f->bits / 8;
	uint32_t method = (uint32_t)cursor_uint(&c, word);
	uint64_t size = cursor_uint(&c, word);

	cursor_skip(&c, word);
	return (struct compressed){ method, str_span(c.pos, c.end), size };
}

/* One that is called .zdebug_NAME starts with "ZLIB" and a big-endian size. */
static struct compressed read_gnu_header(struct str section)
{
	struct cursor c = cursor_on(section.ptr, section.len);
	uint32_t method = str_is(cursor_bytes(&c, 4), "ZLIB") ? COMPRESS_ZLIB : 0;
	uint64_t size = __builtin_bswap64(cursor_u64(&c));

	return (struct compressed){ method, str_span(c.pos, c.end), size };
}

static struct error *inflate(const struct elf_file *f, struct compressed in,
			     struct section_store *store, struct str *out)
{
	struct inflated **section = vec_add(&store->inflated);

	if (!section)
		return error_nomem();
	TRY(inflate_section(f, in, section));
	*out = *section ? inflated_bytes(*section) : STR("");
	return NULL;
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

static struct error *relocate(const struct elf_file *f, Elf_Scn *target, struct arena *arena,
			      struct str *s)
{
	const struct arch *arch = arch_of_elf(f->machine, f->bits);
	const struct section *sections;
	Elf_Data *relocations, *symbols;
	GElf_Shdr header = { 0 };
	GElf_Rela rela;
	size_t count;
	char *bytes;

	if (!arch || !arch->relocation_size) {
		*s = STR("");
		return NULL;
	}
	relocations = elf_getdata(relocations_for(f, target, &header), NULL);
	if (!relocations)
		return NULL;
	symbols = elf_getdata(elf_getscn(f->elf, header.sh_link), NULL);
	TRY(sections_place(f, arena, &sections, &count));
	bytes = arena_copy(arena, s->ptr, s->len);
	if (!bytes)
		return error_nomem();
	s->ptr = bytes;

	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		size_t size = arch->relocation_size(GELF_R_TYPE(rela.r_info));
		uint64_t value;
		GElf_Sym sym;

		if (s->len < size || rela.r_offset > s->len - size ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym) ||
		    sym.st_shndx >= count)
			continue;
		value = sections[sym.st_shndx].addr + sym.st_value + (uint64_t)rela.r_addend;
		memcpy(bytes + rela.r_offset, &value, size);
	}
	return NULL;
}

struct error *sections_read_debug(const struct elf_file *f, const char *name,
				  struct section_store *store, struct str *out)
{
	GElf_Shdr header;
	char full[32];
	Elf_Scn *scn;

	snprintf(full, sizeof(full), ".debug_%s", name);
	scn = elf_file_section(f, full, &header);
	if (!scn) {
		snprintf(full, sizeof(full), ".zdebug_%s", name);
		scn = elf_file_section(f, full, &header);
	}
	*out = elf_file_section_bytes(f, full);
	if (!scn)
		return NULL;
	if (str_starts(str_from(full), ".z"))
		TRY(inflate(f, read_gnu_header(*out), store, out));
	else if (header.sh_flags & SHF_COMPRESSED)
		TRY(inflate(f, read_standard_header(f, *out), store, out));
	return f->type == ET_REL ? relocate(f, scn, &store->arena, out) : NULL;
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
