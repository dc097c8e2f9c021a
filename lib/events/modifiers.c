/* The letters after an event's name, as in "cycles:upp". */
#include "events/event.h"

#define LETTERS "ukhGHIpPDeSW"

enum { PRECISE_MAX = 3 };

static unsigned count(struct str letters, char letter)
{
	unsigned n = 0;

	for (size_t i = 0; i < letters.len; i++)
		n += letters.ptr[i] == letter;
	return n;
}

bool event_is_modifiers(struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!count(STR(LETTERS), text.ptr[i]))
			return false;
	return text.len;
}

struct error *event_apply_modifiers(struct event *event, struct str letters)
{
	struct perf_event_attr *attr = &event->attr;
	bool user = count(letters, 'u'), kernel = count(letters, 'k'), hv = count(letters, 'h');
	bool guest = count(letters, 'G'), host = count(letters, 'H');
	unsigned precise = count(letters, 'p');

	if (letters.len && !event_is_modifiers(letters))
		return error_new("unknown modifier in '%.*s'; the modifiers are " LETTERS,
				 STR_ARG(letters));
	if (precise > PRECISE_MAX)
		return error_new("at most three 'p' may be given; 'P' is the highest precision");

	if (user || kernel || hv) {
		attr->exclude_user = !user;
		attr->exclude_kernel = !kernel;
		attr->exclude_hv = !hv;
	}
	if (guest || host) {
		attr->exclude_guest = !guest;
		attr->exclude_host = !host;
	}
	attr->exclude_idle = !!count(letters, 'I');
	attr->pinned = !!count(letters, 'D');
	attr->exclusive = !!count(letters, 'e');
	event->max_precise = count(letters, 'P');
	attr->precise_ip = (event->max_precise ? PRECISE_MAX : precise) & PRECISE_MAX;
	event->sample_read = count(letters, 'S');
	event->weak_group = count(letters, 'W');
	return NULL;
}

void event_describe_modifiers(const struct perf_event_attr *attr, struct buf *out)
{
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv) {
		buf_repeat(out, 'u', !attr->exclude_user);
		buf_repeat(out, 'k', !attr->exclude_kernel);
		buf_repeat(out, 'h', !attr->exclude_hv);
	}
	/* perf excludes guests unasked, so an H would mark nearly every event that it records. */
	buf_repeat(out, 'G', attr->exclude_host && !attr->exclude_guest);
	buf_repeat(out, 'I', attr->exclude_idle);
	buf_repeat(out, 'p', attr->precise_ip);
	buf_repeat(out, 'D', attr->pinned);
	buf_repeat(out, 'e', attr->exclusive);
}
