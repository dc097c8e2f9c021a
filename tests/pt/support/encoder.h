/* Packets through libipt's encoder, and records to standard output. Any failure exits. */
#pragma once

#include <intel-pt.h>

#include "stream/writer.h"

/* All zeroes is a new one. */
struct encoder {
	struct buf bytes;
	uint64_t last_ip;
};

void must(struct error *err);

void encode(struct encoder *e, struct pt_packet packet);

/* As short as the last address allows. An @ip of 0 is suppressed. */
void encode_ip(struct encoder *e, enum pt_packet_type type, uint64_t ip);

void encode_tnt(struct encoder *e, uint64_t bits, unsigned count);
void encode_mode(struct encoder *e, unsigned bits);
void encode_tsx(struct encoder *e, bool inside, bool abort);

#define PACKET(kind, ...) ((struct pt_packet){ .type = ppt_##kind, .payload = { __VA_ARGS__ } })
