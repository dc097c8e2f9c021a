/* The format "pprof": the protocol buffer of its profile.proto, with our remarks as comments. */
#include "formats/pprof.h"
#include "base/escape.h"
#include "base/number.h"
#include "report/report.h"
#include "stream/wrapper.h"

#define LINE_KEYS "srcs,src"
enum { KEY_SRCS, KEY_SRC };

struct encoder {
	const struct view *view;
	struct buf profile, message, inner, text, key, src;
	struct strmap strings, mappings, functions, locations;
	VEC(uint64_t) path; /* the locations of the sample in hand */
	VEC(const struct stack *) stacks;
};

static void put_number(struct buf *out, unsigned field, uint64_t value)
{
	buf_put_varint(out, field << 3 | WIRE_VARINT);
	buf_put_varint(out, value);
}

/* Moves the contents of @part into a field of @out. */
static void put_part(struct buf *out, unsigned field, struct buf *part)
{
	buf_put_varint(out, field << 3 | WIRE_BYTES);
	buf_put_varint(out, part->len);
	buf_put_str(out, buf_str(part));
	out->failed |= part->failed;
	buf_clear(part);
}

/* The format wants valid UTF-8, and its viewers print to terminals. */
static uint64_t string_id(struct encoder *e, struct str s)
{
	bool added = false;
	const struct strmap_entry *entry = strmap_intern(&e->strings, s, &added);

	e->profile.failed |= !entry;
	if (added) {
		escape_terminal(&e->text, s);
		put_part(&e->profile, PROFILE_STRING, &e->text);
	}
	return entry ? entry->index : 0;
}

static void put_type(struct encoder *e, unsigned field, struct str name, struct str unit)
{
	put_number(&e->message, TYPE_NAME, string_id(e, name));
	put_number(&e->message, TYPE_UNIT, string_id(e, unit));
	put_part(&e->profile, field, &e->message);
}

static uint64_t mapping_id(struct encoder *e, struct str dso)
{
	bool added = false;
	const struct strmap_entry *entry = strmap_intern(&e->mappings, dso, &added);

	if (!entry) {
		e->profile.failed = true;
		return 0;
	}
	if (added) {
		put_number(&e->message, MAPPING_ID, entry->index + 1);
		put_number(&e->message, MAPPING_FILE, string_id(e, dso));
		put_number(&e->message, MAPPING_HAS_FUNCTIONS, true);
		put_part(&e->profile, PROFILE_MAPPING, &e->message);
	}
	return entry->index + 1;
}

/* The number, from 1, that @known gives to the pair of @function and @text. */
static uint64_t number_for(struct encoder *e, struct strmap *known, uint32_t function,
			   struct str text, bool *added)
{
	const struct strmap_entry *entry;

	buf_clear(&e->key);
	buf_put_str(&e->key, STRMAP_KEY(function));
	buf_put_str(&e->key, text);
	*added = false;
	entry = strmap_intern(known, buf_str(&e->key), added);
	e->profile.failed |= !entry || e->key.failed;
	return entry ? entry->index + 1 : 0;
}

/* The format gives a function one file, so there is one of each for every file of its lines. */
static uint64_t function_id(struct encoder *e, uint32_t index, struct str file)
{
	bool added;
	uint64_t id = number_for(e, &e->functions, index, file, &added);

	if (added) {
		put_number(&e->message, FUNCTION_ID, id);
		put_number(&e->message, FUNCTION_NAME,
			   string_id(e, e->view->profile->functions.items[index].name));
		put_number(&e->message, FUNCTION_FILE, string_id(e, file));
		put_part(&e->profile, PROFILE_FUNCTION, &e->message);
	}
	return id;
}

/* @src is FILE:LINE, or empty. */
static uint64_t location_id(struct encoder *e, uint32_t index, struct str src)
{
	const char *colon = memrchr(src.ptr, ':', src.len);
	uint64_t line = 0, function, mapping;
	bool added;
	uint64_t id = number_for(e, &e->locations, index, src, &added);

	if (!added)
		return id;
	if (colon && parse_u64(str_span(colon + 1, src.ptr + src.len), &line))
		src = str_span(src.ptr, colon);
	mapping = mapping_id(e, e->view->profile->functions.items[index].dso);
	function = function_id(e, index, src);
	put_number(&e->message, LOCATION_ID, id);
	put_number(&e->message, LOCATION_MAPPING, mapping);
	put_number(&e->inner, LINE_FUNCTION, function);
	put_number(&e->inner, LINE_NUMBER, line);
	put_part(&e->message, LOCATION_LINE, &e->inner);
	put_part(&e->profile, PROFILE_LOCATION, &e->message);
	return id;
}

/* The next item of @list, which is spelt as in a text stream; empty if there is none. */
static struct str next_src(struct encoder *e, struct str *list)
{
	struct str item;
	char *plain;

	if (!str_split(list, ';', &item) || !(plain = buf_reserve(&e->src, item.len)) ||
	    !unescape_value(item, plain, &item.len))
		return STR("");
	return (struct str){ plain, item.len };
}

static void find_locations(struct encoder *e, const struct stack *s)
{
	size_t keys = measured_keys(e->view->measured);
	struct str srcs = stack_value(s, keys + KEY_SRCS);
	bool leaf_alone = !srcs.len && s->activity == ACTIVITY_RUNNING;

	e->path.len = 0;
	for (uint32_t i = 0; i < s->depth; i++) {
		struct str src = leaf_alone && i + 1 == s->depth ? stack_value(s, keys + KEY_SRC) :
								   next_src(e, &srcs);

		e->profile.failed |= !vec_push(&e->path, location_id(e, s->frames[i], src));
	}
}

