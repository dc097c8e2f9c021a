#include "capture/recorder.h"

void recorder_release(struct recorder *r)
{
	vec_for_each(rec, &r->early)
		free(*rec);
	vec_release(&r->early);
	runtimes_release(&r->runtimes);
}

static struct error *tell_dropped(struct recorder *r)
{
	struct record rec;

	if (!r->untold)
		return NULL;
	record_init(&rec, REC_LOST);
	record_set_u64(&rec, F_TIME, r->time);
	record_set_u64(&rec, F_COUNT, r->untold);
	record_set_text(&rec, F_REASON, "spool full");
	r->untold = 0;
	return writer_put(r->writer, &rec);
}

/* The rest are few, and needed to understand what comes after them. */
static bool is_bulk(const struct record *rec)
{
	static const bool bulk[REC_UNKNOWN + 1] = {
		[REC_SAMPLE] = true, [REC_SWITCH] = true, [REC_SWITCHES] = true,
		[REC_WAKEUP] = true, [REC_AUX] = true,	  [REC_CALL] = true,
		[REC_RETURN] = true,
	};

	return bulk[rec->type];
}

static struct error *put_filtered(void *ctx, struct record *rec)
{
	struct recorder *r = ctx;

	if (is_bulk(rec)) {
		if (spool_is_full(r->spool)) {
			r->dropped++;
			r->untold++;
			return NULL;
		}
		TRY(tell_dropped(r));
		stack_copy_tend(&r->stack_copies, rec);
	}
	TRY(mapped_files_apply(r->mapped, rec));
	TRY(runtimes_apply(&r->runtimes, rec));
	return writer_put(r->writer, rec);
}

void recorder_init(struct recorder *r, struct writer *writer, struct spool *spool,
		   struct mapped_files *mapped)
{
	*r = (struct recorder){
		.writer = writer,
		.spool = spool,
		.mapped = mapped,
		.filters = { put_filtered, r },
	};
}

static struct error *write_record(struct recorder *r, struct record *rec)
{
	if (record_has(rec, F_TIME)) {
		r->time = MAX(r->time, record_u64(rec, F_TIME));
		record_set_u64(rec, F_TIME, r->time);
	}
	return sink_put(r->filters, rec);
}

struct error *recorder_advance(struct recorder *r, uint64_t time)
{
	struct error *err = NULL;
	size_t done = 0;

	for (; !err && done < r->early.len; done++) {
		if (record_u64(r->early.items[done], F_TIME) > time)
			break;
		err = write_record(r, r->early.items[done]);
		free(r->early.items[done]);
	}
	r->early.len -= done;
	if (done)
		memmove(r->early.items, r->early.items + done,
			r->early.len * sizeof(*r->early.items));
	return err;
}

static struct error *put_in_order(void *ctx, struct record *rec)
{
	TRY(recorder_advance(ctx, record_u64(rec, F_TIME)));
	return write_record(ctx, rec);
}

static struct error *put_aside(void *ctx, struct record *rec)
{
	struct recorder *r = ctx;
	uint64_t time = record_u64(rec, F_TIME);
	struct record *copy;
	size_t at;

	if (time <= r->time)
		return write_record(r, rec);
	copy = vec_reserve(&r->early, 1) ? record_dup(rec) : NULL;
	if (!copy)
		return error_nomem();
	for (at = r->early.len++; at && record_u64(r->early.items[at - 1], F_TIME) > time; at--)
		r->early.items[at] = r->early.items[at - 1];
	r->early.items[at] = copy;
	return NULL;
}

struct sink recorder_sink(struct recorder *r)
{
	return (struct sink){ put_in_order, r };
}

struct sink recorder_side_sink(struct recorder *r)
{
	return (struct sink){ put_aside, r };
}

struct error *recorder_finish(struct recorder *r)
{
	TRY(recorder_advance(r, UINT64_MAX));
	return tell_dropped(r);
}
