#include "formats/stacks.h"

struct error *begin_profile(const struct result_file *file, uint64_t hash)
{
	struct record run;

	result_run_init(file, &run);
	return result_put_run(file, &run, hash);
}

struct error *put_total(const struct result_file *file, struct str event, uint64_t total,
			struct str unit)
{
	struct record rec;

	record_init(&rec, REC_EVENT);
	record_set_str(&rec, F_NAME, event);
	record_set_u64(&rec, F_FREQ, 0);
	TRY(sink_put(file->sink, &rec));
	return result_put_count(file, event, total, unit);
}

struct error *put_stack(const struct result_file *file, const struct summed_stack *stack)
{
	struct str leaf = stack->frames;
	struct record rec;

	if (!stack->period || !leaf.len)
		return NULL;
	leaf.len--;
	if (memrchr(leaf.ptr, '\0', leaf.len))
		leaf = str_from((const char *)memrchr(leaf.ptr, '\0', leaf.len) + 1);
	record_init(&rec, REC_SAMPLE);
	record_set_str(&rec, F_EVENT, stack->event);
	record_set_u64(&rec, F_PERIOD, stack->period);
	record_set_u64(&rec, F_SAMPLES, MAX(stack->samples, 1));
	record_set_str(&rec, F_SYM, leaf);
	record_set_str(&rec, F_FRAMES, stack->frames);
	if (stack->dsos.len)
		record_set_str(&rec, F_DSOS, stack->dsos);
	if (stack->comm.len)
		record_set_str(&rec, F_COMM, stack->comm);
	return sink_put(file->sink, &rec);
}