static void put_label(struct encoder *e, struct str key, struct str value)
{
	put_number(&e->inner, LABEL_KEY, string_id(e, key));
	put_number(&e->inner, LABEL_TEXT, string_id(e, value));
	put_part(&e->message, SAMPLE_LABEL, &e->inner);
}

static void put_sample(struct encoder *e, const struct stack *s)
{
	find_locations(e, s);
	for (size_t i = e->path.len; i--;)
		buf_put_varint(&e->inner, e->path.items[i]);
	put_part(&e->message, SAMPLE_LOCATIONS, &e->inner);
	buf_put_varint(&e->inner, s->tally.samples);
	buf_put_varint(&e->inner, s->tally.period);
	put_part(&e->message, SAMPLE_VALUES, &e->inner);
	put_label(e, STR("comm"), s->comm);
	for (size_t i = 0; i < measured_keys(e->view->measured); i++) {
		struct str key = measured_key(e->view->measured, i);

		if (stack_value(s, i).len && !str_is(key, "comm"))
			put_label(e, key, stack_value(s, i));
	}
	put_part(&e->profile, PROFILE_SAMPLE, &e->message);
}

/* An order that owes nothing to that of the samples. */
static int compare_stacks(const void *pa, const void *pb, void *profile)
{
	const struct stack *a = *(void *const *)pa, *b = *(void *const *)pb;
	int order = 0;

	for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++)
		if (a->frames[i] != b->frames[i])
			return function_compare(profile_frame(profile, a, i),
						profile_frame(profile, b, i));
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	if ((order = str_compare(a->comm, b->comm)) || (order = str_compare(a->group, b->group)))
		return order;
	return memcmp(&a->tally, &b->tally, sizeof(a->tally));
}

/* pprof takes the first mapping for the program, which is where stacks start. */
static void put_main_mapping(struct encoder *e)
{
	const struct stack *heaviest = NULL;

	vec_for_each(s, &e->stacks)
		if (!heaviest || (*s)->tally.period > heaviest->tally.period)
			heaviest = *s;
	if (heaviest)
		mapping_id(e, profile_frame(e->view->profile, heaviest, 0)->dso);
}

static void put_profile(struct encoder *e, const struct quality *q)
{
	const struct view *v = e->view;
	struct str name = v->event && v->event->name.len ? v->event->name : STR("events");
	struct str unit = v->event && v->event->timed ? STR("nanoseconds") : STR("count");

	string_id(e, STR(""));
	put_type(e, PROFILE_SAMPLE_TYPE, STR("samples"), STR("count"));
	put_type(e, PROFILE_SAMPLE_TYPE, name, unit);
	put_type(e, PROFILE_PERIOD_TYPE, name, unit);
	put_number(&e->profile, PROFILE_PERIOD, v->total.period / MAX(v->total.samples, 1));
	put_number(&e->profile, PROFILE_DEFAULT_TYPE,
		   string_id(e, v->by_samples ? STR("samples") : name));
	if (q->statement)
		put_number(&e->profile, PROFILE_COMMENT, string_id(e, str_from(q->statement)));
	vec_for_each(remark, &q->remarks)
		put_number(&e->profile, PROFILE_COMMENT, string_id(e, str_from(*remark)));
	put_main_mapping(e);
	vec_for_each(stack, &e->stacks)
		put_sample(e, *stack);
}

static struct error *encode(struct encoder *e, const struct quality *q)
{
	const struct view *v = e->view;

	vec_for_each(stack, &v->stacks)
		if (!vec_push(&e->stacks, *stack))
			return error_nomem();
	if (e->stacks.len)
		qsort_r(e->stacks.items, e->stacks.len, sizeof(*e->stacks.items), compare_stacks,
			(void *)v->profile);
	put_profile(e, q);
	return buf_error(&e->profile);
}

static struct error *render_pprof(struct buf *out, const struct view *v, const struct quality *q,
				  bool gzip)
{
	struct encoder e = { .view = v };
	struct error *err = encode(&e, q);

	if (!err && gzip)
		err = wrapper_compress(WRAPPER_GZIP, buf_str(&e.profile), out);
	else if (!err)
		buf_put_str(out, buf_str(&e.profile));
	buf_release(&e.profile);
	buf_release(&e.message);
	buf_release(&e.inner);
	buf_release(&e.text);
	buf_release(&e.key);
	buf_release(&e.src);
	strmap_release(&e.strings);
	strmap_release(&e.mappings);
	strmap_release(&e.functions);
	strmap_release(&e.locations);
	vec_release(&e.stacks);
	vec_release(&e.path);
	return err;
}

static struct error *keep_lines_apart(struct report *r)
{
	r->measured.sample_keys = LINE_KEYS;
	return NULL;
}

/* pprof expects gzip, which the output adds itself if its name says so. */
static struct error *write_report(const struct report *r)
{
	return render_pprof(output_buf(r->to->out), &r->view, &r->quality,
			    !r->to->path || !wrapper_by_suffix(r->to->path));
}

const struct report_format pprof_format = {
	.name = "pprof",
	.suffixes = ".pprof .pb",
	.is_binary = true,
	.listen = keep_lines_apart,
	.write_report = write_report,
};
