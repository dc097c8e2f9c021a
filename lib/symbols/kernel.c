#include "symbols/kernel.h"

#include <errno.h>

#include "base/file.h"
#include "base/map.h"
#include "elf/build-id.h"
#include "elf/cache.h"
#include "elf/kallsyms.h"
#include "symbols/kallsyms.h"
#include "symbols/sections.h"

#define KALLSYMS_MAX (256 * MIB)

/* A module's first function is no further from its start. */
enum { MODULE_PADDING_MAX = 256 };

const char kernel_hidden_message[] =
	"the kernel hid its addresses, so its functions have no names; capture and name as root, "
	"or with kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1";

static const char no_symbols_message[] =
	"no symbols for the recorded kernel or one of its modules; run pbuildid --pack where it "
	"ran, or point --debug-dir at its vmlinux and modules";

enum module_kind kernel_kind_of(const struct image *image)
{
	if (image->anchor.len || str_starts(image->path, "[kernel."))
		return MODULE_KERNEL;
	if (str_starts(image->path, "[") || strstr(str_basename(image->path).ptr, ".ko"))
		return MODULE_KERNEL_MODULE;
	return MODULE_FILE;
}

static uint64_t load_address(const struct mapping *map)
{
	return map->image->anchor.len ? map->offset : map->start;
}

uint64_t kernel_offset(const struct mapping *map, uint64_t addr)
{
	return addr - load_address(map);
}

void kernel_start_run(struct kernel *k, bool same_boot)
{
	k->core.image = NULL;
	k->searched &= same_boot;
}

void kernel_release(struct kernel *k)
{
	vec_for_each(copy, &k->copies) {
		if (copy->mapped)
			file_unmap(&copy->text);
		else
			free((void *)copy->text.ptr);
	}
	vec_release(&k->copies);
}

/* Takes over @copy, for which there is room. It is the run's if it lines up with the recording. */
static void adopt(struct kernel *k, struct kallsyms_copy copy, bool same_boot)
{
	uint64_t anchor = 0;

	k->copies.items[k->copies.len++] = copy;
	if (!copy.text.len)
		return;
	if (k->core.image->anchor.len && k->core.offset)
		anchor = kallsyms_address_of(copy.text, k->core.image->anchor);
	copy.in_place = anchor ? anchor == k->core.offset : same_boot;
	if (anchor || same_boot)
		k->kallsyms = copy;
}

/* *@exact tells whether it is from @boot. */
static struct error *try_saved(struct kernel *k, struct str buildid, const char *boot, bool *exact)
{
	struct kallsyms_copy copy = { .mapped = true };
	struct error *unreadable;
	char *path;

	if (!vec_reserve(&k->copies, 1))
		return error_nomem();
	TRY(locate_kallsyms(k->locator, buildid, str_from(boot), &path, exact));
	if (!path)
		return NULL;
	unreadable = file_map(path, &copy.text);
	free(path);
	*exact = *exact && !unreadable;
	if (!unreadable)
		adopt(k, copy, *exact && !strcmp(boot, k->host->boot));
	error_free(unreadable);
	return NULL;
}

static struct error *try_proc(struct kernel *k)
{
	struct buf text = { 0 };

	if (!vec_reserve(&k->copies, 1))
		return error_nomem();
	error_free(file_read("/proc/kallsyms", KALLSYMS_MAX, &text));
	adopt(k, (struct kallsyms_copy){ .text = { text.data, text.len } }, k->host->this_boot);
	return NULL;
}

/* The kernel takes tens of milliseconds to list its symbols, so we keep the list. */
static void save_running(struct kernel *k, struct str buildid, const char *boot)
{
	struct cache *cache = NULL;
	struct error *err = cache_open(&cache);

	if (!err)
		err = cache_add_kallsyms(cache, "/proc", buildid, str_from(boot));
	k->refused = err && err->errnum == EACCES;
	error_free(error_worst(err, cache_close(cache)));
}

static struct error *try_running(struct kernel *k, struct str buildid)
{
	char boot[BOOT_ID_MAX];
	bool exact = false;

