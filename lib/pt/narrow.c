#include "pt/narrow.h"

void narrowing_foresee(struct narrowing *n, const struct record *rec)
{
	if (rec->type == REC_FORK && record_i64(rec, F_TID) == n->tid &&
	    record_i64(rec, F_PID) != record_i64(rec, F_PPID))
		n->forked = record_u64(rec, F_TIME);
}

void narrowing_apply(struct narrowing *n, const struct record *rec)
{
	if (rec->type == REC_RUN)
		n->run_start = 0;
	narrowing_see(n, record_u64(rec, F_TIME));
}

bool narrowing_is_over(const struct narrowing *n, uint64_t time)
{
	struct time_range end = { .to = n->range.to };

	return n->run_start && !time_range_holds(&end, n->run_start, time);
}

static bool tells_of_activity(enum record_type type)
{
	switch (type) {
	case REC_BRANCH:
	case REC_CALL:
	case REC_COUNT:
	case REC_GAP:
	case REC_INSN:
	case REC_RETURN:
	case REC_SAMPLE:
	case REC_SCHEDSTAT:
	case REC_SLICE:
	case REC_SWITCH:
	case REC_THREAD:
	case REC_WAKEUP:
		return true;
	default:
		return false;
	}
}

static bool has_slice(const struct narrowing *n, const struct record *slice)
{
	struct time_range start = { .from = n->range.from };

	return !narrowing_is_over(n, record_u64(slice, F_START_TIME)) &&
	       (!record_has(slice, F_END_TIME) ||
		time_range_holds(&start, n->run_start, record_u64(slice, F_END_TIME)));
}

static bool is_about_thread(const struct narrowing *n, const struct record *rec)
{
	bool by_tid = narrowing_has_thread(n, record_i64(rec, F_TID));

	if (rec->type == REC_WAKEUP)
		return by_tid || narrowing_has_thread(n, record_i64(rec, F_WOKEN));
	return by_tid || !record_has(rec, F_TID);
}

bool narrowing_keeps(const struct narrowing *n, const struct record *rec)
{
	/* It is of no one thread or moment. */
	if (rec->type == REC_UNSAMPLED)
		return !narrowing_is_set(n);
	if (!tells_of_activity(rec->type))
		return true;
	if (!is_about_thread(n, rec))
		return false;
	if (rec->type == REC_SLICE)
		return has_slice(n, rec);
	return !record_has(rec, F_TIME) || narrowing_has_time(n, record_u64(rec, F_TIME));
}
