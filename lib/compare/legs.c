#include "compare/legs.h"

struct str leg_of(const struct run *run, enum leg_kind kind)
{
	struct str id = run->id;

	id.len -= kind == LEG_DIRECTORY ? str_basename(id).len : 0;
	return kind == LEG_SERIES ? run->series : id;
}

const struct run_legs *legs_note(struct strmap known[LEG_KINDS], const struct run *run,
				 uint32_t revision)
{
	struct run_legs legs;

	for (enum leg_kind kind = 0; kind < LEG_KINDS; kind++) {
		struct str name = leg_of(run, kind);
		struct leg *leg = strmap_value(&known[kind], name, sizeof(*leg));

		if (!leg)
			return NULL;
		leg->name = strmap_find(&known[kind], name)->key;
		leg->lasts |=
			name.len && (kind == LEG_SERIES || (leg->next && leg->next == revision));
		leg->next = revision + 1;
		legs.of[kind] = leg;
	}
	return arena_copy(&known->arena, &legs, sizeof(legs));
}
