#include "elf/fixed-id.h"

#include "elf/checksum.h"
#include "elf/identity.h"
#include "elf/keeper.h"

bool fixed_id_code_differs(const struct elf_file *a, const struct elf_file *b)
{
	struct str x = elf_file_section_bytes(a, ".text"), y = elf_file_section_bytes(b, ".text");

	return x.len && y.len && !str_eq(x, y);
}

bool fixed_id_was_rebuilt(const char *cache, const struct elf_file *f)
{
	struct elf_file *saved = NULL;
	struct stat st;
	bool rebuilt;
	char *path;

	if (!cache || !f->buildid.len)
		return false;
	path = str_printf("%s/%s/" CACHE_EXECUTABLE, cache, f->buildid.ptr);
	if (path && !stat(path, &st) && stat_mtime(&st) < stat_mtime(&f->st))
		error_free(elf_file_open(path, &saved));
	rebuilt = saved && fixed_id_code_differs(saved, f) &&
		  checksum_verify(path, saved->bytes) != ENTRY_DAMAGED;
	elf_file_free(saved);
	free(path);
	return rebuilt;
}
