/*
 * libipt's packets, boiled down to the cues that steer a walk through the code.
 * Addresses come whole, timing packets become times, a PSB+ is one cue, and
 * whatever says nothing of control flow is passed over.
 */
#pragma once

#include "pt/timing.h"

enum cue_type {
	CUE_TNT,
	CUE_TIP,
	CUE_FUP, /* the source of the next TIP or PGD, which no instruction caused */
	CUE_PGE,
	CUE_PGD,
	CUE_PSB, /* with an address if tracing is on */
	CUE_TIME,
	CUE_OVERFLOW,
	CUE_BAD, /* the next cue is a PSB, or the end */
	CUE_END,
};

struct cue {
	enum cue_type type;
	unsigned count; /* of TNT bits, the first being the highest */
	uint64_t value; /* those bits, or an address; 0 if that is suppressed */
	bool abort;	/* a FUP that ends a transaction */
	bool broken;	/* a PSB+ that has no proper end */
};

/* A copy reads on from the same place, but only one of them is to be closed. */
struct packets {
	struct pt_packet_decoder *decoder;
	const struct trace_setup *setup;
	struct str bytes;
	size_t at, pos; /* where the last packet or PSB+ starts, and the next */
	uint64_t last_ip;
	unsigned bits; /* the mode of the code at the next address */
	struct timing timing;
	bool fup_is_status, fup_is_abort;
};

enum { PSB_SIZE = 16 };

/* The offset of the first PSB at or after @from, or the length of @bytes. */
size_t psb_find(struct str bytes, size_t from);

/* @bytes start with a PSB, and outlive @p. @tsc_near is some TSC of the same era, or 0. */
struct error *packets_open(struct packets *p, const struct trace_setup *setup, struct str bytes,
			   uint64_t tsc_near);

/* Harmless on all zeroes, and a second time. */
void packets_close(struct packets *p);

void packets_next(struct packets *p, struct cue *cue);

/* The time as of the last cue, which is never too late; 0 if it is unknown. */
uint64_t packets_time(const struct packets *p);

/* Looks ahead to the next time or PSB, and gives its *@offset. UINT64_MAX if no time is there. */
uint64_t packets_next_time(const struct packets *p, size_t *offset);
