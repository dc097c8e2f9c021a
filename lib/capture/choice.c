#include "capture/choice.h"

#include "events/parse.h"
#include "stream/reader.h"

#define DEFAULT_SAMPLED "cycles,cpu-clock"
#define DEFAULT_COUNTED "cycles,instructions,page-faults,cpu-clock"

struct adoption {
	struct catalog *catalog;
	struct event_list *list;
};

static struct error *adopt(void *ctx, struct record *rec)
{
	const struct adoption *to = ctx;

	return rec->type == REC_EVENT ? catalog_adopt(to->catalog, rec, to->list) : NULL;
}

static struct error *read_events(struct adoption *to, const struct diag *diag)
{
	size_t before = to->list->events.len;
	const char *const standard_input[] = { "-", NULL };
	struct reader *reader;
	struct error *err;

	TRY(reader_open(standard_input, diag, &reader));
	reader_allow_empty(reader);
	err = reader_drain(reader, (struct sink){ adopt, to });
	reader_free(reader);
	if (!err && to->list->events.len == before)
		return error_new("standard input has no event records; pevents writes them");
	return err;
}

static struct error *add_events(struct adoption *to, const strvec *texts, const struct diag *diag)
{
	vec_for_each(text, texts)
		TRY(strcmp(*text, "-") ? catalog_parse(to->catalog, *text, to->list) :
					 read_events(to, diag));
	return NULL;
}

static struct error *add_metrics(struct choice *s, struct catalog *catalog,
				 const struct capture_options *opts)
{
	vec_for_each(text, &opts->metrics)
		TRY(metric_plan_add(&s->metrics, catalog, *text, opts->all_cpus));
	TRY(metric_plan_finish(&s->metrics, catalog, &s->list));
	return opts->events.len ? NULL : catalog_parse(catalog, "cpu-clock", &s->list);
}

struct error *choice_make(struct choice *s, const struct capture_options *opts,
			  const struct diag *diag)
{
	struct adoption to = { .list = &s->list };
	const char *preferred = opts->count_only ? NULL : getenv("PCAPTURE_EVENT");
	bool chosen = opts->events.len || opts->metrics.len;
	struct error *err;

	*s = (struct choice){ .defaults = !chosen && !(preferred && *preferred) };
	TRY(catalog_open(NULL, diag, &to.catalog));
	if (s->defaults)
		err = catalog_parse(to.catalog,
				    opts->count_only ? DEFAULT_COUNTED : DEFAULT_SAMPLED, to.list);
	else if (chosen)
		err = add_events(&to, &opts->events, diag);
	else
		err = error_at(catalog_parse(to.catalog, preferred, to.list), "PCAPTURE_EVENT");
	if (!err && opts->metrics.len)
		err = add_metrics(s, to.catalog, opts);
	catalog_free(to.catalog);
	return err;
}

void choice_release(struct choice *s)
{
	event_list_release(&s->list);
	metric_plan_release(&s->metrics);
}
