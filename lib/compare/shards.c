#include "compare/shards.h"

/* What has been absent for longer was removed, and is new if it comes back. */
enum { REVISIONS_BACK = 5 };

struct completion {
	struct measured *base;
	struct strmap
		lacking;    /* a configuration's key, then a NUL and a metric's name or nothing */
	struct runs runs;   /* of the earlier revision */
	struct record *run; /* the current one, unless it is the base of a pair */
	struct str config;
	bool all, some; /* all of that run is wanted; some of it has been passed on */
	struct buf key;
	bool found;
};

static struct str key_of(struct completion *c, struct str config, struct str metric)
{
	buf_clear(&c->key);
	list_add(&c->key, config);
	buf_put_str(&c->key, metric);
	return buf_str(&c->key);
}

static struct error *list_lacking(struct completion *c, const struct runs *target)
{
	strmap_clear(&c->lacking);
	for (size_t i = 0; i < runs_config_count(target); i++) {
		const struct config *wanted = runs_config(target, i);
		const struct config *had = runs_find_config(&c->base->runs, wanted->key);

		if (!had && !strmap_intern(&c->lacking, key_of(c, wanted->key, STR("")), NULL))
			return error_nomem();
		for (size_t j = 0; had && j < wanted->series.len; j++) {
			struct str name = wanted->series.items[j]->name;
			struct series *series;

			TRY(metrics_find(&c->base->metrics, had, name, &series));
			if (!series && !strmap_intern(&c->lacking, key_of(c, had->key, name), NULL))
				return error_nomem();
		}
	}
	return buf_error(&c->key);
}

static struct error *begin_run(struct completion *c, const struct record *rec)
{
	struct run *run;

	TRY(runs_add(&c->runs, rec, &run));
	free(c->run);
	c->config = run->config->key;
	c->some = false;
	c->all = run->role != ROLE_BASE && strmap_find(&c->lacking, key_of(c, c->config, STR("")));
	c->run = run->role != ROLE_BASE ? record_dup(rec) : NULL;
	return c->run || run->role == ROLE_BASE ? NULL : error_nomem();
}

static bool is_wanted(struct completion *c, const struct record *rec)
{
	struct str name = record_str(rec, rec->type == REC_COUNT ? F_EVENT : F_NAME);

	if (c->all || rec->type == REC_END)
		return c->all || c->some;
	return c->run && (rec->type == REC_METRIC || rec->type == REC_COUNT) &&
	       strmap_find(&c->lacking, key_of(c, c->config, name));
}

static struct error *take_record(void *completion, struct record *rec)
{
	struct completion *c = completion;

	if (rec->type == REC_RUN)
		return begin_run(c, rec);
	if (rec->type == REC_PSTREAM || !is_wanted(c, rec))
		return NULL;
	if (!c->some)
		TRY(measured_put(c->base, c->run));
	c->some = c->found = true;
	return measured_put(c->base, rec);
}

/* Takes the tags of the last revision off @earlier, and reads them. */
static struct error *read_last(struct completion *c, struct source *earlier,
			       const struct diag *diag)
{
	const struct store_tag *last = &vec_last(&earlier->tags);
	struct source one = *earlier;

	while (earlier->tags.len &&
	       !strcmp(vec_last(&earlier->tags).tested.commit, last->tested.commit))
		earlier->tags.len--;
	one.tags.items += earlier->tags.len;
	one.tags.len -= earlier->tags.len;
	c->found = false;
	TRY(source_drain(&one, &(struct source_options){ .skip_logs = true },
			 (struct sink){ take_record, c }));
	if (c->found)
		diag_say(diag, "%s lacks some of the target's results, so their base is %.*s",
			 earlier->name, STR_ARG(tag_stem(last)));
	return measured_finish(c->base);
}

struct error *complete_baseline(struct measured *base, const struct source *source,
				const struct measured *target, const struct diag *diag)
{
	struct completion c = { .base = base };
	struct source earlier;
	struct error *err = source_open_earlier(&earlier, source, REVISIONS_BACK);

	while (!err && earlier.tags.len && !(err = list_lacking(&c, &target->runs)) &&
	       strmap_len(&c.lacking))
		err = read_last(&c, &earlier, diag);
	source_close(&earlier);
	strmap_release(&c.lacking);
	runs_release(&c.runs);
	buf_release(&c.key);
	free(c.run);
	return err;
}
