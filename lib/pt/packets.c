#include "pt/packets.h"

#define PSB_PAIR "\x02\x82"
#define PSB_HALF PSB_PAIR PSB_PAIR PSB_PAIR PSB_PAIR
#define OVF_BYTES "\x02\xf3"

enum { SHORT_TNTS_MAX = 10 }; /* as many as fit a cue */

size_t psb_find(struct str bytes, size_t from)
{
	const char *psb;
	size_t at;

	if (from >= bytes.len)
		return bytes.len;
	psb = memmem(bytes.ptr + from, bytes.len - from, PSB_HALF PSB_HALF, PSB_SIZE);
	if (!psb)
		return bytes.len;

	/* The packet before may end in the same pattern, but none after starts with it. */
	at = (size_t)(psb - bytes.ptr);
	while (str_starts(str_skip(bytes, at + PSB_SIZE), PSB_PAIR))
		at += strlen(PSB_PAIR);
	return at;
}

struct error *packets_open(struct packets *p, const struct trace_setup *setup, struct str bytes,
			   uint64_t tsc_near)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = (uint8_t *)bytes.ptr;
	config.end = config.begin + bytes.len;
	config.cpu = setup->cpu;
	config.errata = setup->errata;
	*p = (struct packets){ .setup = setup, .bytes = bytes, .bits = 64 };
	p->timing.near = tsc_near;
	p->decoder = pt_pkt_alloc_decoder(&config);
	return p->decoder ? NULL : error_nomem();
}

void packets_close(struct packets *p)
{
	pt_pkt_free_decoder(p->decoder);
	p->decoder = NULL;
}

static uint64_t replace_low(uint64_t value, uint64_t low, unsigned bits)
{
	return value >> bits << bits | low;
}

static uint64_t expand_ip(struct packets *p, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		return p->last_ip = replace_low(p->last_ip, packet->ip, 16);
	case pt_ipc_update_32:
		return p->last_ip = replace_low(p->last_ip, packet->ip, 32);
	case pt_ipc_update_48:
		return p->last_ip = replace_low(p->last_ip, packet->ip, 48);
	case pt_ipc_sext_48:
		return p->last_ip = replace_low(0 - (packet->ip >> 47), packet->ip, 48);
	case pt_ipc_full:
		return p->last_ip = packet->ip;
	default:
		return 0;
	}
}

static void apply_mode(struct packets *p, const struct pt_packet_mode *mode)
{
	if (mode->leaf == pt_mol_exec) {
		p->bits = mode->bits.exec.csl ? 64 : mode->bits.exec.csd ? 32 : 16;
	} else {
		p->fup_is_abort = mode->bits.tsx.abrt;
		p->fup_is_status = !p->fup_is_abort;
	}
}

/* Returns a libipt error if there is no packet. */
static int read_packet(struct packets *p, struct pt_packet *packet)
{
	int size;

	/* The rest of a buffer's page, or of an idle CPU's time, may be all padding. */
	while (p->pos < p->bytes.len && !p->bytes.ptr[p->pos])
		p->pos++;
	p->at = p->pos;
	pt_pkt_sync_set(p->decoder, p->pos);
	size = pt_pkt_next(p->decoder, packet, sizeof(*packet));
	if (size > 0)
		p->pos += (size_t)size;
	return size;
}

/* SKD007: an OVF may take the place of all but the first byte of a CYC. */
static bool hides_overflow(const struct packets *p, const struct pt_packet *packet)
{
	return p->setup->errata.skd007 && packet->type == ppt_cyc && packet->size > 1 &&
	       str_starts(str_skip(p->bytes, p->at + 1), OVF_BYTES);
}

static bool may_be_in_header(enum pt_packet_type type)
{
	return type != ppt_psb && type != ppt_ovf && type != ppt_tnt_8 && type != ppt_tnt_64 &&
	       type != ppt_tip && type != ppt_tip_pge && type != ppt_tip_pgd;
}

static void read_header(struct packets *p, struct cue *cue)
{
	size_t start = p->at;
	struct pt_packet packet;

	*cue = (struct cue){ .type = CUE_PSB };
	p->last_ip = 0;
	for (;;) {
		if (read_packet(p, &packet) < 0 || !may_be_in_header(packet.type) ||
		    hides_overflow(p, &packet)) {
			cue->broken = true;
			p->pos = p->at;
			break;
		}
		if (packet.type == ppt_psbend)
			break;
		if (packet.type == ppt_fup)
			cue->value = expand_ip(p, &packet.payload.ip);
		else if (packet.type == ppt_mode)
			apply_mode(p, &packet.payload.mode);
		else
			timing_apply(&p->timing, p->setup, &packet);
	}
	p->fup_is_status = p->fup_is_abort = false;
	p->at = start;
}

