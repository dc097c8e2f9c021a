#include "import/perf/deferred.h"

#include "abi/header.h"

static struct perf_event_header header_of(const char *record)
{
	struct cursor c = cursor_on(record, sizeof(struct perf_event_header));

	return take_header(&c);
}

static struct error *keep_chain(struct deferred *d, struct str raw)
{
	uint64_t cookie = abi_cookie(d->decoder, raw);
	char *copy = str_dup(raw);

	free(idmap_remove(&d->chains, cookie));
	if (copy && idmap_put(&d->chains, cookie, copy))
		return NULL;
	free(copy);
	return error_nomem();
}

struct error *deferred_add(struct deferred *d, struct str raw)
{
	if (d->front > d->held.len / 2) {
		buf_drop(&d->held, d->front);
		d->front = 0;
	}
	buf_put_str(&d->held, raw);
	TRY(buf_error(&d->held));
	return header_of(raw.ptr).type == RECORD_CALLCHAIN_DEFERRED ? keep_chain(d, raw) : NULL;
}

bool deferred_next(struct deferred *d, bool ended, struct str *raw, struct str *chain)
{
	struct perf_event_header header;
	const char *kept = NULL;
	uint64_t cookie;

	if (d->front == d->held.len)
		return false;
	header = header_of(d->held.data + d->front);
	*raw = (struct str){ d->held.data + d->front, header.size };
	cookie = abi_cookie(d->decoder, *raw);
	if (header.type == RECORD_CALLCHAIN_DEFERRED) {
		/* All the samples that it serves came before it. */
		free(idmap_remove(&d->chains, cookie));
	} else if (cookie) {
		kept = idmap_get(&d->chains, cookie);
		if (!kept && !ended && d->held.len - d->front < DEFERRED_HELD_MAX)
			return false;
	}
	*chain = kept ? (struct str){ kept, header_of(kept).size } : STR("");
	d->front += raw->len;
	return true;
}

void deferred_release(struct deferred *d)
{
	idmap_for_each(slot, &d->chains)
		free(slot->value);
	idmap_release(&d->chains);
	buf_release(&d->held);
}
