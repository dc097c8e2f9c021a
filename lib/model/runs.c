#include "model/runs.h"

#include <inttypes.h>
#include <math.h>

#define CONFIG_PREFIX "config."

enum role role_of(const struct record *run)
{
	struct str role = record_str(run, F_ROLE);

	if (str_is(role, "base"))
		return ROLE_BASE;
	return str_is(role, "target") ? ROLE_TARGET : ROLE_NONE;
}

/* The config.* field whose key comes next after @after. There are only ever a few. */
static const struct extra *next_setting(const struct record *rec, const struct extra *after)
{
	const struct extra *best = NULL;

	for (size_t i = 0; i < rec->nextras; i++) {
		const struct extra *e = &rec->extras[i];

		if (str_starts(e->key, CONFIG_PREFIX) &&
		    (!after || str_compare(e->key, after->key) > 0) &&
		    (!best || str_compare(e->key, best->key) < 0))
			best = e;
	}
	return best;
}

static struct str spell_config(struct buf *out, const struct record *rec, char separator)
{
	buf_clear(out);
	buf_put_str(out, record_str(rec, F_NAME));
	for (const struct extra *e = next_setting(rec, NULL); e; e = next_setting(rec, e)) {
		if (out->len || separator != ' ')
			buf_putc(out, separator);
		buf_put_str(out, str_skip(e->key, strlen(CONFIG_PREFIX)));
		buf_putc(out, '=');
		buf_put_str(out, e->value);
	}
	return buf_str(out);
}

struct str config_setting(const struct config *config, const char *key)
{
	struct str rest = str_skip(config->key, config->name.len), setting;

	while (str_split(&rest, '\0', &setting))
		if (str_eat(&setting, key) && str_eat(&setting, "="))
			return setting;
	return STR("");
}

static bool keep(struct runs *runs, struct str text, struct str *kept)
{
	const struct strmap_entry *entry;

	*kept = STR("");
	if (!text.len)
		return true;
	entry = strmap_intern(&runs->strings, text, NULL);
	if (entry)
		*kept = entry->key;
	return entry;
}

static struct config *intern_config(struct runs *runs, const struct record *rec)
{
	struct strmap_entry *entry =
		strmap_intern(&runs->configs, spell_config(&runs->scratch, rec, '\0'), NULL);
	struct config *config;

	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	config = arena_calloc(&runs->configs.arena, 1, sizeof(*config));
	if (!config || !keep(runs, spell_config(&runs->scratch, rec, ' '), &config->label) ||
	    !keep(runs, record_str(rec, F_NAME), &config->name))
		return NULL;
	config->key = entry->key;
	config->index = entry->index;
	return entry->ptr = config;
}

/* How many batches of one configuration and role a place has had, and how the last began. */
struct batch_count {
	uint64_t count, first_rep, stream;
};

/*
 * For runs that do not name their batch. Another one starts where the repetitions
 * start again or, if they are not numbered, with another stream.
 */
static bool guess_batch(struct runs *runs, struct run *run, const struct record *rec)
{
	static const enum field places[] = { F_HOST, F_BOOT };
	const uint32_t owner[] = { run->config->index, run->role };
	struct buf *key = &runs->scratch;
	struct batch_count *b;

	buf_clear(key);
	buf_add(key, owner, sizeof(owner));
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		list_add(key, record_str(rec, places[i]));
	b = key->failed ? NULL : strmap_value(&runs->batches, buf_str(key), sizeof(*b));
	if (!b)
		return false;
	if (!b->count || (run->rep ? run->rep == b->first_rep : runs->streams != b->stream))
		*b = (struct batch_count){ b->count + 1, run->rep, runs->streams };
	buf_add(key, &b->count, sizeof(b->count));
	return keep(runs, str_skip(buf_str(key), sizeof(owner)), &run->batch);
}

static void note_command(const struct run *run)
{
	struct config *config = run->config;
	const struct run **first = &config->first_of_role[run->role];

	if (!*first)
		*first = run;
	else if (str_eq((*first)->command, run->command))
		return;
	config->commands_differ |= *first != run;
	config->named_after_command |= run_is_named_after_command(run);
}

struct error *runs_add(struct runs *runs, const struct record *rec, struct run **out)
{
	struct run *run = arena_alloc(&runs->strings.arena, sizeof(*run));

	if (!run)
		return error_nomem();
	*run = (struct run){
		.config = intern_config(runs, rec),
		.failure = STR(""),
		.role = role_of(rec),
		.rep = record_u64(rec, F_REP),
		.until = record_has(rec, F_UNTIL) ? fabs(record_real(rec, F_UNTIL)) : NAN,
		.index = (uint32_t)runs->all.len,
	};
	if (!run->config || !keep(runs, record_str(rec, F_HOST), &run->host) ||
	    !keep(runs, record_str(rec, record_has(rec, F_RUN_ID) ? F_RUN_ID : F_NAME), &run->id) ||
	    !keep(runs, record_str(rec, F_SOURCE), &run->source) ||
	    !keep(runs, record_str(rec, F_SERIES), &run->series) ||
	    !keep(runs, record_str(rec, F_CPUID), &run->cpu) ||
	    !keep(runs, record_str(rec, F_CMD), &run->command) ||
	    !keep(runs, record_str(rec, F_KERNEL), &run->kernel) ||
	    !keep(runs, record_str(rec, F_BATCH), &run->batch) ||
	    (!run->batch.len && !guess_batch(runs, run, rec)) || !vec_push(&runs->all, run) ||
	    !vec_push(&run->config->runs, run))
		return error_nomem();
	note_command(run);
	*out = run;
	return buf_error(&runs->scratch);
}

struct error *run_end(struct runs *runs, struct run *run, const struct record *end)
{
	struct buf *why = &runs->scratch;

	run->lost = MAX(run->lost, record_u64(end, F_LOST));
	run->throttled = MAX(run->throttled, record_u64(end, F_THROTTLED));
	run->queued = (double)record_u64(end, F_QUEUED);
	run->ending = ENDING_WHOLE;
	if (record_has(end, F_STOPPED) && !record_has(end, F_REASON))
		return NULL;
	buf_clear(why);
	if (record_has(end, F_REASON))
		buf_put_str(why, record_str(end, F_REASON));
	else if (record_u64(end, F_SIGNAL))
		buf_printf(why, "killed by signal %" PRIu64, record_u64(end, F_SIGNAL));
	else if (record_i64(end, F_STATUS))
		buf_printf(why, "exit status %" PRId64, record_i64(end, F_STATUS));
	else
		return NULL;
	run->ending = ENDING_FAILED;
	return keep(runs, buf_str(why), &run->failure) ? buf_error(why) : error_nomem();
}

const struct config *runs_find_config(const struct runs *runs, struct str key)
{
	const struct strmap_entry *entry = strmap_find(&runs->configs, key);

	return entry ? entry->ptr : NULL;
}

void runs_release(struct runs *runs)
{
	vec_for_each(run, &runs->all) {
		vec_release(&(*run)->tallies);
		tests_release(&(*run)->tests);
	}
	vec_release(&runs->all);
	for (size_t i = 0; i < runs_config_count(runs); i++) {
		struct config *config = runs_config(runs, i);

		if (config) {
			vec_release(&config->runs);
			vec_release(&config->series);
		}
	}
	strmap_release(&runs->configs);
	strmap_release(&runs->batches);
	strmap_release(&runs->strings);
	buf_release(&runs->scratch);
}
