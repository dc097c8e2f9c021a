/*
 * usage: packets-tool PACKET...
 *
 * Prints the packets in base64, for the data of an aux record. A PACKET is a
 * name, or NAME:NUMBER; tnt:tnn spells its bits, and byte:N is any byte. After
 * the word "whole", the next address is not compressed.
 */
#include <err.h>
#include <stdio.h>

#include "base/base64.h"
#include "base/number.h"
#include "pt/support/encoder.h"

static bool encode_simple(struct encoder *e, struct str name, uint64_t n)
{
	const struct {
		const char *name;
		struct pt_packet packet;
	} packets[] = {
		{ "pad", PACKET(pad) },
		{ "psb", PACKET(psb) },
		{ "psbend", PACKET(psbend) },
		{ "ovf", PACKET(ovf) },
		{ "tsc", PACKET(tsc, .tsc = { n }) },
		{ "tma", PACKET(tma, .tma = { (uint16_t)n, (uint16_t)(n >> 16) }) },
		{ "mtc", PACKET(mtc, .mtc = { (uint8_t)n }) },
		{ "cyc", PACKET(cyc, .cyc = { n }) },
		{ "cbr", PACKET(cbr, .cbr = { (uint8_t)n }) },
		{ "pip", PACKET(pip, .pip = { n, 0 }) },
		{ "ptw", PACKET(ptw, .ptw = { .payload = 7, .plc = 1, .ip = n & 1 }) },
		{ "exstop", PACKET(exstop, .exstop = { n & 1 }) },
		{ "mwait", PACKET(mwait) },
		{ "pwre", PACKET(pwre) },
		{ "pwrx", PACKET(pwrx) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++) {
		if (str_is(name, packets[i].name)) {
			encode(e, packets[i].packet);
			return true;
		}
	}
	return false;
}

static void encode_letters(struct encoder *e, struct str letters)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < letters.len; i++)
		bits = bits << 1 | (letters.ptr[i] == 't');
	encode_tnt(e, bits, (unsigned)letters.len);
}

static void encode_word(struct encoder *e, const char *word)
{
	struct str rest = str_from(word), name;
	uint64_t n = 0;

	str_split(&rest, ':', &name);
	if (str_is(name, "tnt"))
		encode_letters(e, rest);
	else if (rest.ptr && !parse_u64(rest, &n))
		errx(2, "%s: not a number", word);
	else if (str_is(name, "fup") || str_is(name, "tip"))
		encode_ip(e, str_is(name, "fup") ? ppt_fup : ppt_tip, n);
	else if (str_is(name, "pge") || str_is(name, "pgd"))
		encode_ip(e, str_is(name, "pge") ? ppt_tip_pge : ppt_tip_pgd, n);
	else if (str_is(name, "mode"))
		encode_mode(e, (unsigned)n);
	else if (str_is(name, "xbegin") || str_is(name, "xend") || str_is(name, "xabort"))
		encode_tsx(e, str_is(name, "xbegin"), str_is(name, "xabort"));
	else if (str_is(name, "whole"))
		e->last_ip = UINT64_MAX;
	else if (str_is(name, "byte"))
		buf_putc(&e->bytes, (char)n);
	else if (!encode_simple(e, name, n))
		errx(2, "%s: no such packet", word);
}

int main(int argc, char **argv)
{
	struct encoder e = { 0 };
	struct buf text = { 0 };

	for (int i = 1; i < argc; i++)
		encode_word(&e, argv[i]);
	base64_encode(&text, buf_str(&e.bytes));
	puts(buf_cstr(&text));
	buf_release(&text);
	buf_release(&e.bytes);
	return 0;
}
