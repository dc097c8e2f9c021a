#include "import/bundle/description.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/map.h"
#include "base/number.h"
#include "import/bundle/keys.h"
#include "import/cpuid.h"
#include "import/sizes.h"
#include "task/machine.h"

/* Where x86-64 has its kernel without KASLR. */
#define KERNEL_ADDRESS UINT64_C(0xffffffff81000000)

enum { TIME_SHIFT_MAX = 63 };

struct parser {
	struct description *d;
	const struct bundle_source *source;
	bool per_cpu;
	int64_t pid;			/* of the process in hand */
	struct strmap cpus, pids, tids; /* seen so far */
};

void description_release(struct description *d)
{
	vec_for_each(thread, &d->threads)
		file_unmap(&thread->trace);
	vec_for_each(cpu, &d->cpus) {
		file_unmap(&cpu->trace);
		file_unmap(&cpu->switches);
	}
	vec_release(&d->modules);
	vec_release(&d->threads);
	vec_release(&d->cpus);
	arena_release(&d->arena);
}

static struct error *read_id(const struct key *key, struct strmap *seen, int64_t *out)
{
	uint64_t id;
	bool added;

	TRY(key_number(key, INT32_MAX, &id));
	if (!strmap_intern(seen, STRMAP_KEY(id), &added))
		return error_nomem();
	*out = (int64_t)id;
	return added ? NULL : key_error(key, "%" PRIu64 " is listed twice", id);
}

static struct error *join_path(struct parser *p, const struct key *key, const char **path)
{
	char *joined;

	TRY(key_string(key, path));
	if (**path == '/')
		return NULL;
	*path = joined = arena_printf(&p->d->arena, "%.*s%s", STR_ARG(p->source->dir), *path);
	if (!joined)
		return error_nomem();

	/* Unless a file has them in its name, backslashes are the separators of Windows. */
	if (strchr(joined, '\\') && access(joined, F_OK))
		for (char *at = joined + p->source->dir.len; (at = strchr(at, '\\'));)
			*at = '/';
	return NULL;
}

static struct error *read_path(struct parser *p, const struct key *key, const char **path)
{
	const char *dir = p->source->dir.len ? arena_str(&p->d->arena, p->source->dir).ptr : ".";

	TRY(dir ? join_path(p, key, path) : error_nomem());
	return key_blame(key, dir_confine(dir, *path));
}

/* Like any map, a bundle may name an installed program. None of its bytes join the stream. */
static struct error *read_system_path(struct parser *p, const struct key *key, const char **path)
{
	TRY(key_string(key, path));
	return **path == '/' ? NULL : read_path(p, key, path);
}

static struct error *map_file(struct parser *p, const struct key *key, const char **path,
			      struct str *bytes)
{
	TRY(read_path(p, key, path));
	return key_blame(key, file_map(*path, bytes));
}

static struct key trace_of(const struct key *object)
{
	return key_renamed(object, "iptTrace", "traceBuffer");
}

static struct error *read_cpu(void *ctx, const struct key *object)
{
	struct parser *p = ctx;
	struct key id = key_renamed(object, "id", "coreId"), trace = trace_of(object);
	struct key switches = key_member(object, "contextSwitchTrace");
	struct bundle_cpu *cpu = vec_add(&p->d->cpus);
	const char *path;

	if (!cpu)
		return error_nomem();
	TRY(read_id(&id, &p->cpus, &cpu->id));
	TRY(map_file(p, &trace, &path, &cpu->trace));
	return map_file(p, &switches, &cpu->switches_path, &cpu->switches);
}

static struct error *read_thread(void *ctx, const struct key *object)
{
	struct parser *p = ctx;
	struct key tid = key_member(object, "tid"), trace = trace_of(object);
	struct bundle_thread *thread = vec_add(&p->d->threads);
	const char *path;

	if (!thread)
		return error_nomem();
	thread->pid = p->pid;
	TRY(read_id(&tid, &p->tids, &thread->tid));
	if (trace.value && p->per_cpu)
		return key_error(&trace, "a bundle has traces for threads or for CPUs, not both");
	return trace.value ? map_file(p, &trace, &path, &thread->trace) : NULL;
}

/* LLDB writes a build ID in capitals, with dashes. */
static struct error *read_uuid(struct parser *p, const struct key *key, struct str *buildid)
{
	const char *uuid;
	char *hex, *end;

	TRY(key_string(key, &uuid));
	hex = end = arena_alloc(&p->d->arena, strlen(uuid) + 1);
	if (!hex)
		return error_nomem();
	for (; *uuid == '-' || hex_value(*uuid) >= 0; uuid++)
		if (*uuid != '-')
			*end++ = "0123456789abcdef"[hex_value(*uuid)];
	*buildid = str_span(hex, end);
	return *uuid || buildid->len % 2 ? key_error(key, "expected pairs of hex digits") : NULL;
}

static struct error *read_module(void *ctx, const struct key *object)
{
	struct parser *p = ctx;
	struct key path = key_member(object, "systemPath"), file = key_member(object, "file");
	struct key address = key_member(object, "loadAddress"), uuid = key_member(object, "uuid");
	struct bundle_module module = { .pid = p->pid };

	TRY(read_system_path(p, &path, &module.path));
	if (file.value)
		TRY(read_path(p, &file, &module.file));
	TRY(key_number(&address, UINT64_MAX, &module.address));
	if (uuid.value)
		TRY(read_uuid(p, &uuid, &module.buildid));
	return vec_push(&p->d->modules, module) ? NULL : error_nomem();
}

static struct error *read_triple(struct parser *p, const struct key *key)
{
	const char *triple;
	struct str rest, arch;

