#include "events/pmu.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/number.h"
#include "stream/event-name.h"

/* Every PMU takes these terms. */
static const struct pmu_format whole_words[PMU_CONFIGS] = {
	{ "config", 0, UINT64_MAX },
	{ "config1", 1, UINT64_MAX },
	{ "config2", 2, UINT64_MAX },
	{ "config3", 3, UINT64_MAX },
};

static const struct pmu_format *find_format(const struct pmu_format *formats, size_t count,
					    struct str term)
{
	for (size_t i = 0; i < count; i++)
		if (str_is_nocase(term, formats[i].name))
			return &formats[i];
	return NULL;
}

const struct pmu_format *pmu_format(const struct pmu *pmu, struct str term)
{
	return find_format(pmu->formats, pmu->nformats, term) ?:
		       find_format(whole_words, PMU_CONFIGS, term);
}

bool pmu_format_parse(struct str text, struct pmu_format *out)
{
	const struct pmu_format *word;
	struct str name, range, first;

	str_split(&text, ':', &name);
	word = find_format(whole_words, PMU_CONFIGS, name);
	if (!word)
		return false;
	out->word = word->word;
	out->mask = 0;
	while (str_split(&text, ',', &range)) {
		uint64_t low, high;

		str_split(&range, '-', &first);
		if (!parse_u64(first, &low) || !parse_u64(range.ptr ? range : first, &high) ||
		    low > high || high > 63)
			return false;
		out->mask |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
	}
	return out->mask;
}

static struct error *no_such_term(const struct pmu *pmu, struct str term)
{
	struct buf known = { 0 };
	struct error *err;

	for (size_t i = 0; i < pmu->nformats; i++)
		buf_printf(&known, "%s, ", pmu->formats[i].name);
	err = error_new("%s has no term '%.*s'; it has %sconfig, name, period, freq and call-graph",
			pmu->name, STR_ARG(term), buf_cstr(&known));
	buf_release(&known);
	return err;
}

struct error *pmu_encode_term(const struct pmu *pmu, struct str term, uint64_t value,
			      uint64_t config[PMU_CONFIGS])
{
	const struct pmu_format *format = pmu_format(pmu, term);
	uint64_t bits = 0, rest = value;

	if (!format)
		return no_such_term(pmu, term);
	for (uint64_t mask = format->mask; mask && rest; mask &= mask - 1, rest >>= 1)
		if (rest & 1)
			bits |= mask & -mask;
	if (rest)
		return error_new("%s=0x%" PRIx64
				 " is too large for %s, where the most is 0x%" PRIx64,
				 format->name, value, pmu->name,
				 UINT64_MAX >> (64 - __builtin_popcountll(format->mask)));
	config[format->word] = (config[format->word] & ~format->mask) | bits;
	return NULL;
}

static struct error *parse_formats(struct pmu *pmu, const strvec *names, struct arena *arena)
{
	struct pmu_format *formats = arena_calloc(arena, names->len, sizeof(*formats));

	if (!formats)
		return error_nomem();
	for (size_t i = 0; i < names->len; i++) {
		struct pmu_format *format = &formats[pmu->nformats];
		char text[256];

		/* One that we cannot read, as for a future config4, fails only those who use it. */
		format->name = names->items[i];
		if (file_read_value(text, sizeof(text), "%s/format/%s", pmu->dir, format->name) &&
		    pmu_format_parse(str_from(text), format))
			pmu->nformats++;
	}
	pmu->formats = formats;
	return NULL;
}

static struct error *read_formats(struct pmu *pmu, struct arena *arena)
{
	const char *dir = arena_printf(arena, "%s/format", pmu->dir);
	strvec names = { 0 };
	struct error *err;

	if (!dir)
		return error_nomem();
	if (!dir_exists(dir))
		return NULL;
	err = dir_list(dir, arena, &names);
	if (!err && names.len)
		err = parse_formats(pmu, &names, arena);
	vec_release(&names);
	return err;
}

struct error *pmu_read(const char *sysfs, const char *name, struct arena *arena, struct pmu *out)
{
	const char *dir = arena_printf(arena, PMU_DEVICES "/%s", sysfs ?: "/sys", name);
	char text[4 * KIB];
	uint64_t type;

	if (!dir)
		return error_nomem();
	if (strchr(name, '/') || !file_read_value(text, sizeof(text), "%s/type", dir))
		return error_os(ENOENT, "%s/type", dir);
	if (!parse_u64(str_from(text), &type) || type >= UINT32_MAX)
		return error_new("%s/type: not a PMU's number", dir);
	*out = (struct pmu){ .name = str_basename(str_from(dir)).ptr,
			     .dir = dir,
			     .type = (uint32_t)type };
	if (file_read_value(text, sizeof(text), "%s/cpumask", dir) ||
	    file_read_value(text, sizeof(text), "%s/cpus", dir)) {
		out->cpus = arena_str(arena, str_from(text)).ptr;
		if (!out->cpus)
			return error_nomem();
	}
	return read_formats(out, arena);
}

static int compare_pmus(const void *a, const void *b)
{
	return pmu_compare(*(const char *const *)a, *(const char *const *)b);
}

struct error *pmu_list(const char *sysfs, struct arena *arena, strvec *names)
{
	const char *dir = arena_printf(arena, PMU_DEVICES, sysfs ?: "/sys");

	if (!dir)
		return error_nomem();
	TRY(dir_list(dir, arena, names));
	vec_sort(names, compare_pmus);
	return NULL;
}

bool pmu_is_core(const char *name)
{
	return !strcmp(name, "cpu") || pmu_is_core_type(str_from(name));
}

bool pmu_in_family(const char *name, const char *family)
{
	for (; *family; family++) {
		/* HiSilicon's "hisi_sccl,l3c" stands for hisi_sccl1_l3c0 and the like. */
		if (*family == ',' && *name != ',') {
			name += strspn(name, "0123456789");
			if (*name++ != '_')
				return false;
		} else if (*name++ != *family) {
			return false;
		}
		if (!family[1] && isdigit((unsigned char)*family) && *name && *name != '_')
			return false;
	}
	if (!*name)
		return true;
	name += *name == '_';
	return isdigit((unsigned char)*name) && !name[strspn(name, "0123456789abcdef_")];
}
