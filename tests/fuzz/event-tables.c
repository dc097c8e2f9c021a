/* The input as a mapfile, as a table of events, as a sysfs format and as an index. */
#include "events/cpuid.h"
#include "events/tables/entry.h"
#include "events/tables/index.h"
#include "events/tables/mapfile.h"
#include "events/terms.h"
#include "harness/fuzz.h"

#define CPUID "GenuineIntel-6-55-4"

static struct error *encode(void *pmu, const struct definition *def)
{
	uint64_t config[PMU_CONFIGS];

	error_free(terms_encode(pmu, str_from(def->terms), STR(""), config));
	pmu_in_family("hisi_sccl1_l3c0", def->pmu);
	id_matches(def->compat, STR("43401"));
	return NULL;
}

static struct error *count(void *n, const struct definition *def UNUSED)
{
	++*(size_t *)n;
	return NULL;
}

static struct error *find_again(void *index, const struct definition *def)
{
	size_t found = 0;

	if (index_visit(index, def->name, count, &found) || !found)
		abort();
	return NULL;
}

static void try_table(const struct json *root, const struct pmu *pmu)
{
	struct index_builder builder = { 0 };
	struct strmap standards = { 0 };
	const struct entry_reader reader = { "cpu", &standards, index_add, &builder };
	struct buf bytes = { 0 };
	struct index index;

	error_free(entries_standardize(root, &standards));
	error_free(entries_read(&reader, root));
	if (index_write(&builder, &bytes) || !index_open(buf_str(&bytes), &index) ||
	    index_visit(&index, NULL, find_again, &index) ||
	    index_visit(&index, NULL, encode, (void *)pmu))
		abort();
	buf_release(&bytes);
	strmap_release(&standards);
	index_builder_release(&builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct pmu_format formats[] = { { "event", 0, 0xf000000ff },
						     { "umask", 0, 0xff00 } };
	static const struct pmu pmu = { "cpu", .formats = formats,
					.nformats = ARRAY_SIZE(formats) };
	struct str text = { (const char *)data, size };
	struct arena arena = { 0 };
	struct pmu_format format;
	const struct json *root;
	map_rows rows = { 0 };
	struct index index;
	struct error *err;

	error_free(mapfile_parse(text, ".", &arena, &rows));
	vec_for_each(row, &rows)
		cpuid_matches(row->pattern, CPUID);
	pmu_format_parse(text, &format);
	if (index_open(text, &index))
		error_free(index_visit(&index, NULL, encode, (void *)&pmu));
	err = json_parse("table", text, &arena, &root);
	if (!err)
		try_table(root, &pmu);
	error_free(err);
	vec_release(&rows);
	arena_release(&arena);
	return 0;
}
