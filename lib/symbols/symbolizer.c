#include "symbols/symbolizer.h"

#include <limits.h>
#include <stdio.h>

#include "symbols/addr-location.h"
#include "symbols/bpf.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"
#include "symbols/remarks.h"

enum { RECENT_LOCATIONS = 1 << 14 };

struct recent_location {
	uint64_t addr;
	struct code_version version;
	struct addr_location *loc;
};

struct symbolizer {
	const struct locator *locator;
	struct machine *machine;
	struct recorded_host host;
	module_list modules; /* an image's is its `priv`, once it has been asked about */

	struct kernel kernel;
	struct bpf_code bpf;
	uint32_t kernel_version; /* from 1, so that no version is that of an empty slot */
	struct jit jit;

	uint64_t records; /* that have been named */
	struct addr_location nowhere;
	struct recent_location recent[RECENT_LOCATIONS];
};

struct symbolizer *symbolizer_new(const struct locator *locator)
{
	struct symbolizer *s = calloc(1, sizeof(*s));

	if (!s)
		return NULL;
	s->locator = s->kernel.locator = s->jit.locator = locator;
	s->kernel.host = s->jit.host = &s->host;
	s->kernel_version = 1;
	s->nowhere.unnamed = true;
	location_preset(&s->nowhere, STR(UNKNOWN_NAME), STR(UNKNOWN_NAME));
	s->machine = machine_new();
	s->jit.codes.modules = &s->modules;
	if (s->machine)
		return s;
	symbolizer_free(s);
	return NULL;
}

void symbolizer_free(struct symbolizer *s)
{
	if (!s)
		return;
	module_list_release(&s->modules);
	jit_release(&s->jit);
	bpf_code_release(&s->bpf);
	kernel_release(&s->kernel);
	machine_free(s->machine);
	free(s);
}

const struct machine *symbolizer_machine(const struct symbolizer *s)
{
	return s->machine;
}

void symbolizer_tally(struct symbolizer *s, struct module *lacking, uint64_t count)
{
	s->records += count;
	if (lacking)
		lacking->misses += count;
}

/* Without a build ID, or without symbols so far, an image may mean other code in another boot. */
static void forget_boot(struct symbolizer *s)
{
	for (size_t i = 0; i < machine_image_count(s->machine); i++) {
		struct image *image = machine_image(s->machine, i);
		const struct module *m = image->priv;

		if (m && image->kernel &&
		    (!image->buildid.len || m->kernel->trouble ||
		     (m->kind == MODULE_KERNEL && !image->anchor.len)))
			image->priv = NULL;
	}
}

static void start_run(struct symbolizer *s, const struct record *run)
{
	bool same_boot = s->host.boot[0] && str_is(record_str(run, F_BOOT), s->host.boot);

	recorded_host_from_run(&s->host, run);
	kernel_start_run(&s->kernel, same_boot);
	if (!same_boot)
		forget_boot(s);
}

static void note_kernel_map(struct symbolizer *s, const struct record *rec)
{
	const struct mapping *map =
		space_find(machine_space(s->machine, KERNEL_PID), record_u64(rec, F_START));

	if (map && kernel_kind_of(map->image) == MODULE_KERNEL)
		s->kernel.core = *map;
	s->kernel_version++;
}

struct error *symbolizer_apply(struct symbolizer *s, const struct record *rec)
{
	TRY(machine_apply(s->machine, rec));
	TRY(jit_apply(&s->jit, rec));
	TRY(bpf_code_apply(&s->bpf, &s->modules, rec));
	if (rec->type == REC_RUN)
		start_run(s, rec);
	if (rec->type == REC_MAP && record_i64(rec, F_PID) == KERNEL_PID)
		note_kernel_map(s, rec);
	if (rec->type == REC_RUN || rec->type == REC_KSYM || rec->type == REC_BPFPROG)
		s->kernel_version++;
	return NULL;
}

