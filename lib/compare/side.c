#include "compare/side.h"

#include "model/outcome.h"

static struct str status_of(const struct record *rec)
{
	if (rec->type == REC_SUITE)
		return STR("TIMEOUT");
	return record_has(rec, F_OUTCOME) ? record_str(rec, F_OUTCOME) : STR("UNKNOWN");
}

static struct error *keep_test(void *data, struct record *rec)
{
	struct side_data *e = data;
	struct str name = record_str(rec, F_NAME);
	size_t config = e->measured.run->config->index;
	struct strmap_entry *status;
	struct test_result test;
	bool added;

	if (rec->type != REC_TEST && !(rec->type == REC_SUITE && record_u64(rec, F_TIMEOUT)))
		return NULL;
	while (e->tests.len <= config)
		if (!vec_add(&e->tests))
			return error_nomem();
	status = strmap_intern(&e->statuses, status_of(rec), &added);
	if (!status)
		return error_nomem();
	if (added)
		status->number = outcome_of(status->key);
	test = (struct test_result){ arena_str(&e->names, name).ptr, (uint32_t)name.len,
				     status->index & INT32_MAX, rec->type == REC_SUITE };
	return test.name && vec_push(&e->tests.items[config], test) ? NULL : error_nomem();
}

void sides_init(struct sides *e, const struct selection *selection)
{
	*e = (struct sides){ .current = SIDE_TARGET };
	for (enum side s = 0; s < SIDES; s++)
		e->of[s].measured = (struct measured){
			.selection = selection,
			.rest = { keep_test, &e->of[s] },
			.metrics.merge_roles = true,
			.profile.by_run = true,
		};
}

struct error *sides_put(void *sides, struct record *rec)
{
	struct sides *e = sides;

	if (rec->type == REC_RUN)
		e->current = role_of(rec) == ROLE_BASE ? SIDE_BASE : SIDE_TARGET;
	return measured_put(&e->of[e->current].measured, rec);
}

struct error *sides_finish(struct sides *e)
{
	TRY(measured_finish(&e->of[SIDE_BASE].measured));
	return measured_finish(&e->of[SIDE_TARGET].measured);
}

void sides_release(struct sides *e)
{
	for (struct side_data *one = e->of; one < e->of + SIDES; one++) {
		measured_release(&one->measured);
		vec_for_each(tests, &one->tests)
			vec_release(tests);
		vec_release(&one->tests);
		strmap_release(&one->statuses);
		arena_release(&one->names);
	}
}
