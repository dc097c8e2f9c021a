#include "oeqa/raw.h"

#include "oeqa/document.h"
#include "oeqa/edit.h"

static const char regression_keys[] =
	"runtime: {TESTSERIES}/{TEST_TYPE}/{IMAGE_BASENAME}/{MACHINE}/{IMAGE_PKGTYPE}/{DISTRO}/{TCLIBC}\n"
	"sdk: {TESTSERIES}/{TEST_TYPE}/{IMAGE_BASENAME}/{MACHINE}/{SDKMACHINE}\n"
	"sdkext: {TESTSERIES}/{TEST_TYPE}/{IMAGE_BASENAME}/{MACHINE}/{SDKMACHINE}\n"
	"manual: {TEST_TYPE}/{TEST_MODULE}/{IMAGE_BASENAME}/{MACHINE}\n"
	"{TEST_TYPE}/{MACHINE}\n";

static struct error *group_runs(struct oeqa_set *set, const char *id, const struct layout *layout,
				struct json *groups, struct buf *key)
{
	vec_for_each(run, &set->runs) {
		struct json *group;

		if (!str_is((*run)->key, id))
			continue;
		buf_clear(key);
		oeqa_place(layout, *run, key);
		TRY(buf_error(key));
		key->len--;
		group = json_add(&set->arena, groups, buf_cstr(key), JSON_OBJECT, STR(""));
		if (!group)
			return error_nomem();
		group->first = *run;
		(*run)->next = NULL;
	}
	return NULL;
}

struct error *oeqa_write_raw(struct buf *out, const struct source *source, const char *id,
			     bool by_regression_key, const struct diag *diag)
{
	struct oeqa_set set = { .defaults.series = true, .diag = diag };
	struct json groups = { .type = JSON_OBJECT };
	struct layout layout = { 0 };
	struct buf key = { 0 };
	struct error *err = oeqa_set_load(&set, source);

	if (!err && by_regression_key)
		err = layout_parse(&layout, "regression keys", str_from(regression_keys));
	if (!err)
		err = group_runs(&set, id, &layout, &groups, &key);
	if (!err && !groups.first)
		err = error_of(ERROR_NEGATIVE, "%s: no run has the id '%s'", source->name, id);
	if (!err) {
		err = json_write(out, &groups);
		buf_putc(out, '\n');
	}
	buf_release(&key);
	layout_release(&layout);
	oeqa_set_release(&set);
	return err;
}
