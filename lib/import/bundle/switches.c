/*
 * A CPU's switch file holds the kernel's records as they lay in its ring, each ending in
 * a task and a time. With the CPU added, they can be merged and decoded like any others.
 */
#include "import/bundle/switches.h"

#include "abi/header.h"
#include "import/order.h"
#include "import/pages.h"

struct merger {
	struct abi_decoder *decoder;
	struct order *order;
	struct sink sink;
	struct buf raw;
};

/* The size of what we take from a record of @type, its trailer included; 0 for nothing. */
static size_t wanted_size(uint32_t type)
{
	enum { WORD = sizeof(uint64_t), TRAILER = 2 * WORD };

	switch (type) {
	case PERF_RECORD_SWITCH:
		return TRAILER;
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_LOST_SAMPLES:
		return WORD + TRAILER;
	case PERF_RECORD_LOST:
		return 2 * WORD + TRAILER;
	default:
		return 0;
	}
}

static struct error *add_record(struct merger *m, struct perf_event_header header, struct str body,
				int64_t cpu)
{
	header.size = (uint16_t)(sizeof(header) + body.len + sizeof(cpu));
	buf_clear(&m->raw);
	buf_add(&m->raw, &header, sizeof(header));
	buf_put_str(&m->raw, body);
	buf_add(&m->raw, &cpu, sizeof(cpu));
	TRY(buf_error(&m->raw));
	return order_add_copy(m->order, buf_str(&m->raw));
}

static struct error *add_cpu(struct merger *m, const struct bundle_cpu *cpu, size_t index)
{
	struct cursor c = cursor_on(cpu->switches.ptr, cpu->switches.len);

	while (cursor_left(&c)) {
		const char *start = c.pos;
		struct perf_event_header header = take_header(&c);
		struct cursor body = cursor_split(&c, header.size - sizeof(header));
		struct str wanted = cursor_bytes(&body, wanted_size(header.type));

		if (body.overrun || !header_is_sound(header))
			return error_of(
				ERROR_CUT,
				"cpus[%zu].contextSwitchTrace: %s: offset %td: cut short or "
				"damaged; recovered every whole record",
				index, cpu->switches_path, start - cpu->switches.ptr);
		if (wanted.len)
			TRY(add_record(m, header, wanted, cpu->id));
		window_leave(cpu->switches, start, c.pos);
	}
	return NULL;
}

static struct error *put_raw(void *ctx, struct str raw)
{
	struct merger *m = ctx;

	return abi_decode(m->decoder, raw, m->sink);
}

static struct error *merge(struct merger *m, const struct description *d)
{
	const struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
	};
	struct abi_event *event;
	struct error *err = abi_add_event(m->decoder, &attr, STR("switches"), &event);

	for (size_t i = 0; i < d->cpus.len && (!err || error_is_cut(err)); i++)
		err = error_worst(err, add_cpu(m, &d->cpus.items[i], i));
	if (err && !error_is_cut(err))
		return err;
	return error_worst(err, order_drain(m->order, (struct raw_sink){ put_raw, m }));
}

struct error *switches_put(const struct description *d, struct sink sink, uint64_t *lost)
{
	struct merger m = { .decoder = abi_decoder_new(), .sink = sink };
	struct error *err;

	m.order = order_new(m.decoder);
	err = m.decoder && m.order ? merge(&m, d) : error_nomem();
	if (!err)
		*lost = abi_totals(m.decoder)->lost;
	order_free(m.order);
	abi_decoder_free(m.decoder);
	buf_release(&m.raw);
	return err;
}
