#include "events/tables/entry.h"

#include <ctype.h>
#include <strings.h>

#include "base/buf.h"
#include "base/number.h"

enum { FIXED_UNCORE_EVENT = 0xff, NAME_LEN_MAX = 255 };

struct entry {
	const struct json *own, *standard; /* the second may be NULL */
	struct buf terms, pmu, scale;
};

struct pair {
	const char *from, *to;
};

/* Fields that are terms as they stand. */
static const struct pair plain_terms[] = {
	{ "ConfigCode", "config" },	  { "EventidCode", "eventid" },
	{ "NodeType", "type" },		  { "CounterMask", "cmask" },
	{ "EdgeDetect", "edge" },	  { "Invert", "inv" },
	{ "AnyThread", "any" },		  { "Equal", "eq" },
	{ "PortMask", "ch_mask" },	  { "FCMask", "fc_mask" },
	{ "RdWrMask", "rdwrmask" },	  { "SliceId", "sliceid" },
	{ "EnAllCores", "enallcores" },	  { "ThreadMask", "threadmask" },
	{ "EnAllSlices", "enallslices" },
};

/* The tables give made-up codes for these fixed counters; the kernel wants the real ones. */
static const struct pair fixed_counters[] = {
	{ "inst_retired.any", "event=0xc0" },
	{ "inst_retired.any_p", "event=0xc0" },
	{ "cpu_clk_unhalted.thread", "event=0x3c" },
	{ "cpu_clk_unhalted.core", "event=0x3c" },
	{ "cpu_clk_unhalted.thread_any", "event=0x3c,any=0x1" },
	{ "cpu_clk_unhalted.ref", "event=0x0,umask=0x3" },
};

/* Units whose PMU is not "uncore_" and the unit. */
static const struct pair odd_units[] = {
	{ "CBO", "uncore_cbox" },   { "SBO", "uncore_sbox" },	{ "QPI LL", "uncore_qpi" },
	{ "UPI LL", "uncore_upi" }, { "iMPH-U", "uncore_arb" }, { "NCU", "uncore_clock" },
	{ "L3PMC", "amd_l3" },	    { "DFPMC", "amd_df" },	{ "UMCPMC", "amd_umc" },
};

static const char *const own_pmu_prefixes[] = { "cpu_", "arm_", "ali_", "imx", "hisi_" };

static const char *translate(const struct pair *pairs, size_t count, const char *from)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(pairs[i].from, from))
			return pairs[i].to;
	return NULL;
}

static void put_lower(struct buf *out, const char *text)
{
	for (; *text; text++)
		buf_putc(out, (char)tolower((unsigned char)*text));
}

/* Empty if it is absent. */
static const char *text_of(const struct entry *e, const char *key)
{
	const struct json *value = json_get(e->own, key) ?: json_get(e->standard, key);

	return json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER) ? value->text.ptr : "";
}

/* 0 if it is absent, and the first of a list. */
static struct error *number_of(const struct entry *e, const char *key, uint64_t *value)
{
	struct str list = str_from(text_of(e, key)), first;

	str_split(&list, ',', &first);
	first = str_trim(first);
	*value = 0;
	if (!first.len || str_is(first, "null") || str_is(first, "na"))
		return NULL;
	if (str_eat(&first, "0X") ? parse_hex(first, value) : parse_u64(first, value))
		return NULL;
	return error_new("%s: '%s' is not a number", key, text_of(e, key));
}

static void put_term(struct entry *e, const char *term, uint64_t value)
{
	buf_printf(&e->terms, "%s%s=", e->terms.len ? "," : "", term);
	buf_put_hex(&e->terms, value);
}

static struct error *put_code(struct entry *e)
{
	uint64_t event, extension, umask, umask_ext, ports, classes;