static bool give(struct packets *p, struct cue *cue, enum cue_type type, uint64_t value)
{
	*cue = (struct cue){ .type = type, .value = value, .abort = p->fup_is_abort };

	/* While tracing is off, the packets that would bind a FUP come without one. */
	p->fup_is_status = p->fup_is_abort = false;
	return true;
}

static bool give_fup(struct packets *p, struct cue *cue, const struct pt_packet_ip *packet)
{
	bool status = p->fup_is_status;

	return give(p, cue, CUE_FUP, expand_ip(p, packet)) && !status;
}

/* False if @packet gives no cue. */
static bool interpret(struct packets *p, const struct pt_packet *packet, struct cue *cue)
{
	switch (packet->type) {
	case ppt_tip:
		return give(p, cue, CUE_TIP, expand_ip(p, &packet->payload.ip));
	case ppt_tip_pge:
		return give(p, cue, CUE_PGE, expand_ip(p, &packet->payload.ip));
	case ppt_tip_pgd:
		return give(p, cue, CUE_PGD, expand_ip(p, &packet->payload.ip));
	case ppt_fup:
		return give_fup(p, cue, &packet->payload.ip);
	case ppt_ovf:
		p->last_ip = 0;
		return give(p, cue, CUE_OVERFLOW, 0);
	case ppt_psb:
		read_header(p, cue);
		return true;
	case ppt_mode:
		apply_mode(p, &packet->payload.mode);
		return false;
	case ppt_ptw:
		p->fup_is_status = packet->payload.ptw.ip;
		return false;
	case ppt_exstop:
		p->fup_is_status = packet->payload.exstop.ip;
		return false;
	default:
		break;
	}
	if (hides_overflow(p, packet)) {
		p->pos = p->at + 1;
		return false;
	}
	cue->type = CUE_TIME;
	return timing_apply(&p->timing, p->setup, packet) && p->setup->has_clock;
}

/*
 * Nine packets in ten are one-byte TNTs: even, and above the escape byte 2, with
 * a stop bit before up to six others. Joining a run of them here, not asking
 * libipt for each, saves a third of the time.
 */
static bool read_short_tnts(struct packets *p, struct cue *cue)
{
	size_t pos = p->pos, end = MIN(p->bytes.len, pos + SHORT_TNTS_MAX);
	unsigned count = 0;
	uint64_t bits = 0;

	for (; pos < end; pos++) {
		unsigned byte = (uint8_t)p->bytes.ptr[pos], more;

		if (byte % 2 || byte <= 2)
			break;
		more = (unsigned)(30 - __builtin_clz(byte));
		bits = bits << more | (byte >> 1 ^ 1U << more);
		count += more;
	}
	*cue = (struct cue){ .type = CUE_TNT, .count = count, .value = bits };
	p->at = p->pos;
	p->pos = pos;
	return count;
}

void packets_next(struct packets *p, struct cue *cue)
{
	struct pt_packet packet;
	int status;

	if (read_short_tnts(p, cue))
		return;
	while ((status = read_packet(p, &packet)) >= 0) {
		if (packet.type == ppt_tnt_8 || packet.type == ppt_tnt_64) {
			cue->type = CUE_TNT;
			cue->count = packet.payload.tnt.bit_size;
			cue->value = packet.payload.tnt.payload;
			return;
		}
		if (interpret(p, &packet, cue))
			return;
	}
	give(p, cue, status == -pte_eos ? CUE_END : CUE_BAD, 0);
	p->pos = psb_find(p->bytes, p->at + 1);
}

uint64_t packets_time(const struct packets *p)
{
	return p->setup->has_clock && p->timing.tsc ? trace_time(p->setup, p->timing.tsc) : 0;
}

uint64_t packets_next_time(const struct packets *p, size_t *offset)
{
	struct packets ahead = *p;
	struct cue cue;

	do
		packets_next(&ahead, &cue);
	while (cue.type != CUE_TIME && cue.type != CUE_PSB && cue.type != CUE_END);
	*offset = ahead.at;
	return packets_time(&ahead) > packets_time(p) ? packets_time(&ahead) : UINT64_MAX;
}