	boot_id_read(boot);
	if (buildid.len) {
		save_running(k, buildid, boot);
		TRY(try_saved(k, buildid, boot, &exact));
	}
	return exact ? NULL : try_proc(k);
}

static struct error *try_running_if_same(struct kernel *k)
{
	const struct image *image = k->core.image;
	struct buf buildid = { 0 };
	struct error *err = NULL;

	kallsyms_running_build_id(&buildid);
	if (k->host->this_boot ||
	    (buildid.len && build_id_matches(buf_str(&buildid), image->buildid, image->inexact)))
		err = try_running(k, buf_str(&buildid));
	buf_release(&buildid);
	return err;
}

static struct error *find_kallsyms(struct kernel *k)
{
	bool exact;

	if (k->searched)
		return NULL;
	k->kallsyms = (struct kallsyms_copy){ .text = STR("") };
	k->refused = false;
	k->searched = k->core.image;
	if (!k->searched)
		return NULL;
	TRY(try_saved(k, k->core.image->buildid, k->host->boot, &exact));
	return k->kallsyms.in_place ? NULL : try_running_if_same(k);
}

/* Leaves @m without an object unless there is one with symbols. */
static struct error *try_object(struct kernel *k, const struct image *image, struct module *m)
{
	const struct symtab *symtab;

	if (!image->buildid.len && !image->file.len)
		return NULL;
	TRY(module_open(m, k->locator, image));
	if (!m->object)
		return NULL;
	TRY(object_symbols(m->object, &symtab));
	if (m->kind == MODULE_KERNEL_MODULE && symtab->symbols.len) {
		m->kernel->base = KERNEL_MODULE_BASE;
		return NULL;
	}
	vec_for_each(symbol, &symtab->symbols) {
		if (str_eq(symbol_name(symbol), image->anchor)) {
			m->kernel->base = symbol->start;
			return NULL;
		}
	}
	object_free(m->object);
	m->object = NULL;
	return NULL;
}

static void load_core(struct kernel *k, const struct mapping *map, struct module *m)
{
	struct str text = k->kallsyms.text;

	m->kernel->base = k->kallsyms.in_place ? load_address(map) :
						 kallsyms_address_of(text, map->image->anchor);
	if ((m->kernel->base || k->kallsyms.in_place) && kallsyms_shows_addresses(text))
		m->kernel->kallsyms = m->kernel->namesakes.text = kallsyms_of_kernel(text);
}

struct str kernel_module_name(const struct image *image)
{
	struct str name = str_basename(image->path);

	str_eat(&name, "[");
	return (struct str){ name.ptr, strcspn(name.ptr, "].") };
}

static struct error *load_module(struct kernel *k, const struct mapping *map, struct module *m)
{
	struct str lines;

	m->kernel->base = KERNEL_MODULE_BASE;
	if (!k->kallsyms.in_place)
		return NULL;
	lines = kallsyms_of_module(k->kallsyms.text, kernel_module_name(map->image));
	m->kernel->namesakes.text = lines;
	TRY(kallsyms_read_module(lines, map->start, map->end, m->kernel->base, &m->kernel->symtab));
	/* If the list has it in another place, it was loaded again in between. */
	if (m->kernel->symtab.symbols.len &&
	    m->kernel->symtab.symbols.items[0].start > m->kernel->base + MODULE_PADDING_MAX)
		symtab_release(&m->kernel->symtab);
	return NULL;
}

struct error *kernel_load(struct kernel *k, const struct mapping *map, struct module *m)
{
	if (load_address(map))
		TRY(try_object(k, map->image, m));
	if (m->object)
		return NULL;
	TRY(find_kallsyms(k));
	if (m->kind == MODULE_KERNEL)
		load_core(k, map, m);
	else
		TRY(load_module(k, map, m));
	if (!m->kernel->symtab.symbols.len && !m->kernel->kallsyms.len)
		m->kernel->trouble = k->refused || !load_address(map) ? kernel_hidden_message :
									no_symbols_message;
	return NULL;
}