	TRY(number_of(e, "EventCode", &event));
	TRY(number_of(e, "ExtSel", &extension));
	TRY(number_of(e, "UMask", &umask));
	TRY(number_of(e, "UMaskExt", &umask_ext));
	TRY(number_of(e, "PortMask", &ports));
	TRY(number_of(e, "FCMask", &classes));

	/* Where those two masks are set, UMaskExt only repeats them. */
	if (!ports && !classes)
		umask |= umask_ext << 8;
	if (!*text_of(e, "ConfigCode") && !*text_of(e, "EventidCode"))
		put_term(e, "event", event | extension << 8);
	if (umask)
		put_term(e, "umask", umask);
	return NULL;
}

static struct error *put_plain_terms(struct entry *e)
{
	for (const struct pair *p = plain_terms; p < plain_terms + ARRAY_SIZE(plain_terms); p++) {
		uint64_t value;

		TRY(number_of(e, p->from, &value));
		if (value || (!e->terms.len && *text_of(e, p->from)))
			put_term(e, p->to, value);
	}
	return NULL;
}

static const char *term_of_msr(uint64_t msr)
{
	if (msr == 0x1a6 || msr == 0x1a7 || (msr >= 0x3e0 && msr <= 0x3e3))
		return "offcore_rsp";
	if (msr == 0x3f6)
		return "ldlat";
	return msr == 0x3f7 ? "frontend" : NULL;
}

/* What goes beside the event select. A register that we do not know leaves no usable code. */
static struct error *put_filters(struct entry *e)
{
	const char *filter = text_of(e, "Filter");
	uint64_t msr, msr_value, filter_value;

	TRY(number_of(e, "MSRIndex", &msr));
	TRY(number_of(e, "MSRValue", &msr_value));
	TRY(number_of(e, "FILTER_VALUE", &filter_value));
	if (filter_value)
		put_term(e, "config1", filter_value);
	else if (strchr(filter, '=') && !*text_of(e, "FILTER_VALUE"))
		buf_printf(&e->terms, ",%s", filter);
	if (msr && !term_of_msr(msr))
		buf_clear(&e->terms);
	else if (msr)
		put_term(e, term_of_msr(msr), msr_value);
	return NULL;
}

static struct error *put_terms(struct entry *e, const char *name, bool core)
{
	const char *fixed = translate(fixed_counters, ARRAY_SIZE(fixed_counters), name);

	if (core && fixed) {
		buf_puts(&e->terms, fixed);
		return NULL;
	}
	if (!core && !strcasecmp(text_of(e, "Counter"), "FIXED")) {
		put_term(e, "event", FIXED_UNCORE_EVENT);
		return NULL;
	}
	/* perfmon gives these the code 0, and the PMU of another counter. */
	if (!strcmp(text_of(e, "CounterType"), "FREERUN"))
		return NULL;
	TRY(put_code(e));
	TRY(put_plain_terms(e));
	return put_filters(e);
}

static void put_pmu(struct entry *e, const char *core)
{
	const char *unit = text_of(e, "Unit");
	const char *odd = translate(odd_units, ARRAY_SIZE(odd_units), unit);
	bool own_name = !strcmp(unit, "cpu");

	if (odd || !*unit) {
		buf_puts(&e->pmu, odd ?: core);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(own_pmu_prefixes); i++)
		own_name |= str_starts(str_from(unit), own_pmu_prefixes[i]);
	if (!own_name)
		buf_puts(&e->pmu, "uncore_");
	put_lower(&e->pmu, unit);
}

/* "64Bytes" is the scale 64 and the unit Bytes. */
static void split_scale(struct entry *e, struct definition *def)
{
	const char *text = text_of(e, "ScaleUnit");
	size_t len = MIN(strspn(text, "0123456789.eE+-"), NUMBER_MAX);
	double scale;

	while (len && !parse_real((struct str){ text, len }, &scale))
		len--;
	buf_add(&e->scale, text, len);
	def->scale = buf_cstr(&e->scale);
	def->unit = text + len;
}

