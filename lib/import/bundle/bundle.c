/* A bundle as a run: its threads and modules, then the switches, then the traces. */
#include "import/bundle/bundle.h"

#include "abi/decoder.h"
#include "import/bundle/modules.h"
#include "import/bundle/switches.h"
#include "import/pages.h"

static struct error *put_run(const struct description *d, struct sink sink)
{
	struct str program = str_basename(str_from(d->modules.len ? d->modules.items[0].path : ""));
	struct record rec;

	record_init(&rec, REC_RUN);
	record_set_str(&rec, F_NAME, program.len ? program : STR("trace"));
	record_set_text(&rec, F_ARCH, d->arch);
	record_copy_field(&rec, &d->auxinfo, F_CPUID);
	if (record_has(&d->auxinfo, F_TIMEMULT))
		record_set_text(&rec, F_CLOCK, "perf");
	record_set_text(&rec, F_SOURCE, "lldb");
	TRY(sink_put(sink, &rec));
	rec = d->auxinfo;
	return sink_put(sink, &rec);
}

static void init_for_thread(struct record *rec, enum record_type type,
			    const struct bundle_thread *thread)
{
	record_init(rec, type);
	record_set_i64(rec, F_PID, thread->pid);
	record_set_i64(rec, F_TID, thread->tid);
}

static struct error *put_definitions(const struct description *d, const struct diag *diag,
				     struct sink sink)
{
	TRY(put_run(d, sink));
	vec_for_each(thread, &d->threads) {
		struct record rec;

		init_for_thread(&rec, REC_THREAD, thread);
		record_set_text(&rec, F_SOURCE, "given");
		TRY(sink_put(sink, &rec));
	}
	vec_for_each(module, &d->modules)
		TRY(module_put_maps(module, diag, sink));
	return NULL;
}

/* @whose is an `aux` record that says no more than that. */
static struct error *put_trace(const struct record *whose, struct str trace, struct sink sink)
{
	for (size_t offset = 0; offset < trace.len; offset += AUX_CHUNK) {
		struct str chunk = { trace.ptr + offset, MIN(trace.len - offset, AUX_CHUNK) };
		struct record rec = *whose;

		record_set_u64(&rec, F_OFFSET, offset);
		record_set_str(&rec, F_DATA, chunk);
		TRY(sink_put(sink, &rec));
		window_leave(trace, chunk.ptr, chunk.ptr + chunk.len);
	}
	return NULL;
}

static struct error *put_traces(const struct description *d, struct sink sink)
{
	struct record whose;

	vec_for_each(thread, &d->threads) {
		init_for_thread(&whose, REC_AUX, thread);
		TRY(put_trace(&whose, thread->trace, sink));
	}
	vec_for_each(cpu, &d->cpus) {
		record_init(&whose, REC_AUX);
		record_set_i64(&whose, F_CPU, cpu->id);
		TRY(put_trace(&whose, cpu->trace, sink));
	}
	return NULL;
}

static struct error *put_all(const struct description *d, const char *name, const struct diag *diag,
			     struct sink sink)
{
	uint64_t lost = 0;
	struct record end;
	struct error *err;

	TRY(put_definitions(d, diag, sink));
	err = switches_put(d, sink, &lost);
	if (err && !error_is_cut(err))
		return err;
	TRY(error_worst(error_at(err, "%s", name), put_traces(d, sink)));
	record_init(&end, REC_END);
	record_set_u64(&end, F_LOST, lost);
	return sink_put(sink, &end);
}

struct error *bundle_import(const struct bundle_source *source, const struct diag *diag,
			    struct sink sink)
{
	struct description d = { 0 };
	struct error *err = description_read(&d, source);

	if (!err)
		err = put_all(&d, source->name, diag, sink);
	description_release(&d);
	return err;
}
