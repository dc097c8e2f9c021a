/* The spool, behind a reader that keeps falling far behind. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/spool.h"
#include "harness/unit.h"

enum { WORDS_PER_MIB = MIB / sizeof(uint64_t) };

struct pipeline {
	int reader;
	struct output *output;
	struct spool *spool;
	uint64_t written, read; /* in words, each of which holds its own number */
};

static struct error *do_nothing(void *ctx UNUSED)
{
	return NULL;
}

static struct pipeline open_pipeline(uint64_t cap)
{
	struct pipeline p = { 0 };

	CHECK(!mkfifo("fifo", 0600));
	p.reader = open("fifo", O_RDONLY | O_NONBLOCK);
	CHECK_OK(output_open("fifo", OUTPUT_PRIVATE, &p.output));
	CHECK(!fcntl(p.reader, F_SETFL, 0));
	CHECK_OK(
		spool_open(p.output, cap, (struct pause_hook){ do_nothing, NULL }, NULL, &p.spool));
	return p;
}

static void write_mib(struct pipeline *p, size_t mib)
{
	for (size_t i = 0; i < mib * WORDS_PER_MIB; i++, p->written++) {
		buf_add(output_buf(p->output), &p->written, sizeof(p->written));
		CHECK_OK(output_commit(p->output));
	}
	CHECK_OK(output_flush(p->output));
}

static void read_mib(struct pipeline *p, size_t mib)
{
	static uint64_t words[WORDS_PER_MIB];

	while (mib--) {
		for (ssize_t have = 0, got; have < (ssize_t)MIB; have += got)
			CHECK((got = read(p->reader, (char *)words + have, MIB - (size_t)have)) >
			      0);
		for (size_t i = 0; i < WORDS_PER_MIB; i++)
			CHECK_EQ(words[i], p->read++);
	}
}

TEST(bytes_keep_their_order_through_the_file)
{
	struct pipeline p = open_pipeline(20 * MIB);

	write_mib(&p, 10);
	CHECK(!spool_is_full(p.spool));
	write_mib(&p, 20);
	CHECK(spool_is_full(p.spool));
	for (int i = 0; i < 5; i++) {
		read_mib(&p, 7);
		write_mib(&p, 7);
	}
	read_mib(&p, 30);
	write_mib(&p, 1);
	read_mib(&p, 1);
	CHECK_OK(spool_close(p.spool));
	output_free(p.output);
}

TEST(full_spool_is_held_no_longer)
{
	struct pipeline p = open_pipeline(2 * MIB);

	spool_hold(p.spool);
	write_mib(&p, 3);
	read_mib(&p, 3);
	CHECK_OK(spool_close(p.spool));
	output_free(p.output);
}

TEST(reader_that_goes_away_is_an_error)
{
	struct pipeline p = open_pipeline(2 * MIB);

	signal(SIGPIPE, SIG_IGN);
	spool_hold(p.spool);
	write_mib(&p, 1);
	close(p.reader);
	CHECK_ERROR(spool_close(p.spool), "closed by its reader");
	output_free(p.output);
}
