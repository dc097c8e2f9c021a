#include "compare/test-history.h"

enum {
	BRIEF_STREAK = 2,
	FLAKY_BRIEF_STREAKS = 2,
	FLAKY_FLIPS = 4, /* fewer are a fault, a fix, and the fix reverted */
};

static struct error *close_revision(struct test_history *t)
{
	struct test_attempts a = t->open;
	enum test_state state = !a.failed ? TEST_PASSING : a.passed ? TEST_BOTH : TEST_FAILING;

	if (!a.passed && !a.failed)
		return NULL;
	if (t->now.length && t->now.state != state && !vec_push(&t->past, t->now))
		return error_nomem();
	if (!t->now.length || t->now.state != state)
		t->now = (struct test_streak){ .first = a.revision, .state = state };
	t->now.last = a.revision;
	t->now.length++;
	t->attempts += a.passed + a.failed;
	t->failures += a.failed;
	t->open = (struct test_attempts){ 0 };
	return NULL;
}

static struct error *count(struct test_history *t, struct test_attempts a)
{
	if (t->open.revision != a.revision)
		TRY(close_revision(t));
	t->open.revision = a.revision;
	t->open.legs = a.legs;
	t->open.passed += a.passed;
	t->open.failed += a.failed;
	return NULL;
}

struct error *test_history_add(struct test_history *t, struct test_attempts a)
{
	bool follows_another =
		t->open.legs && t->open.legs != a.legs && t->open.revision == a.revision;

	if (t->is_disputed)
		return NULL;
	TRY(count(t, a));
	t->is_disputed = follows_another && t->open.passed && t->open.failed;
	if (t->is_disputed)
		t->open = (struct test_attempts){ 0 };
	return NULL;
}

struct error *test_history_hold(struct test_history *t, struct test_attempts a)
{
	return !t->is_disputed || vec_push(&t->held, a) ? NULL : error_nomem();
}

/* What tells apart the @n runs of one revision; LEG_KINDS if they are reruns of each other. */
static enum leg_kind kind_among(const struct test_attempts *a, size_t n)
{
	for (enum leg_kind kind = 0; kind < LEG_KINDS; kind++) {
		bool last = true, differ = false;

		for (size_t i = 0; i < n; i++) {
			last &= a[i].legs->of[kind]->lasts;
			differ |= a[i].legs->of[kind] != a->legs->of[kind];
		}
		if (last)
			return differ ? kind : LEG_KINDS;
	}
	return LEG_KINDS;
}

/* Until they parted, each leg did what the test did. */
static struct error *inherit(struct test_history *leg, const struct test_history *t)
{
	vec_for_each(streak, &t->past)
		if (!vec_push(&leg->past, *streak))
			return error_nomem();
	leg->now = t->now;
	leg->attempts = t->attempts;
	leg->failures = t->failures;
	return NULL;
}

static struct error *count_in_leg(struct test_history *t, struct test_attempts a, bool is_parting,
				  struct arena *arena)
{
	const struct leg *leg = a.legs->of[t->kind]->lasts ? a.legs->of[t->kind] : NULL;
	struct test_history *own;
	const char *label;

	vec_for_each(known, &t->legs)
		if (known->leg == leg)
			return count(known, a);
	label = leg ? arena_printf(arena, "%s (%s)", t->label.ptr, leg->name.ptr) : t->label.ptr;
	own = label ? vec_add(&t->legs) : NULL;
	if (!own)
		return error_nomem();
	*own = (struct test_history){ str_from(label), t->run_label, t->name, .leg = leg };
	if (is_parting)
		TRY(inherit(own, t));
	return count(own, a);
}

static struct error *replay_revision(struct test_history *t, const struct test_attempts *a,
				     size_t n, struct arena *arena)
{
	bool is_parting = !t->legs.len;

	TRY(close_revision(t));
	if (is_parting)
		t->kind = kind_among(a, n);
	for (size_t i = 0; i < n; i++)
		TRY(t->kind == LEG_KINDS ? count(t, a[i]) :
					   count_in_leg(t, a[i], is_parting, arena));
	return NULL;
}

struct error *test_history_close(struct test_history *t, struct arena *arena)
{
	const struct test_attempts *held = t->held.items;

	for (size_t start = 0, end = 0; start < t->held.len; start = end) {
		while (end < t->held.len && held[end].revision == held[start].revision)
			end++;
		TRY(replay_revision(t, held + start, end - start, arena));
	}
	t->held.len = 0;
	vec_for_each(leg, &t->legs)
		TRY(close_revision(leg));
	return close_revision(t);
}

const struct test_history *test_history_in(const struct test_history *t, const struct run *run)
{
	vec_for_each(own, &t->legs)
		if (own->leg && str_eq(own->leg->name, leg_of(run, t->kind)))
			return own;
	return t->legs.len ? NULL : t;
}

bool test_is_flaky(const struct test_history *t)
{
	size_t brief = 0;

	vec_for_each(streak, &t->past) {
		if (streak->state == TEST_BOTH)
			return true;
		brief += streak != t->past.items && streak->length <= BRIEF_STREAK;
	}
	return t->now.state == TEST_BOTH ||
	       (brief >= FLAKY_BRIEF_STREAKS && t->past.len >= FLAKY_FLIPS);
}

void test_history_release(struct test_history *t)
{
	vec_for_each(leg, &t->legs)
		vec_release(&leg->past);
	vec_release(&t->legs);
	vec_release(&t->past);
	vec_release(&t->held);
}
