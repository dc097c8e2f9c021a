#include "base/random.h"
#include "harness/unit.h"
#include "stream/reader.h"
#include "task/machine.h"

static struct error *apply(void *machine, struct record *rec)
{
	return machine_apply(machine, rec);
}

static void replay(struct machine *m, const char *text)
{
	struct reader *reader;
	struct input *in;

	CHECK_OK(input_from_memory("test", str_from(text), &in));
	CHECK_OK(reader_on(in, NULL, &reader));
	CHECK_OK(reader_drain(reader, (struct sink){ apply, m }));
	reader_free(reader);
}

static struct str path_at(const struct machine *m, int64_t pid, uint64_t addr)
{
	const struct mapping *map = machine_find(m, pid, addr);

	return map ? map->image->path : STR("none");
}

enum { SIZE = 400 };

/* A space, and for each address the offset that it should have there, or 0. */
struct modelled {
	struct space *space;
	uint64_t offsets[SIZE];
};

static int balanced_height(const struct space *tree)
{
	int below = tree ? balanced_height(tree->sides[0]) : 0;
	int above = tree ? balanced_height(tree->sides[1]) : 0;

	CHECK(abs(below - above) <= 1);
	return tree ? 1 + MAX(below, above) : 0;
}

static void check_model(const struct modelled *m)
{
	const struct mapping *last = NULL;

	balanced_height(m->space);
	for (uint64_t a = 0; a < SIZE; a++) {
		const struct mapping *found = space_find(m->space, a);

		CHECK_EQ(found ? mapping_file_offset(found, a) : 0, m->offsets[a]);
		CHECK(space_previous(m->space, a) == last);
		if (found && found != last)
			CHECK(space_next(m->space, last ? last->end : 0) == found);
		last = found ? found : last;
	}
}

static struct error *note_visit(void *seen, const struct mapping *map)
{
	((bool *)seen)[map->offset / 1000] = true;
	return NULL;
}

TEST(spaces_and_their_snapshots_agree_with_arrays)
{
	enum { STEPS = 3000 };
	struct modelled models[4] = { 0 };
	struct random random = { 2 };
	bool seen[STEPS] = { 0 };

	for (uint64_t id = 1; id < STEPS; id++) {
		struct modelled *m = &models[random_below(&random, ARRAY_SIZE(models))];
		struct modelled *other = &models[random_below(&random, ARRAY_SIZE(models))];
		struct mapping map = { .start = random_below(&random, SIZE), .offset = id * 1000 };
		uint64_t end = map.start + random_below(&random, id % 50 ? 6 : SIZE);

		map.end = MIN(end, SIZE);
		CHECK_OK(space_map(&m->space, &map, id));
		for (uint64_t a = map.start; a < map.end; a++)
			m->offsets[a] = mapping_file_offset(&map, a);
		check_model(m);
		check_model(other);
		CHECK_OK(space_visit_new(other->space, note_visit, seen));
		for (uint64_t a = 0; a < SIZE; a++)
			CHECK(!other->offsets[a] || seen[other->offsets[a] / 1000]);
		if (id % 30 == 0 && other != m) {
			space_put(other->space);
			*other = *m;
			space_get(m->space);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		space_put(models[i].space);
}

TEST(fork_copies_threads_share_and_exec_clears)
{
	struct machine *m = machine_new();
	struct space *snapshot;

	replay(m, "comm\tpid=1\ttid=1\tname=sh\n"
		  "map\tpid=1\tstart=0x10\tend=0x20\tpath=/sh\n"
		  "map\tpid=-1\tstart=0xf0\tend=0xff\tpath=[kernel]\n"
		  "fork\tpid=2\ttid=2\tppid=1\tptid=1\n"
		  "fork\tpid=1\ttid=3\tppid=1\tptid=1\n"
		  "map\tpid=1\tstart=0x18\tend=0x30\tpath=/lib\n");
	CHECK_STR(path_at(m, 1, 0x18), "/lib");
	CHECK_STR(path_at(m, 2, 0x18), "/sh");
	CHECK_STR(path_at(m, 2, 0xf0), "[kernel]");
	CHECK_STR(machine_comm(m, 2, 2), "sh");
	CHECK_EQ(machine_pid_of(m, 3), 1);

	snapshot = space_get(machine_space(m, 2));
	replay(m, "comm\tpid=2\ttid=2\tname=ls\texec=1\n");
	CHECK_STR(path_at(m, 2, 0x18), "none");
	CHECK_STR(space_find(snapshot, 0x18)->image->path, "/sh");
	space_put(snapshot);

	replay(m, "run\nend\n");
	CHECK_STR(path_at(m, 1, 0x18), "none");
	machine_free(m);
}

TEST(the_dead_are_forgotten_but_not_a_process_that_outlives_its_leader)
{
	struct machine *m = machine_new();
	struct buf text = { 0 };

	buf_puts(&text, "map\tpid=1\tstart=0x10\tend=0x20\tpath=/app\n"
			"fork\tpid=1\ttid=2\tppid=1\tptid=1\n"
			"exit\tpid=1\ttid=1\n");
	for (int pid = 10; pid < 5000; pid++)
		buf_printf(&text, "fork\tpid=%d\ttid=%d\tppid=1\tptid=2\nexit\tpid=%d\ttid=%d\n",
			   pid, pid, pid, pid);
	replay(m, buf_cstr(&text));
	CHECK_STR(path_at(m, 1, 0x10), "/app");
	CHECK_STR(path_at(m, 10, 0x10), "none");
	CHECK_STR(path_at(m, 4999, 0x10), "/app");
	buf_release(&text);
	machine_free(m);
}