static struct error *find_standard(const struct entry_reader *reader, struct entry *e)
{
	const char *name = text_of(e, "ArchStdEvent");
	const struct strmap_entry *found;

	if (!*name)
		return NULL;
	put_lower(&e->terms, name);
	found = strmap_find(reader->standards, buf_str(&e->terms));
	buf_clear(&e->terms);
	if (!found)
		return error_new("no standard event is called '%s'", name);
	e->standard = found->ptr;
	return NULL;
}

static struct error *put_definition(const struct entry_reader *reader, struct entry *e,
				    struct definition *def)
{
	if (strlen(def->name) > NAME_LEN_MAX)
		return error_new("a name is longer than the limit of %d bytes", NAME_LEN_MAX);
	def->pmu = buf_cstr(&e->pmu);
	def->details = text_of(e, "PublicDescription");
	def->summary =
		*text_of(e, "BriefDescription") ? text_of(e, "BriefDescription") : def->details;
	def->compat = text_of(e, "Compat");
	TRY(buf_error(&e->pmu) ?: buf_error(&e->terms) ?: buf_error(&e->scale));
	return reader->visit(reader->ctx, def);
}

static struct error *read_event(const struct entry_reader *reader, struct entry *e, bool has_metric)
{
	struct definition def = DEFINITION_EMPTY;
	uint64_t deprecated;

	def.name = text_of(e, "EventName");
	TRY(put_terms(e, def.name, str_starts(buf_str(&e->pmu), "cpu")));
	TRY(number_of(e, "Deprecated", &deprecated));
	if (!has_metric)
		split_scale(e, &def);
	def.terms = buf_cstr(&e->terms);
	def.deprecated = deprecated;
	return put_definition(reader, e, &def);
}

/* A few entries are both an event and a metric. The scale is then the metric's. */
static struct error *read_entry(const struct entry_reader *reader, struct entry *e)
{
	struct definition metric = DEFINITION_EMPTY;

	if (!json_is(e->own, JSON_OBJECT))
		return error_new("an event must be an object");
	TRY(find_standard(reader, e));
	put_pmu(e, reader->core);
	metric.name = text_of(e, "MetricName");
	metric.formula = text_of(e, "MetricExpr");
	metric.groups = text_of(e, "MetricGroup");
	if (*text_of(e, "EventName") && (!*metric.formula || *text_of(e, "EventCode")))
		TRY(read_event(reader, e, *metric.formula));
	if (!*metric.name || !*metric.formula)
		return NULL;
	split_scale(e, &metric);
	return put_definition(reader, e, &metric);
}

struct error *entries_read(const struct entry_reader *reader, const struct json *root)
{
	const struct json *list = json_get(root, "Events") ?: root;
	struct entry e = { 0 };
	struct error *err = NULL;

	if (!json_is(list, JSON_ARRAY))
		return error_new("not a list of events");
	for (const struct json *item = list->first; item && !err; item = item->next) {
		e.own = item;
		e.standard = NULL;
		e.terms.len = e.pmu.len = e.scale.len = 0;
		err = error_at(read_entry(reader, &e), "line %lu", item->line);
	}
	buf_release(&e.terms);
	buf_release(&e.pmu);
	buf_release(&e.scale);
	return err;
}

struct error *entries_standardize(const struct json *root, struct strmap *standards)
{
	struct buf key = { 0 };
	bool ok = true;

	for (const struct json *item = json_first(root); item && ok; item = item->next) {
		const char *name = json_string(json_get(item, "EventName")) ?:
					   json_string(json_get(item, "MetricName"));
		struct strmap_entry *entry;

		buf_clear(&key);
		put_lower(&key, name ?: "");
		entry = strmap_intern(standards, buf_str(&key), NULL);
		ok = entry && !key.failed;
		if (ok)
			entry->ptr = (void *)item;
	}
	buf_release(&key);
	return ok ? NULL : error_nomem();
}
