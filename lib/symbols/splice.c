#include "symbols/splice.h"

#include "symbols/addr-location.h"

static const struct {
	const char *name;
	void (*splice)(struct splice *s);
} runtimes[] = { { "python", splice_python }, { "java", splice_java }, { "go", splice_go } };

static struct error *list_native(struct splice *s, struct process_view *view, uint64_t sp,
				 const struct backtrace *trace)
{
	s->native.len = 0;
	if (!vec_reserve(&s->native, trace->len))
		return error_nomem();
	for (size_t i = 0; i < trace->len; i++) {
		uint64_t addr = trace->addrs[i] - !!i;
		struct addr_location *loc;

		TRY(view_locate(view, addr, &loc));
		TRY(location_need_function(loc));
		s->native.items[s->native.len++] = (struct native_frame){
			.addr = addr,
			.low = i ? trace->cfas[i - 1] : sp,
			.high = trace->cfas[i],
			.function = loc->function,
			.dso = location_dso(loc),
			.unnamed = loc->unnamed,
			.generated = loc->module && loc->module->kind == MODULE_ANONYMOUS,
		};
	}
	return NULL;
}

struct error *splice_frames(struct splice *s, struct process_view *view, struct record *sample,
			    struct backtrace *trace)
{
	uint64_t leaf = trace->addrs[0];

	s->places = record_addrs(sample, F_RTSTACK);
	s->anchors = record_addrs(sample, F_RTANCHORS);
	if (!trace->len || !s->places.len || s->places.len != s->anchors.len)
		return NULL;
	TRY(list_native(s, view, record_stack_pointer(sample), trace));
	s->complete = !trace->cut;
	s->result.len = 0;
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (str_is(record_str(sample, F_RUNTIME), runtimes[i].name))
			runtimes[i].splice(s);
	if (s->failed || !s->result.len)
		return s->failed ? error_nomem() : NULL;

	trace->len = MIN(s->result.len, UNWIND_DEPTH_MAX);
	if (s->complete)
		trace->cut = trace->len == s->result.len ? CUT_NONE : CUT_DEPTH;
	else if (!trace->cut)
		trace->cut = CUT_UNEXPLAINED;
	for (size_t i = 0; i < trace->len; i++)
		trace->addrs[i] = s->result.items[i] + !!i;
	if (record_u64(sample, F_IP) == leaf)
		record_set_u64(sample, F_IP, trace->addrs[0]);
	return NULL;
}

void splice_release(struct splice *s)
{
	vec_release(&s->native);
	vec_release(&s->result);
}
