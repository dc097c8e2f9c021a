#include "compare/roles.h"

void roles_init(struct roles *r, const struct selection *selection)
{
	*r = (struct roles){ .current = SIDE_TARGET };
	for (enum side s = 0; s < SIDES; s++)
		r->of[s] = (struct measured){
			.selection = selection,
			.test_filter.keep_all = true,
			.metrics.merge_roles = true,
			.profile.by_run = true,
		};
}

static void begin_stream(struct roles *r)
{
	for (enum side s = 0; s < SIDES; s++)
		r->of[s].runs.streams++;
}

struct error *roles_put(void *roles, struct record *rec)
{
	struct roles *r = roles;

	if (rec->type == REC_PSTREAM) {
		begin_stream(r);
		return NULL;
	}
	if (rec->type == REC_RUN)
		r->current = role_of(rec) == ROLE_BASE ? SIDE_BASE : SIDE_TARGET;
	return measured_put(&r->of[r->current], rec);
}

static struct error *read_file(void *roles, struct source_file *f)
{
	begin_stream(roles);
	return source_file_read(f);
}

struct error *roles_drain(struct roles *r, const struct source *source, struct source_options opts)
{
	opts.on_file = read_file;
	opts.ctx = r;
	opts.skip_logs = true;
	return source_drain(source, &opts, (struct sink){ roles_put, r });
}

struct error *roles_finish(struct roles *r)
{
	TRY(measured_finish(&r->of[SIDE_BASE]));
	return measured_finish(&r->of[SIDE_TARGET]);
}

void roles_release(struct roles *r)
{
	for (enum side s = 0; s < SIDES; s++)
		measured_release(&r->of[s]);
}
