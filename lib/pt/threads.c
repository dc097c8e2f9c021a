#include "pt/threads.h"

static struct traced_thread *add(struct traced_threads *r, uint64_t key, int64_t pid, int64_t tid)
{
	struct traced_thread *t = calloc(1, sizeof(*t));

	if (!t || !vec_push(&r->all, t)) {
		free(t);
		return NULL;
	}
	t->pid = pid;
	t->tid = tid;
	t->serial = r->all.len;
	return idmap_put(&r->living, key, t) ? t : NULL;
}

static struct traced_thread *get(struct traced_threads *r, uint64_t key, int64_t pid, int64_t tid)
{
	struct traced_thread *t = idmap_get(&r->living, key);

	if (t && t->pid == NO_ID)
		t->pid = pid;
	return t && (t->pid == pid || pid == NO_ID) ? t : add(r, key, pid, tid);
}

struct traced_thread *traced_threads_get(struct traced_threads *r, const struct context *c,
					 int64_t cpu)
{
	struct traced_thread *t =
		get(r, c->tid == NO_ID ? ~(uint64_t)cpu : (uint64_t)c->tid, c->pid, c->tid);

	if (t)
		t->cpu = cpu;
	return t;
}

static struct error *apply_listing(struct traced_threads *r, const struct record *rec)
{
	int64_t pid = record_has(rec, F_PID) ? record_i64(rec, F_PID) : NO_ID;
	struct traced_thread *t = get(r, record_u64(rec, F_TID), pid, record_i64(rec, F_TID));

	if (!t)
		return error_nomem();
	t->given = true;
	return NULL;
}

static struct error *apply_fork(struct traced_threads *r, const struct record *rec)
{
	const struct traced_thread *parent = idmap_get(&r->living, record_u64(rec, F_PTID));
	struct traced_thread *t = idmap_get(&r->living, record_u64(rec, F_TID));
	int64_t pid = record_i64(rec, F_PID);

	if (!t || t->time || t->instructions || t->pid != pid)
		t = add(r, record_u64(rec, F_TID), pid, record_i64(rec, F_TID));
	if (!t)
		return error_nomem();
	callstack_release(&t->stack);

	/* A fork that is made up from /proc tells of a thread that is well under way. */
	if (!parent || parent == t || !parent->time)
		return NULL;
	if (pid != record_i64(rec, F_PPID))
		return callstack_inherit(&t->stack, &parent->stack);
	callstack_restart(&t->stack);
	return NULL;
}

struct error *traced_threads_apply(struct traced_threads *r, const struct record *rec)
{
	struct traced_thread *t;

	if (!record_has(rec, F_TID))
		return NULL;
	if (rec->type == REC_THREAD && !str_is(record_str(rec, F_SOURCE), "switch"))
		return apply_listing(r, rec);
	if (rec->type == REC_FORK)
		return apply_fork(r, rec);
	t = idmap_get(&r->living, record_u64(rec, F_TID));
	if (t && (rec->type == REC_EXIT || (rec->type == REC_COMM && record_u64(rec, F_EXEC))))
		callstack_release(&t->stack);
	return NULL;
}

static int compare_threads(const void *left, const void *right)
{
	const struct traced_thread *a = *(void *const *)left, *b = *(void *const *)right;

	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->serial, b->serial);
}

void traced_threads_sort(struct traced_threads *r)
{
	vec_sort(&r->all, compare_threads);
}

void traced_threads_release(struct traced_threads *r)
{
	vec_for_each(t, &r->all) {
		callstack_release(&(*t)->stack);
		free(*t);
	}
	vec_release(&r->all);
	idmap_release(&r->living);
}
