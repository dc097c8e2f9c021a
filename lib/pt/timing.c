#include "pt/timing.h"

enum { TSC_BITS = 56, TMA_BITS = 16, MTC_MASK = 0xff };

static uint64_t widen_tsc(uint64_t low, uint64_t near)
{
	const uint64_t span = UINT64_C(1) << TSC_BITS;

	return near < span / 2 ? low : low + ((near - low + span / 2) & ~(span - 1));
}

static uint64_t crystal_to_tsc(const struct trace_setup *setup, uint64_t ticks)
{
	return ticks * setup->tsc_num / setup->tsc_den;
}

static void restart_cycles(struct timing *t, uint64_t tsc)
{
	t->cycle_base = tsc;
	t->cycles = 0;
}

static void apply_tma(struct timing *t, const struct trace_setup *setup, struct pt_packet_tma tma)
{
	unsigned into_period = tma.ctc & ((1U << setup->mtc_shift) - 1);

	if (!t->tsc || !setup->tsc_num || !setup->tsc_den)
		return;
	t->crystal_base = t->cycle_base - tma.fc - crystal_to_tsc(setup, into_period);
	t->crystal_ticks = 0;
	t->last_mtc = (unsigned)tma.ctc >> setup->mtc_shift;

	/* With a long period, an MTC has high bits that the TMA lacks. */
	t->mtc_mask = MTC_MASK & ((1U << (TMA_BITS - setup->mtc_shift)) - 1);
}

static void apply_mtc(struct timing *t, const struct trace_setup *setup, unsigned mtc)
{
	if (!t->mtc_mask)
		return;
	t->crystal_ticks += (uint64_t)((mtc - t->last_mtc) & t->mtc_mask) << setup->mtc_shift;
	t->last_mtc = mtc;
	t->mtc_mask = MTC_MASK;
	restart_cycles(t, t->crystal_base + crystal_to_tsc(setup, t->crystal_ticks));
	t->tsc = MAX(t->tsc, t->cycle_base);
}

static void apply_cyc(struct timing *t, const struct trace_setup *setup, uint64_t cycles)
{
	if (!t->tsc || !t->core_ratio)
		return;
	t->cycles += cycles;
	t->tsc = MAX(t->tsc, t->cycle_base + t->cycles * setup->nominal_ratio / t->core_ratio);
}

bool timing_apply(struct timing *t, const struct trace_setup *setup, const struct pt_packet *packet)
{
	uint64_t before = t->tsc;

	switch (packet->type) {
	case ppt_tsc:
		t->tsc = widen_tsc(packet->payload.tsc.tsc, t->near);
		restart_cycles(t, t->tsc);
		t->mtc_mask = 0;
		break;
	case ppt_tma:
		apply_tma(t, setup, packet->payload.tma);
		break;
	case ppt_mtc:
		apply_mtc(t, setup, packet->payload.mtc.ctc);
		break;
	case ppt_cyc:
		apply_cyc(t, setup, packet->payload.cyc.value);
		break;
	case ppt_cbr:
		if (t->cycles)
			restart_cycles(t, t->tsc);
		t->core_ratio = packet->payload.cbr.ratio;
		break;
	default:
		break;
	}
	return t->tsc != before;
}
