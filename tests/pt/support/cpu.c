#include "pt/support/cpu.h"

#include <err.h>

enum { RETURNS_KEPT = 64, SHORT_TNT = 6, LONG_TNT = 47 };

#define MTC_TICKS ((uint64_t)CRYSTAL_RATIO << MTC_SHIFT)

static void put_cyc(struct model_cpu *c, uint64_t tsc)
{
	uint64_t cycles = (tsc - c->last_cyc) * CORE_RATIO / NOMINAL_RATIO;

	if (c->features->cyc && cycles)
		encode(&c->out, PACKET(cyc, .cyc = { cycles }));
	c->last_cyc = tsc;
}

static void flush(struct model_cpu *c)
{
	if (c->tnt_count) {
		put_cyc(c, c->tsc);
		encode_tnt(&c->out, c->tnt, c->tnt_count);
	}
	c->tnt = c->tnt_count = 0;
	vec_for_each(ip, &c->tips)
		encode_ip(&c->out, ppt_tip, *ip);
	c->tips.len = 0;
}

static void put_bit(struct model_cpu *c, bool taken)
{
	c->tnt = c->tnt << 1 | taken;
	if (++c->tnt_count == (c->features->long_tnt ? LONG_TNT : SHORT_TNT))
		flush(c);
}

static void put_ip(struct model_cpu *c, enum pt_packet_type type, uint64_t ip)
{
	flush(c);
	if (type != ppt_fup)
		put_cyc(c, c->tsc);
	for (size_t i = 0; c->features->noise && i < c->tsc % 4; i++)
		encode(&c->out, PACKET(pad));
	encode_ip(&c->out, type, ip);
}

static void put_indirect(struct model_cpu *c, uint64_t ip)
{
	if (!c->features->deferred_tips || !c->tnt_count)
		put_ip(c, ppt_tip, ip);
	else if (!vec_push(&c->tips, ip))
		errx(2, "out of memory");
}

static void put_psb(struct model_cpu *c, uint64_t ip)
{
	flush(c);
	c->last_psb = c->out.bytes.len;
	c->last_cyc = c->tsc;
	c->returns.len = 0;
	encode(&c->out, PACKET(psb));
	if (ip) {
		encode_tsx(&c->out, false, false);
		encode_mode(&c->out, 64);
		encode_ip(&c->out, ppt_fup, ip);
	}
	encode(&c->out, PACKET(tsc, .tsc = { c->tsc }));
	if (c->features->mtc)
		encode(&c->out, PACKET(tma, .tma = { (uint16_t)(c->tsc / CRYSTAL_RATIO),
						     (uint16_t)(c->tsc % CRYSTAL_RATIO) }));
	encode(&c->out, PACKET(cbr, .cbr = { CORE_RATIO }));
	encode(&c->out, PACKET(psbend));
}

void cpu_tick(struct model_cpu *c, uint64_t tsc)
{
	uint64_t period = c->tsc / MTC_TICKS;

	if (!c->out.bytes.len) {
		c->tsc = tsc;
		put_psb(c, 0);
		return;
	}
	while (c->features->mtc && period++ < tsc / MTC_TICKS) {
		flush(c);
		put_cyc(c, period * MTC_TICKS);
		encode(&c->out, PACKET(mtc, .mtc = { (uint8_t)period }));
	}
	c->tsc = tsc;
}

static void enable(struct model_cpu *c, uint64_t ip)
{
	if (c->features->noise) {
		encode(&c->out, PACKET(mwait));
		encode(&c->out, PACKET(pwre));
		encode(&c->out, PACKET(exstop));
		encode(&c->out, PACKET(pwrx));
		encode(&c->out, PACKET(pip, .pip = { 0x1000, 0 }));
	}
	if (!c->features->mtc)
		encode(&c->out, PACKET(tsc, .tsc = { c->tsc }));
	encode_mode(&c->out, 64);
	put_ip(c, ppt_tip_pge, ip);
	c->enabled = true;
}

static void push_return(struct model_cpu *c, uint64_t resume)
{
	if (c->returns.len == RETURNS_KEPT)
		memmove(c->returns.items, c->returns.items + 1, --c->returns.len * sizeof(resume));
	if (!vec_push(&c->returns, resume))
		errx(2, "out of memory");
}

void cpu_execute(struct model_cpu *c, const struct true_step *step, uint64_t next, uint64_t resume)
{
	if (!c->enabled)
		enable(c, step->ip);
	else if (c->out.bytes.len - c->last_psb > c->features->psb_period && c->tsc % 7 == 0)
		put_psb(c, step->ip);

	if (step->kind == TRUE_CALL || step->kind == TRUE_INDIRECT_CALL)
		push_return(c, resume);
	if (step->kind == TRUE_TAKEN || step->kind == TRUE_NOT_TAKEN)
		put_bit(c, step->kind == TRUE_TAKEN);
	if (step->kind == TRUE_INDIRECT_CALL || step->kind == TRUE_INDIRECT_JUMP)
		put_indirect(c, next);
	if (step->kind == TRUE_RETURN) {
		if (c->returns.len && c->returns.items[--c->returns.len] == next &&
		    !c->features->plain_returns)
			put_bit(c, true);
		else
			put_ip(c, ppt_tip, next);
	}
	if (step->kind == TRUE_SYSCALL) {
		put_ip(c, ppt_tip_pgd, 0);
		c->enabled = false;
	}
}

void cpu_interrupt(struct model_cpu *c, uint64_t ip)
{
	if (c->enabled) {
		put_ip(c, ppt_fup, ip);
		put_ip(c, ppt_tip_pgd, 0);
	}
	c->enabled = false;
}

void cpu_overflow(struct model_cpu *c, uint64_t ip)
{
	flush(c);
	encode(&c->out, PACKET(ovf));
	c->returns.len = 0;
	encode_ip(&c->out, ppt_fup, ip);
}

void cpu_release(struct model_cpu *c)
{
	buf_release(&c->out.bytes);
	vec_release(&c->tips);
	vec_release(&c->returns);
}
