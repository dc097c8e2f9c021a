/*
 * usage: reference-tool [FILE]
 *
 * Prints the address of each instruction that libipt's own decoder finds in a
 * stream with one trace buffer and one process. After an error, which is a line
 * "gap", it goes on at the next PSB.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "pt/setup.h"
#include "pt/support/encoder.h"
#include "stream/reader.h"

struct reference {
	struct trace_setup setup;
	struct pt_image *image;
	struct buf trace;
};

static struct error *take(void *ctx, struct record *rec)
{
	struct reference *r = ctx;
	const char *path = record_str(rec, record_has(rec, F_FILE) ? F_FILE : F_PATH).ptr;
	uint64_t start = record_u64(rec, F_START);

	if (rec->type == REC_AUXINFO)
		return trace_setup_parse(&r->setup, rec);
	if (rec->type == REC_AUX)
		buf_put_str(&r->trace, record_str(rec, F_DATA));
	if (rec->type == REC_MAP && pt_image_add_file(r->image, path, record_u64(rec, F_OFFSET),
						      record_u64(rec, F_END) - start, NULL, start))
		return error_new("%s: libipt cannot load it", path);
	return NULL;
}

/* Returns the error that ends it. */
static int print_instructions(struct pt_insn_decoder *decoder, int status)
{
	while (status >= 0) {
		struct pt_insn insn = { 0 };
		struct pt_event event;

		if (status & pts_event_pending) {
			status = pt_insn_event(decoder, &event, sizeof(event));
			continue;
		}
		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (insn.iclass != ptic_error)
			printf("0x%" PRIx64 "\n", insn.ip);
	}
	return status;
}

static void decode(struct reference *r)
{
	struct pt_insn_decoder *decoder;
	struct pt_config config;
	int status;

	pt_config_init(&config);
	config.begin = (uint8_t *)r->trace.data;
	config.end = config.begin + r->trace.len;
	config.cpu = r->setup.cpu;
	config.errata = r->setup.errata;
	config.mtc_freq = (uint8_t)r->setup.mtc_shift;
	config.nom_freq = (uint8_t)r->setup.nominal_ratio;
	config.cpuid_0x15_ebx = r->setup.tsc_num;
	config.cpuid_0x15_eax = r->setup.tsc_den;
	decoder = pt_insn_alloc_decoder(&config);
	if (!decoder || pt_insn_set_image(decoder, r->image))
		errx(2, "libipt cannot start");
	while ((status = pt_insn_sync_forward(decoder)) != -pte_eos &&
	       print_instructions(decoder, status) != -pte_eos)
		puts("gap");
	pt_insn_free_decoder(decoder);
}

int main(int argc UNUSED, char **argv)
{
	struct reference r = { .image = pt_image_alloc(NULL) };
	struct reader *reader;

	must(reader_open((const char *const *)argv + 1, NULL, &reader));
	must(reader_drain(reader, (struct sink){ take, &r }));
	decode(&r);
	reader_free(reader);
	pt_image_free(r.image);
	buf_release(&r.trace);
	return 0;
}