static bool is_anonymous(const struct image *image)
{
	static const char *const marks[] = { "[",	  "//anon",  "/anon_hugepage",
					     "/dev/zero", "/memfd:", "/SYSV" };

	if (image->buildid.len || image->file.len || str_is(image->path, "[vdso]"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (str_starts(image->path, marks[i]))
			return true;
	}
	return !image->path.len;
}

static enum module_kind kind_of(const struct image *image)
{
	if (image->kernel)
		return kernel_kind_of(image);
	return is_anonymous(image) ? MODULE_ANONYMOUS : MODULE_FILE;
}

/* The result may be in @text. */
static struct str name_of(const struct image *image, char text[NAME_MAX])
{
	struct str name = str_from(str_basename(image->path).ptr);

	if (kind_of(image) == MODULE_KERNEL_MODULE) {
		snprintf(text, NAME_MAX, "[%.*s]", STR_ARG(kernel_module_name(image)));
		for (char *dash = text; (dash = strchr(dash, '-'));)
			*dash = '_';
		return str_from(text);
	}
	if (!name.len || str_is(image->path, "//anon"))
		return STR("[anon]");
	if (str_ends(name, " (deleted)"))
		name.len -= strlen(" (deleted)");
	return name;
}

/* @map may be NULL, unless the image is the kernel's or one of its modules'. */
static struct error *load_image(struct symbolizer *s, struct image *image,
				const struct mapping *map)
{
	char name[NAME_MAX];
	struct module *m = module_new(&s->modules, kind_of(image), name_of(image, name));

	if (!m)
		return error_nomem();
	image->priv = m;
	if (m->kind == MODULE_ANONYMOUS)
		return NULL;
	return m->kind == MODULE_FILE ? module_open(m, s->locator, image) :
					kernel_load(&s->kernel, map, m);
}

static struct error *new_location(struct module *m, const struct addr_location *like,
				  struct addr_location **out)
{
	*out = arena_copy(module_arena(m), like, sizeof(*like));
	return *out ? NULL : error_nomem();
}

/* Only what is executable is remembered as that, so the two kinds have keys of their own. */
static uint64_t location_key(const struct addr_location *loc)
{
	return loc->executable ? loc->offset : ~loc->offset;
}

static struct error *remember_location(const struct addr_location *like, struct addr_location **out)
{
	TRY(new_location(like->module, like, out));
	return idmap_put(&like->module->locations, location_key(like), *out) ? NULL : error_nomem();
}

static struct error *location_in_map(const struct mapping *map, uint64_t addr,
				     struct addr_location **out)
{
	struct module *m = map->image->priv;
	struct addr_location loc = { m, .kernel = map->image->kernel,
				     .executable = map->executable };
	uint64_t bias = 0;

	if (m->kind == MODULE_FILE)
		loc.offset = mapping_file_offset(map, addr);
	else
		loc.offset = loc.kernel ? kernel_offset(map, addr) : addr - map->start;
	*out = idmap_get(&m->locations, location_key(&loc));
	if (*out)
		return NULL;

	if (m->kind == MODULE_FILE) {
		if (m->object)
			TRY(object_bias(m->object, map, addr, &bias, &loc.placed));
		loc.addr = addr + bias;
	} else {
		loc.placed = loc.kernel;
		loc.addr = loc.offset + (loc.kernel ? m->kernel->base : 0);
	}
	return remember_location(&loc, out);
}

static struct error *location_in_ksym(struct module *m, uint64_t addr, struct addr_location **out)
{
	struct addr_location loc = {
		m, addr, addr, .placed = true, .kernel = true, .executable = true
	};

	*out = idmap_get(&m->locations, location_key(&loc));
	return *out ? NULL : remember_location(&loc, out);
}

static enum backing backing_of(const struct mapping *map)
{
	if (!map)
		return BACKED_BY_NOTHING;
	return map->executable && kind_of(map->image) == MODULE_ANONYMOUS ? BACKED_BY_MEMORY :
									    BACKED_BY_FILE;
}

static struct error *resolve(struct process_view *v, uint64_t addr, struct addr_location **out)
{
	const struct mapping *map = space_find(v->space, addr);
	struct symbolizer *s = v->symbolizer;
	struct module *ksym;

	TRY(jit_find(&s->jit, v->pid, addr, backing_of(map), out));
	v->version.jit = jit_version(&s->jit, v->pid);
	if (*out)
		return NULL;
	if (!map) {
		ksym = bpf_code_find(&s->bpf, addr);
		if (ksym)
			return location_in_ksym(ksym, addr, out);
		map = space_find(machine_space(s->machine, KERNEL_PID), addr);
	}
	*out = &s->nowhere;
	if (map && !map->image->priv)
		TRY(load_image(s, map->image, map));
	return map && map->image->priv ? location_in_map(map, addr, out) : NULL;
}

struct process_view symbolizer_view(struct symbolizer *s, int64_t pid)
{
	const struct space *space = pid == KERNEL_PID ? NULL : machine_space(s->machine, pid);
	struct code_version version = { space_id(space), s->kernel_version,
					jit_version(&s->jit, pid) };

	return (struct process_view){ s, pid, space, version };
}

struct error *view_advance(struct process_view *v, uint64_t time)
{
	struct jit *jit = &v->symbolizer->jit;

	if (likely(!jit->dumps))
		return NULL;
	TRY(jit_advance(jit, v->pid, time));
	v->version.jit = jit_version(jit, v->pid);
	return NULL;
}

struct error *view_locate(struct process_view *v, uint64_t addr, struct addr_location **out)
{
	struct recent_location *slot =
		&v->symbolizer
			 ->recent[hash_u64(addr + (v->version.space << 48)) % RECENT_LOCATIONS];

	if (likely(slot->addr == addr && same_code(&slot->version, &v->version))) {
		*out = slot->loc;
		return NULL;
	}
	TRY(resolve(v, addr, out));
	*slot = (struct recent_location){ addr, v->version, *out };
	return NULL;
}

struct error *symbolizer_locate(struct symbolizer *s, int64_t pid, uint64_t addr,
				struct module_addr *out)
{
	struct process_view v = symbolizer_view(s, pid);
	struct addr_location *loc;

	TRY(view_locate(&v, addr, &loc));
	*out = (struct module_addr){ loc->placed ? loc->module : NULL, loc->addr };
	return NULL;
}

static struct error *load_all(struct symbolizer *s)
{
	const struct space *kernel = machine_space(s->machine, KERNEL_PID);

	for (const struct mapping *m = space_next(kernel, 0); m; m = space_next(kernel, m->end)) {
		if (!m->image->priv)
			TRY(load_image(s, m->image, m));
	}
	for (size_t i = 0; i < machine_image_count(s->machine); i++) {
		struct image *image = machine_image(s->machine, i);

		if (!image->priv && !image->kernel)
			TRY(load_image(s, image, NULL));
	}
	return NULL;
}

struct error *symbolizer_functions_named(struct symbolizer *s, struct str name, function_list *out)
{
	TRY(load_all(s));
	vec_for_each(m, &s->modules)
		TRY(module_functions_named(*m, name, out));
	return NULL;
}

void symbolizer_report(struct symbolizer *s, const struct diag *diag)
{
	remark_on_modules(&s->modules, s->records, diag);
	if (s->jit.guessed)
		diag_say(diag,
			 "a perf-PID.map has several names for one address, and no times, so the "
			 "last was taken; record with pcapture to tell them apart");
}
