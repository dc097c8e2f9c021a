#include "base/idmap.h"
#include "base/random.h"
#include "base/strmap.h"
#include "harness/unit.h"

TEST(table_keeps_order_and_entries_while_it_grows)
{
	struct strmap t = { 0 };
	const struct strmap_entry *first = strmap_intern(&t, STR(""), NULL);
	bool added;

	for (uint64_t i = 1; i < 10000; i++) {
		CHECK_EQ(strmap_intern(&t, STRMAP_KEY(i), &added)->index, i);
		CHECK(added);
	}
	for (uint64_t i = 1; i < 10000; i++)
		CHECK(strmap_find(&t, STRMAP_KEY(i)) == strmap_at(&t, i));
	CHECK(strmap_intern(&t, STR(""), &added) == first && !added);
	CHECK(!strmap_find(&t, STR("absent")));

	strmap_clear(&t);
	CHECK(!strmap_find(&t, STR("")));
	strmap_release(&t);
}

TEST(idmap_agrees_with_an_array)
{
	static char model[500];
	struct random random = { 1 };
	struct idmap map = { 0 };

	for (int step = 0; step < 100000; step++) {
		uint64_t key = random_below(&random, sizeof(model));

		CHECK(idmap_get(&map, key) == (model[key] ? &model[key] : NULL));
		if (model[key])
			CHECK(idmap_remove(&map, key) == &model[key]);
		else
			CHECK(idmap_put(&map, key, &model[key]));
		model[key] ^= 1;
	}
	idmap_release(&map);
}
