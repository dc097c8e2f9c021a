#include "pt/support/encoder.h"

#include <err.h>

enum { PACKET_MAX = 32, SHORT_TNT_MAX = 6 };

void must(struct error *err)
{
	if (err)
		errx(2, "%s", err->message);
}

void encode(struct encoder *e, struct pt_packet packet)
{
	uint8_t bytes[PACKET_MAX];
	struct pt_encoder *encoder;
	struct pt_config config;
	int size;

	pt_config_init(&config);
	config.begin = bytes;
	config.end = bytes + sizeof(bytes);
	encoder = pt_alloc_encoder(&config);
	size = pt_enc_next(encoder, &packet);
	pt_free_encoder(encoder);
	if (size < 0)
		errx(2, "packet of type %d: %s", packet.type, pt_errstr(pt_errcode(size)));
	buf_add(&e->bytes, bytes, (size_t)size);
	if (packet.type == ppt_psb || packet.type == ppt_ovf)
		e->last_ip = 0;
}

static enum pt_ip_compression compression(uint64_t ip, uint64_t last)
{
	if (!ip)
		return pt_ipc_suppressed;
	if (!((ip ^ last) >> 16))
		return pt_ipc_update_16;
	return (ip ^ last) >> 32 ? pt_ipc_sext_48 : pt_ipc_update_32;
}

void encode_ip(struct encoder *e, enum pt_packet_type type, uint64_t ip)
{
	encode(e, (struct pt_packet){ type, .payload.ip = { compression(ip, e->last_ip), ip } });
	if (ip)
		e->last_ip = ip;
}

void encode_tnt(struct encoder *e, uint64_t bits, unsigned count)
{
	encode(e, (struct pt_packet){ count > SHORT_TNT_MAX ? ppt_tnt_64 : ppt_tnt_8,
				      .payload.tnt = { (uint8_t)count, bits } });
}

void encode_mode(struct encoder *e, unsigned bits)
{
	encode(e, PACKET(mode, .mode = { pt_mol_exec,
					 .bits.exec = { .csl = bits == 64, .csd = bits == 32 } }));
}

void encode_tsx(struct encoder *e, bool inside, bool abort)
{
	encode(e, PACKET(mode, .mode = { pt_mol_tsx, .bits.tsx = { inside, abort } }));
}
