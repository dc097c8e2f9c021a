#include "base/idmap.h"
#include "base/random.h"
#include "base/table.h"
#include "harness/unit.h"

TEST(table_keeps_order_and_entries_while_it_grows)
{
	struct table t = { 0 };
	const struct table_entry *first = table_intern(&t, STR(""), NULL);
	bool added;

	for (uint64_t i = 1; i < 10000; i++) {
		CHECK_EQ(table_intern(&t, TABLE_KEY(i), &added)->index, i);
		CHECK(added);
	}
	for (uint64_t i = 1; i < 10000; i++)
		CHECK(table_find(&t, TABLE_KEY(i)) == table_at(&t, i));
	CHECK(table_intern(&t, STR(""), &added) == first && !added);
	CHECK(!table_find(&t, STR("absent")));

	table_clear(&t);
	CHECK(!table_find(&t, STR("")));
	table_release(&t);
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
