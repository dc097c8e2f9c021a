/*
 * The kernel's perf records to stream records, for live rings and perf.data
 * alike. Tell the decoder of each event and its IDs, then give it whole records
 * (a struct perf_event_header and what follows, at any alignment) in time order.
 *
 *	SAMPLE			sample; one for each counter that it read, if it read any
 *	MMAP, MMAP2		map
 *	COMM, FORK, EXIT	comm, fork, exit
 *	LOST, LOST_SAMPLES	lost
 *	THROTTLE, UNTHROTTLE	throttle
 *	SWITCH, SWITCH_CPU_WIDE	switch
 *	ITRACE_START		switch, dir=in
 *	READ			count
 *	KSYMBOL			ksym
 *	BPF_EVENT		bpfprog, with only time, op, id and tag (see abi/bpf.h)
 *	AUX			aux without data, if its flags tell of a gap at `offset`
 *
 * A precise sample's stack ends at its `ip`, and one of perf's offcpu-time is the wait that its
 * raw data describes. Other types yield nothing. With several events, all must carry their ID in
 * the same place, which PERF_SAMPLE_IDENTIFIER with sample_id_all ensures.
 */
#pragma once

#include <linux/perf_event.h>

#include "abi/totals.h"
#include "stream/record.h"

/* The most of a hardware trace that goes into one `aux` record. */
#define AUX_CHUNK (64 * KIB)

struct abi_decoder;
struct abi_event; /* lives as long as its decoder */

/* NULL when memory runs out. */
struct abi_decoder *abi_decoder_new(void);
void abi_decoder_free(struct abi_decoder *d);

/*
 * Copies @attr, as it was opened, and @name, which becomes `event=`. A stack
 * is `truncated` at attr->sample_max_stack frames, or at 127 if that is 0.
 */
struct error *abi_add_event(struct abi_decoder *d, const struct perf_event_attr *attr,
			    struct str name, struct abi_event **out);

/* For an event whose name is known only after its first records have been timed. */
struct error *abi_set_name(struct abi_decoder *d, struct abi_event *event, struct str name);

/* @id is what PERF_EVENT_IOC_ID gave for one of the event's descriptors. */
struct error *abi_add_id(struct abi_decoder *d, struct abi_event *event, uint64_t id);

/* Gives the samples of a tracepoint arg.NAME fields. @format is its `format` file in tracefs. */
struct error *abi_set_format(struct abi_event *event, struct str format);

/* When @raw happened, or 0 if it does not say. Cheap, for merging rings. */
uint64_t abi_time(const struct abi_decoder *d, struct str raw);

/*
 * Gives @sink the records that @raw stands for; they borrow from @raw and @d.
 * A malformed record is an error with EBADMSG, after which @d is still good.
 */
struct error *abi_decode(struct abi_decoder *d, struct str raw, struct sink sink);

/*
 * What ties a sample whose user frames were deferred to the RECORD_CALLCHAIN_DEFERRED that
 * has them. @raw is either of the two; for other records it is 0.
 */
uint64_t abi_cookie(const struct abi_decoder *d, struct str raw);

/* As abi_decode(), for a sample with the record of its cookie. @chain may be empty. */
struct error *abi_decode_joined(struct abi_decoder *d, struct str raw, struct str chain,
				struct sink sink);

/* Of all that has been decoded. */
const struct abi_totals *abi_totals(const struct abi_decoder *d);
