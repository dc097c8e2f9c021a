/*
 * Walks any trace through any code. The input is a byte of flags, a byte with
 * the length of the code, the code, and what follows a PSB. Two processes take
 * turns on the CPU, and have the code at CODE_ADDRESS and half of it at 0.
 */
#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "harness/fuzz.h"
#include "pt/decoder.h"

enum { CODE_ADDRESS = 0x1000, TURNS = 6, TURN_TIME = 0x8000 };
enum { SALVAGE = 1, PER_THREAD = 2, KERNEL = 4, SKYLAKE = 8, SPLIT = 16, MTC_SHIFT = 5 };

#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"

struct scenario {
	unsigned flags;
	struct str code, trace;
	char path[32];
	struct locator *locator;
};

static void require(bool condition)
{
	if (!condition)
		abort();
}

static int make_program(struct str code)
{
	const struct program {
		Elf64_Ehdr file;
		Elf64_Phdr text;
	} header = {
		{ .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		  .e_type = ET_EXEC,
		  .e_machine = EM_X86_64,
		  .e_version = EV_CURRENT,
		  .e_entry = CODE_ADDRESS,
		  .e_phoff = sizeof(Elf64_Ehdr),
		  .e_ehsize = sizeof(Elf64_Ehdr),
		  .e_phentsize = sizeof(Elf64_Phdr),
		  .e_phnum = 1 },
		{ PT_LOAD, PF_R | PF_X, CODE_ADDRESS, CODE_ADDRESS, 0, code.len, code.len, 1 },
	};
	int fd = memfd_create("program", MFD_CLOEXEC);

	require(write(fd, &header, sizeof(header)) == sizeof(header));
	require(pwrite(fd, code.ptr, code.len, CODE_ADDRESS) == (ssize_t)code.len);
	return fd;
}

static void put_setup(const struct scenario *s, struct sink sink)
{
	struct record rec;

	record_init(&rec, REC_AUXINFO);
	record_set_text(&rec, F_FORMAT, "intel_pt");
	record_set_text(&rec, F_CPUID,
			s->flags & SKYLAKE ? "GenuineIntel-6-5E-3" : "GenuineIntel-6-4F-1");
	record_set_text(&rec, F_SCOPE, s->flags & PER_THREAD ? "thread" : "cpu");
	record_set_u64(&rec, F_TIMEMULT, 1);
	record_set_u64(&rec, F_MTCFREQ, s->flags >> MTC_SHIFT << 1);
	record_set_u64(&rec, F_TSCNUM, 100);
	record_set_u64(&rec, F_TSCDEN, 2);
	record_set_u64(&rec, F_NOMFREQ, 20);
	require(!sink_put(sink, &rec));
}

static void put_turn(const struct scenario *s, struct sink sink, uint64_t turn)
{
	int64_t pid = 1 + (int64_t)turn % 2;
	struct record rec;

	record_init(&rec, REC_MAP);
	record_set_u64(&rec, F_TIME, turn * TURN_TIME);
	record_set_i64(&rec, F_PID, s->flags & KERNEL && !turn ? -1 : pid);
	record_set_u64(&rec, F_START, turn < 2 ? CODE_ADDRESS : 0);
	record_set_u64(&rec, F_END, turn < 2 ? 2 * CODE_ADDRESS : s->code.len / 2);
	record_set_u64(&rec, F_OFFSET, CODE_ADDRESS);
	record_set_text(&rec, F_PATH, s->path);
	require(!sink_put(sink, &rec));

	for (uint64_t out = 0; out < 2; out++) {
		record_init(&rec, REC_SWITCH);
		record_set_u64(&rec, F_TIME, turn * TURN_TIME + out * TURN_TIME / 4);
		record_set_i64(&rec, F_CPU, 0);
		record_set_i64(&rec, F_PID, pid);
		record_set_i64(&rec, F_TID, pid);
		record_set_text(&rec, F_DIR, out ? "out" : "in");
		require(!sink_put(sink, &rec));
	}
}

static void put_aux(struct sink sink, uint64_t offset, struct str data)
{
	struct record rec;

	record_init(&rec, REC_AUX);
	record_set_i64(&rec, F_CPU, 0);
	record_set_i64(&rec, F_TID, 1);
	record_set_u64(&rec, F_OFFSET, offset);
	record_set_str(&rec, F_DATA, data);
	require(!sink_put(sink, &rec));
}

static struct error *count_instructions(void *total, struct record *rec)
{
	*(uint64_t *)total += record_u64(rec, F_VALUE) + (rec->type == REC_INSN) +
			      (rec->type == REC_SAMPLE ? record_u64(rec, F_PERIOD) : 0);
	return NULL;
}

static uint64_t decode(const struct scenario *s, enum decode_mode mode)
{
	const struct decode_options opts = {
		.mode = mode,
		.period = 1,
		.salvage = s->flags & SALVAGE,
		.threads = 1,
		.tid = -1,
		.locator = s->locator,
	};
	uint64_t total = 0, half = s->trace.len / 2;
	struct trace_decoder *d =
		trace_decoder_new(&opts, (struct sink){ count_instructions, &total });
	struct sink sink = trace_decoder_sink(d);

	put_setup(s, sink);
	for (uint64_t turn = 0; turn < TURNS; turn++)
		put_turn(s, sink, turn);
	put_aux(sink, 0, STR(PSB));
	put_aux(sink, strlen(PSB), (struct str){ s->trace.ptr, half });
	put_aux(sink, s->flags & SPLIT ? 0 : strlen(PSB) + half, str_skip(s->trace, half));
	require(!trace_decoder_finish(d));
	trace_decoder_free(d);
	return total;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_on(data, size);
	struct scenario s = { .flags = cursor_u8(&c) };
	int fd;

	s.code = cursor_bytes(&c, cursor_u8(&c));
	s.trace = cursor_bytes(&c, cursor_left(&c));
	fd = make_program(s.code);
	snprintf(s.path, sizeof(s.path), "/proc/self/fd/%d", fd);
	require(!locator_new(NULL, &s.locator));

	require(decode(&s, DECODE_INSNS) == decode(&s, DECODE_SAMPLES));
	decode(&s, DECODE_CALLS);
	locator_free(s.locator);
	close(fd);
	return 0;
}
