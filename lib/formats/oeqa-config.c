#include "formats/oeqa-config.h"

#include <time.h>

#define METADATA "OESELFTEST_METADATA"
#define CHECKPKG "distrodata.Distrodata.test_checkpkg"
#define MIRROR "buildoptions.SourceMirroring.test_yocto_source_mirror"
#define UNTAGGED "exclude_tags=machine,toolchain-system,toolchain-user run_all_tests"

enum { TAG_COMBINATIONS = 8 };

/*
 * TESTSERIES is not among these. Where it was absent, merging and storing make it
 * up from the name of a directory, and nothing tells the two kinds apart.
 */
static const struct {
	const char *type, *keys;
} pairing[] = {
	{ "runtime", "MACHINE IMAGE_BASENAME IMAGE_PKGTYPE DISTRO TCLIBC" },
	{ "sdk", "MACHINE IMAGE_BASENAME SDKMACHINE" },
	{ "sdkext", "MACHINE IMAGE_BASENAME SDKMACHINE" },
	{ "oeselftest", "MACHINE" },
	{ "manual", "MACHINE IMAGE_BASENAME TEST_MODULE" },
	{ NULL, "MACHINE IMAGE_BASENAME IMAGE_PKGTYPE DISTRO TCLIBC SDKMACHINE TEST_MODULE" },
};

unsigned selftest_tag(struct str name)
{
	if (str_is(name, "machine"))
		return TAG_MACHINE;
	if (str_is(name, "toolchain-system"))
		return TAG_SYSTEM;
	return str_is(name, "toolchain-user") ? TAG_USER : 0;
}

static bool all_have_one_of(unsigned tag_sets, unsigned tags)
{
	for (unsigned combination = 0; combination < TAG_COMBINATIONS; combination++)
		if (tag_sets >> combination & 1 && !(combination & tags))
			return false;
	return true;
}

static size_t count_named(const struct test_list *tests, const char *prefix, bool skipped_too)
{
	size_t count = 0;

	vec_for_each(test, &tests->entries)
		count += str_starts(test->name, prefix) &&
			 (skipped_too || outcome_of(test->status) != OUTCOME_SKIPPED);
	return count;
}

/* Older results do not say which selftests were asked for. These are the autobuilder's sets. */
static const char *guess_selection(const struct test_list *tests, unsigned tag_sets)
{
	if (tests->entries.len == 1 && count_named(tests, MIRROR, true))
		return "run_tests=" MIRROR;
	if (count_named(tests, "reproducible", true) == tests->entries.len)
		return "run_tests=reproducible";
	if (all_have_one_of(tag_sets, TAG_MACHINE))
		return "run_all_tests select_tags=machine";
	if (all_have_one_of(tag_sets, TAG_MACHINE | TAG_SYSTEM))
		return "run_all_tests select_tags=machine,toolchain-system";
	if (all_have_one_of(tag_sets, TAG_MACHINE | TAG_USER))
		return "run_all_tests select_tags=machine,toolchain-user";
	if (tag_sets > 1 || count_named(tests, CHECKPKG, false) ||
	    count_named(tests, MIRROR, false))
		return "run_all_tests";
	if (count_named(tests, "reproducible", false))
		return UNTAGGED " skips=" CHECKPKG "," MIRROR;
	return UNTAGGED " skips=" CHECKPKG "," MIRROR ",reproducible";
}

/* Spells the settings that are in force, in the form of the guesses above. */
static void spell_selection(struct buf *out, const struct json *metadata)
{
	static const char *const keys[] = {
		"exclude_tags", "machine", "run_all_tests", "run_tests", "select_tags", "skips",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const struct json *value = json_get(metadata, keys[i]);

		if (!value || (value->type != JSON_TRUE && !value->text.len && !value->first))
			continue;
		buf_printf(out, "%s%s", out->len ? " " : "", keys[i]);
		if (value->text.len)
			buf_printf(out, "=%s", value->text.ptr);
		json_for_each(item, value)
			buf_printf(out, "%c%s", item == value->first ? '=' : ',', item->text.ptr);
	}
}

static struct error *configure(struct record *run, struct arena *arena, struct str key,
			       struct str value)
{
	const char *full = arena_printf(arena, "config.%.*s", STR_ARG(key));

	value = arena_str(arena, value);
	return full && value.ptr ? record_add_extra(run, arena, str_from(full), value) :
				   error_nomem();
}

static struct error *add_selection(struct record *run, const struct json *config,
				   struct test_list *tests, unsigned tag_sets)
{
	const struct json *metadata = json_get(config, METADATA);
	struct buf text = { 0 };
	struct error *err;

	if (json_is(metadata, JSON_OBJECT))
		spell_selection(&text, metadata);
	else
		buf_puts(&text, guess_selection(tests, tag_sets));
	err = buf_error(&text);

	/* Running all of them is not worth a mention. */
	if (!err && !str_is(buf_str(&text), "run_all_tests"))
		err = configure(run, &tests->arena, STR(METADATA), buf_str(&text));
	buf_release(&text);
	return err;
}

static struct error *add_pairing(struct record *run, const struct json *config, const char *type,
				 struct arena *arena)
{
	struct str keys, key;
	size_t i = 0;

	while (pairing[i].type && strcmp(pairing[i].type, type) != 0)
		i++;
	for (keys = str_from(pairing[i].keys); str_word(&keys, &key);) {
		struct str value = STR("");

		json_for_each(setting, config)
			if (str_eq(setting->key, key))
				value = setting->text;

		/* Results from before it was recorded still pair with those of the default. */
		if (!value.len && str_is(key, "TCLIBC") && !strcmp(type, "runtime"))
			value = STR("glibc");
		if (value.len)
			TRY(configure(run, arena, key, value));
	}
	return NULL;
}

static void set_start(struct record *run, const char *text)
{
	struct tm tm = { 0 };
	const char *end = text ? strptime(text, "%Y%m%d%H%M%S", &tm) : NULL;
	time_t seconds = end && !*end ? timegm(&tm) : 0;

	if (seconds > 0 && seconds <= UINT32_MAX)
		record_set_u64(run, F_STARTED, (uint64_t)seconds * NSEC_PER_SEC);
}

void oeqa_set_revision(struct record *run, const struct json *layers)
{
	const struct json *meta = json_get(layers, "meta");
	double count;

	record_set_text(run, F_BRANCH, json_string(json_get(meta, "branch")));
	record_set_text(run, F_COMMIT, json_string(json_get(meta, "commit")));
	if (json_real(json_get(meta, "commit_count"), &count) && count >= 0 && count < 0x1p63)
		record_set_u64(run, F_COMMITS, (uint64_t)count);
}

struct error *oeqa_describe_run(struct record *run, const struct json *config,
				struct test_list *tests, unsigned tag_sets)
{
	const char *type = json_string(json_get(config, "TEST_TYPE"));

	if (!type)
		type = "oeqa";
	record_set_text(run, F_NAME, type);
	record_set_text(run, F_SERIES, json_string(json_get(config, "TESTSERIES")));
	record_set_text(run, F_HOST, json_string(json_get(config, "HOST_NAME")));
	set_start(run, json_string(json_get(config, "STARTTIME")));
	oeqa_set_revision(run, json_get(config, "LAYERS"));
	TRY(add_pairing(run, config, type, &tests->arena));
	return strcmp(type, "oeselftest") ? NULL : add_selection(run, config, tests, tag_sets);
}
