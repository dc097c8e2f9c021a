/* Live Intel PT without the hardware: sysfs is a mock, and a memory file plays the kernel's ring.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "abi/decoder.h"
#include "abi/forge.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/random.h"
#include "capture/pt/addon.h"
#include "capture/pt/aux-ring.h"
#include "capture/pt/setup.h"

#define RING_SIZE (64 * KIB)

static struct buf out;

static void mock_file(const char *name, const char *text)
{
	char *path = str_printf("sys/bus/event_source/devices/intel_pt/%s", name);

	CHECK_OK(dir_make_parents(path, 0755));
	CHECK_OK(file_replace(path, str_from(text), 0644));
	free(path);
}

/* Broadwell under an early kernel: no timing packets but TSC, and no choice about branches. */
static void mock_first_generation(void)
{
	mock_file("type", "8\n");
	mock_file("format/tsc", "config:10\n");
	mock_file("format/noretcomp", "config:11\n");
}

static void mock_skylake(void)
{
	mock_first_generation();
	mock_file("format/pt", "config:0\n");
	mock_file("format/mtc", "config:9\n");
	mock_file("format/branch", "config:13\n");
	mock_file("format/mtc_period", "config:14-17\n");
	mock_file("format/psb_period", "config:24-27\n");
	mock_file("caps/mtc", "1\n");
	mock_file("caps/mtc_periods", "249\n");
	mock_file("caps/psb_cyc", "1\n");
	mock_file("caps/psb_periods", "3f\n");
	mock_file("tsc_art_ratio", "100:2\n");
	mock_file("max_nonturbo_ratio", "12\n");
}

static struct pt_setup read_setup(void)
{
	struct pt_setup setup;

	CHECK_OK(pt_setup_read("sys", &setup));
	return setup;
}

TEST(without_the_pmu_it_is_refused)
{
	struct addon *addon;

	CHECK_OK(dir_make("sys/bus/event_source/devices", 0755));
	CHECK_ERROR(pt_addon_new("sys", SIZE_MAX, NULL, &addon), "this machine has no Intel PT");
}

/* 0x300e601 is what perf chose on such a machine, in perf.data.intel_pt-4.14. */
TEST(skylake_gets_the_documented_defaults)
{
	struct pt_setup setup;

	mock_skylake();
	setup = read_setup();
	CHECK_EQ(setup.attr.type, 8);
	CHECK_EQ(setup.attr.config, 0x300e601);
	CHECK(setup.attr.exclude_kernel);
	CHECK_OK(put_as_text(&out, &setup.auxinfo));
	CHECK_STR(buf_str(&out), "auxinfo format=intel_pt scope=cpu config=0x300e601 mtcfreq=3 "
				 "tscnum=100 tscden=2 nomfreq=12\n");
}

TEST(only_what_the_cpu_offers_is_asked_for)
{
	mock_first_generation();
	CHECK_EQ(read_setup().attr.config, 0x400);
	mock_skylake();
	mock_file("caps/mtc_periods", "205\n");
	mock_file("caps/psb_periods", "3\n");
	CHECK_EQ(read_setup().attr.config, 0x100a601);
	mock_file("tsc_art_ratio", "0:0\n");
	CHECK_EQ(read_setup().attr.config, 0x2401);
}

static void simulate_ring(struct ring *ring, int cpu)
{
	*ring = (struct ring){ .fd = memfd_create("ring", MFD_CLOEXEC), .cpu = cpu };
	CHECK(!ftruncate(ring->fd, 16 * MIB));
	CHECK_OK(ring_map(ring, RING_SIZE));
}

static char byte_at(uint64_t offset)
{
	return (char)(offset * 31 + offset / 251);
}

/* Writes as the hardware would, through the layout that the reader put in the page. */
static void trace_bytes(const struct ring *ring, uint64_t count)
{
	struct perf_event_mmap_page *page = ring->page;
	char *area = mmap(NULL, page->aux_size, PROT_WRITE, MAP_SHARED, ring->fd,
			  (off_t)page->aux_offset);

	CHECK(area != MAP_FAILED);
	for (; count; count--, page->aux_head++)
		area[page->aux_head % page->aux_size] = byte_at(page->aux_head);
	munmap(area, page->aux_size);
}

static struct error *check_next_bytes(void *ctx, struct record *rec)
{
	struct str data = record_str(rec, F_DATA);
	uint64_t *offset = ctx;

	CHECK_EQ(record_u64(rec, F_OFFSET), *offset);
	CHECK(data.len && data.len <= AUX_CHUNK);
	for (size_t i = 0; i < data.len; i++)
		CHECK_EQ(data.ptr[i], byte_at((*offset)++));
	return NULL;
}

TEST(the_reader_follows_the_trace_round_the_ring)
{
	const size_t size = 256 * KIB;
	struct random random = { 1 };
	struct aux_ring aux;
	struct ring ring;
	uint64_t offset = 0;

	simulate_ring(&ring, 0);
	CHECK_OK(aux_ring_map(&aux, ring.fd, &ring, size));
	CHECK_EQ(ring.page->aux_offset, (size_t)getpagesize() + RING_SIZE);
	for (int turn = 0; turn < 40; turn++) {
		trace_bytes(&ring, turn % 10 ? random_below(&random, size) : size);
		CHECK_OK(aux_ring_drain(&aux, (struct sink){ check_next_bytes, &offset }));
		CHECK_EQ(offset, ring.page->aux_head);
		CHECK_EQ(ring.page->aux_tail, offset);
	}

	trace_bytes(&ring, size + 100);
	offset += 100; /* overwritten, and so a hole */
	CHECK_OK(aux_ring_drain(&aux, (struct sink){ check_next_bytes, &offset }));
	CHECK_EQ(offset, ring.page->aux_head);
	aux_ring_unmap(&aux);
}

static void note_remark(void *ctx, const char *message)
{
	buf_puts(ctx, message);
}

TEST(a_whole_run_with_an_overflow)
{
	const struct diag diag = { .say = note_remark, .ctx = &out };
	const uint64_t overflow[] = { PAIR(PERF_RECORD_AUX, 32 << 16), 0, 3,
				      PERF_AUX_FLAG_TRUNCATED };
	struct addon *pt;
	struct ring ring;

	mock_skylake();
	simulate_ring(&ring, 5);
	CHECK_OK(pt_addon_new("sys", SIZE_MAX, &diag, &pt));
	CHECK_ERROR(pt->attach(pt, ring.fd, &ring), "does not relate the TSC to its clock");
	ring.page->cap_user_time_zero = 1;
	ring.page->time_shift = 31;
	ring.page->time_zero = 77;
	CHECK_OK(pt->attach(pt, ring.fd, &ring));
	CHECK_EQ(pt->now(pt), 77);

	CHECK_OK(pt->start(pt, text_sink(&out)));
	CHECK_HAS(&out, " timeshift=31 timezero=77 mtcfreq=3 ");
	trace_bytes(&ring, 3);
	CHECK_OK(pt->poll(pt));
	CHECK(!pt->stalled);
	CHECK_OK(pt->raw(pt, &ring, (const void *)overflow));
	CHECK(pt->stalled);
	trace_bytes(&ring, 3);
	CHECK_OK(pt->finish(pt));
	CHECK_HAS(&out, "\naux cpu=5 offset=0x0 data=AB8+\nIntel PT: a buffer filled up");
	CHECK_HAS(&out, "aux cpu=5 offset=0x3 data=XXyb\n");
	pt->free(pt);
}
