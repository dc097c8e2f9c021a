#include "capture/runtime/remote.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/uio.h>

#include "capture/proc.h"

bool remote_read(pid_t pid, uint64_t addr, void *to, size_t len)
{
	return proc_memory(pid, (struct addrs){ &addr, 1 }, len, to) == len;
}

void remote_write(pid_t pid, uint64_t addr, struct str bytes)
{
	const struct iovec from = { (void *)bytes.ptr, bytes.len };
	const struct iovec to = { (void *)(uintptr_t)addr, bytes.len }; /* NOLINT: not ours */

	process_vm_writev(pid, &from, 1, &to, 1, 0);
}

bool remote_is_forbidden(pid_t pid)
{
	char byte;

	return !remote_read(pid, 0, &byte, sizeof(byte)) && errno != EFAULT && errno != ESRCH;
}

uint64_t remote_uint(pid_t pid, uint64_t addr, size_t size)
{
	uint64_t value = 0;

	return remote_read(pid, addr, &value, size) ? value : 0;
}

bool remote_bytes(pid_t pid, uint64_t addr, size_t len, struct buf *out)
{
	return remote_gather(pid, (struct addrs){ &addr, 1 }, len, out);
}

bool remote_gather(pid_t pid, struct addrs addrs, size_t size, struct buf *out)
{
	size_t len = addrs.len * size;

	buf_clear(out);
	if (!buf_reserve(out, len) || proc_memory(pid, addrs, size, out->data) < len)
		return false;
	out->len = len;
	return true;
}

void remote_pages_reset(struct remote_pages *pages, pid_t pid)
{
	struct addrs again = { pages->addrs, 0 };

	for (size_t i = 0; pid == pages->pid && i < REMOTE_PAGES; i++)
		if (pages->used >> i & 1)
			pages->addrs[again.len++] = pages->addrs[i];
	pages->pid = pid;
	pages->count = proc_memory(pid, again, REMOTE_PAGE, pages->bytes) / REMOTE_PAGE;
	pages->used = 0;
}

struct str remote_pages_at(struct remote_pages *pages, uint64_t addr)
{
	size_t offset = addr % REMOTE_PAGE, held = MIN(pages->count, REMOTE_PAGES), slot = 0;

	while (slot < held && pages->addrs[slot] != addr - offset)
		slot++;
	if (slot == held) {
		slot = pages->count % REMOTE_PAGES;
		if (!remote_read(pages->pid, addr - offset, pages->bytes[slot], REMOTE_PAGE))
			return STR("");
		pages->addrs[slot] = addr - offset;
		pages->count++;
	}
	pages->used |= 1U << slot;
	return (struct str){ pages->bytes[slot] + offset, REMOTE_PAGE - offset };
}

/* A mapping starts at a page, and its segment may start later. */
static bool find_bias(struct remote_file *f, const struct record *map)
{
	uint64_t start = record_u64(map, F_START), offset = record_u64(map, F_OFFSET);

	vec_for_each(segment, &f->elf->segments) {
		if (!segment->executable || segment->offset + segment->filesz <= offset ||
		    segment->offset >= offset + record_u64(map, F_END) - start)
			continue;
		f->bias = start - offset + segment->offset - segment->vaddr;
		return true;
	}
	return false;
}

/* The path may lead to another file by now, as it does after an upgrade. */
static bool try_path(struct remote_file *f, const struct record *map, char *path)
{
	struct str buildid = record_str(map, F_BUILDID);

	f->elf = NULL;
	if (path)
		error_free(elf_file_open(path, &f->elf));
	free(path);
	if (f->elf && f->elf->bits == 64 &&
	    (buildid.len ? str_eq(buildid, f->elf->buildid) :
			   record_u64(map, F_INO) == f->elf->st.st_ino) &&
	    find_bias(f, map))
		return true;
	elf_file_free(f->elf);
	return false;
}

bool remote_file_open(struct remote_file *f, const struct record *map)
{
	struct str path = record_str(map, F_PATH);
	int64_t pid = record_i64(map, F_PID);

	return try_path(f, map, str_printf("/proc/%" PRId64 "/root%.*s", pid, STR_ARG(path))) ||
	       try_path(f, map, str_printf("/proc/%" PRId64 "/exe", pid)) ||
	       try_path(f, map, str_dup(path)) ||
	       try_path(f, map,
			str_printf("/proc/%" PRId64 "/map_files/%" PRIx64 "-%" PRIx64, pid,
				   record_u64(map, F_START), record_u64(map, F_END)));
}

uint64_t remote_file_symbol(const struct remote_file *f, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(f->elf, ".dynsym", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *its = elf_strptr(f->elf->elf, header.sh_link, symbol.st_name);

		if (symbol.st_shndx != SHN_UNDEF && its && !strcmp(its, name))
			return symbol.st_value + f->bias;
	}
	return 0;
}

struct str remote_file_bytes(const struct remote_file *f, uint64_t addr)
{
	return elf_file_code(f->elf, addr - f->bias);
}