	TRY(key_string(key, &triple));
	rest = str_from(triple);
	if (str_split(&rest, '-', &arch) && arch.len)
		p->d->arch = arena_str(&p->d->arena, arch).ptr;
	return p->d->arch ? NULL : error_nomem();
}

static struct error *read_process(void *ctx, const struct key *object)
{
	struct parser *p = ctx;
	struct key pid = key_member(object, "pid"), triple = key_member(object, "triple");
	struct key threads = key_member(object, "threads"), modules = key_member(object, "modules");

	TRY(read_id(&pid, &p->pids, &p->pid));
	if (triple.value)
		TRY(read_triple(p, &triple));
	if (threads.value || !p->per_cpu)
		TRY(key_for_each(&threads, read_thread, p));
	return key_for_each(&modules, read_module, p);
}

static struct error *read_kernel(struct parser *p, const struct key *kernel)
{
	struct key file = key_member(kernel, "file"), address = key_member(kernel, "loadAddress");
	struct bundle_module module = { .pid = KERNEL_PID, .address = KERNEL_ADDRESS };

	TRY(key_object(kernel));
	TRY(read_system_path(p, &file, &module.path));
	if (address.value)
		TRY(key_number(&address, UINT64_MAX, &module.address));
	return vec_push(&p->d->modules, module) ? NULL : error_nomem();
}

static struct error *read_cpu_info(struct description *d, const struct key *info)
{
	static const char *const parts[] = { "family", "model", "stepping" };
	struct key key = key_member(info, "vendor");
	uint64_t n[ARRAY_SIZE(parts)];
	const char *vendor, *id;

	TRY(key_object(info));
	TRY(key_string(&key, &vendor));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		key = key_member(info, parts[i]);
		TRY(key_number(&key, UINT32_MAX, &n[i]));
	}
	/* Without the vendor there are no errata to work around, so any spelling will do. */
	if (!strcasestr(vendor, "intel"))
		return NULL;
	id = import_cpuid(&d->arena, STR("GenuineIntel"), n);
	record_set_text(&d->auxinfo, F_CPUID, id);
	return id ? NULL : error_nomem();
}

static struct error *read_conversion(struct description *d, const struct key *conversion)
{
	static const struct {
		const char *name;
		enum field field;
		uint64_t max;
	} parts[] = {
		{ "timeMult", F_TIMEMULT, UINT32_MAX },
		{ "timeShift", F_TIMESHIFT, TIME_SHIFT_MAX },
		{ "timeZero", F_TIMEZERO, UINT64_MAX },
	};

	TRY(key_object(conversion));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct key key = key_member(conversion, parts[i].name);
		uint64_t value;

		TRY(key_number(&key, parts[i].max, &value));
		if (!value && parts[i].field == F_TIMEMULT)
			return key_error(&key, "0 would stop the clock");
		record_set_u64(&d->auxinfo, parts[i].field, value);
	}
	return NULL;
}

/* How the traces were made, as opposed to what was traced. */
static struct error *read_setting(struct parser *p, const struct key *top)
{
	struct key type = key_member(top, "type"), info = key_member(top, "cpuInfo");
	struct key conversion = key_member(top, "tscPerfZeroConversion");
	struct key only_given = key_member(top, "dontCreateThreadsFromContextSwitches");
	const char *text;
	bool flag = false;

	TRY(key_string(&type, &text));
	if (strcmp(text, "intel-pt") != 0)
		return key_error(&type, "expected \"intel-pt\"");
	TRY(read_cpu_info(p->d, &info));
	if (conversion.value)
		TRY(read_conversion(p->d, &conversion));
	else if (p->per_cpu)
		return key_error(&conversion,
				 "missing; traces for CPUs need it to find their threads");
	if (only_given.value)
		TRY(key_flag(&only_given, &flag));
	if (flag)
		record_set_text(&p->d->auxinfo, F_THREADS, "given");
	return NULL;
}

static struct error *read_top(struct parser *p, const struct key *top)
{
	struct key cpus = key_renamed(top, "cpus", "cores"), kernel = key_member(top, "kernel");
	struct key processes = key_member(top, "processes");

	p->per_cpu = json_first(cpus.value);
	TRY(key_object(top));
	TRY(read_setting(p, top));
	if (kernel.value && json_first(processes.value))
		return key_error(&processes, "must be empty in a bundle that has a kernel");
	if (kernel.value && !p->per_cpu)
		return key_error(&cpus,
				 "missing; a bundle that has a kernel needs traces for CPUs");
	if (processes.value || !p->per_cpu)
		TRY(key_for_each(&processes, read_process, p));
	if (cpus.value)
		TRY(key_for_each(&cpus, read_cpu, p));

	record_set_text(&p->d->auxinfo, F_SCOPE, p->per_cpu ? "cpu" : "thread");
	if (!kernel.value)
		return NULL;
	record_set_text(&p->d->auxinfo, F_SCOPE, "kernel");
	return read_kernel(p, &kernel);
}

struct error *description_read(struct description *d, const struct bundle_source *source)
{
	struct parser p = { .d = d, .source = source };
	struct key top = { 0 };
	struct error *err;

	d->arch = "x86_64";
	record_init(&d->auxinfo, REC_AUXINFO);
	record_set_text(&d->auxinfo, F_FORMAT, "intel_pt");
	TRY(json_parse_at_most(BUNDLE_VALUES_MAX, source->name, source->json, &d->arena,
			       &top.value));
	err = error_at(read_top(&p, &top), "%s", source->name);
	strmap_release(&p.cpus);
	strmap_release(&p.pids);
	strmap_release(&p.tids);
	return err;
}
