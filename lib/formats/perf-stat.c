/* `perf stat -x` and `-j`: a run for each time that perf ran, summed over CPUs and intervals. */
#include <ctype.h>
#include <math.h>

#include "base/hash.h"
#include "base/number.h"
#include "formats/format.h"
#include "model/unit.h"

enum { FIELDS_MAX = 32 };

struct perf_count {
	struct str where; /* the interval and the CPU, core or thread; or empty */
	struct str value, unit, event;
};

struct perf_total {
	double sum;
	struct str unit;
};

struct perf_stat {
	struct result_file *file;
	struct strmap totals; /* by event */
	struct strmap seen;   /* each event in each place: when one recurs, perf has run again */
	struct arena line;
	uint64_t runs, hash;
};

/* perf writes the decimal mark of its locale, and with -x nothing between the thousands. */
static bool parse_value(struct str text, double *value)
{
	char digits[NUMBER_MAX], *comma;

	if (!text.len || text.len > sizeof(digits))
		return false;
	comma = memchr(memcpy(digits, text.ptr, text.len), ',', text.len);
	if (comma)
		*comma = '.';
	return parse_real((struct str){ digits, text.len }, value);
}

static bool is_value(struct str text)
{
	return str_starts(text, "<not ") || parse_value(text, &(double){ 0 });
}

/* From the end of the event on, there is the time that it ran for, and that in percent. */
static bool has_run_time(const struct str *fields, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (parse_u64(fields[i - 1], &(uint64_t){ 0 }) &&
		    (str_find(fields[i], ".") || str_find(fields[i], ",")) && is_value(fields[i]))
			return true;
	return false;
}

static bool split_count(struct str line, char separator, struct perf_count *c)
{
	struct str f[FIELDS_MAX], rest = line;
	size_t count = 0;

	while (count < FIELDS_MAX && str_split(&rest, separator, &f[count])) {
		f[count] = str_trim(f[count]);
		count++;
	}
	for (size_t i = 0, last = 2; last < count; last = ++i + 2) {
		if (!is_value(f[i]) || is_value(f[i + 1]) || !f[last].len ||
		    !isalpha((uint8_t)f[last].ptr[0]))
			continue;
		*c = (struct perf_count){ str_span(line.ptr, f[i].ptr), f[i], f[i + 1], f[last] };

		/* The terms of "cpu/event=1,umask=2/" are not quoted. */
		while (str_count(c->event, '/') % 2 && ++last < count)
			c->event = str_span(c->event.ptr, f[last].ptr + f[last].len);
		return last < count && has_run_time(f + last, count - last);
	}
	return false;
}

static bool parse_separated(struct str line, struct perf_count *c)
{
	for (const char *separator = ",;\t|"; *separator; separator++)
		if (split_count(line, *separator, c))
			return true;
	return false;
}

/* As pcapture calls it. */
static struct str metric_name(struct str event)
{
	if (str_starts(event, "duration_time"))
		return STR("wall-time");
	if (str_starts(event, "user_time"))
		return STR("user-time");
	return str_starts(event, "system_time") ? STR("system-time") : event;
}

static struct error *put_total(const struct result_file *file, const struct strmap_entry *event)
{
	const struct perf_total *total = event->ptr;
	struct unit unit = unit_parse(total->unit);
	double sum = total->sum * unit.factor;

	/* A count is whole, and energy would lose too much by that. */
	if (str_is(total->unit, "Joules"))
		return result_put_count(file, event->key, (uint64_t)llround(sum * 1e6), STR("uJ"));
	return result_put_count(file, metric_name(event->key), (uint64_t)llround(sum),
				str_from(unit.name));
}

static struct error *end_run(struct perf_stat *p)
{
	struct record run;

	result_run_init(p->file, &run);
	record_set_u64(&run, F_REP, ++p->runs);
	TRY(result_put_run(p->file, &run, p->hash));
	for (size_t i = 0; i < strmap_len(&p->totals); i++)
		TRY(put_total(p->file, strmap_at(&p->totals, i)));
	strmap_clear(&p->totals);
	strmap_clear(&p->seen);
	return result_put_end(p->file);
}

static struct error *add_count(struct perf_stat *p, struct perf_count c)
{
	const char *key = arena_printf(&p->line, "%.*s%.*s", STR_ARG(c.where), STR_ARG(c.event));
	struct perf_total *total;
	double value;

	if (key && strmap_find(&p->seen, str_from(key)))
		TRY(end_run(p));
	if (!key || !strmap_intern(&p->seen, str_from(key), NULL))
		return error_nomem();
	TRY(quota_take(&p->file->benchmarks.quota, 2 * sizeof(struct strmap_entry) + strlen(key)));
	if (!parse_value(c.value, &value))
		return is_value(c.value) ? NULL :
					   error_new("'%.*s' is not a count", STR_ARG(c.value));
	total = strmap_value(&p->totals, c.event, sizeof(*total));
	if (total && !total->unit.ptr)
		total->unit = arena_str(&p->totals.arena, c.unit);
	if (!total || !total->unit.ptr)
		return error_nomem();
	total->sum += value;
	p->hash = hash_u64(p->hash + hash_bytes(&value, sizeof(value)));
	return value >= 0 && total->sum * unit_parse(total->unit).factor < 0x1p62 ?
		       NULL :
		       error_new("'%.*s' is out of range", STR_ARG(c.value));
}

static struct error *read_line(void *ctx, struct str line)
{
	struct perf_stat *p = ctx;
	const struct json *object;
	struct perf_count c;

	TRY(parse_json_line(line, &p->line, &object));
	if (json_get(object, "counter-value") && json_get(object, "event"))
		return add_count(
			p, (struct perf_count){
				   str_span(line.ptr, str_find(line, "counter-value") ?: line.ptr),
				   json_text(object, "counter-value"), json_text(object, "unit"),
				   json_text(object, "event") });
	if (!object && parse_separated(line, &c))
		return add_count(p, c);

	/* The workload's own output may stand between the counts. */
	if (line.len && isalnum((uint8_t)line.ptr[0]) &&
	    (str_find(line, ",100.00,") || str_find(line, ";100.00;")))
		return error_new("not a count as perf stat -x prints it");
	return NULL;
}

static struct error *read_perf_stat(struct result_file *file)
{
	struct perf_stat p = { .file = file };
	struct error *err = result_read_lines(file, read_line, &p);

	if (!err)
		err = end_run(&p);
	strmap_release(&p.totals);
	strmap_release(&p.seen);
	arena_release(&p.line);
	return err;
}

static bool probe(const struct file_head *head)
{
	struct perf_count c;

	if (json_get(head->json, "counter-value") || str_find(head->line, "\"counter-value\" :"))
		return true;

	/* Not the rows of a table: perf has no header, and a percentage has two decimals. */
	return head->line.len && parse_separated(head->line, &c) &&
	       (str_find(head->line, "100.00") || str_find(head->line, ";100,00") ||
		str_starts(head->text, "# started on"));
}

const struct result_format format_perf_stat = { "perf-stat", probe, read_perf_stat, NULL };
