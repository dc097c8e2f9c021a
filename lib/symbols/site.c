#include "symbols/site.h"

#include "base/number.h"
#include "stream/record.h"

#define OFFSET_MARK "+0x"

/* A string and its NUL are a list of one. */
static struct str as_list(struct str item)
{
	return (struct str){ item.ptr, item.len + 1 };
}

void site_preset(struct site *site, struct str name, struct str dso)
{
	site->function = site->innermost = name;
	site->frames = as_list(name);
	site->dsos = as_list(dso);
	site->src = STR("");
}

bool is_unnamed_frame(struct str frame)
{
	const char *plus = memrchr(frame.ptr, '+', frame.len);
	struct str rest = plus ? str_span(plus, frame.ptr + frame.len) : STR("");
	uint64_t offset;

	return (str_eat(&rest, OFFSET_MARK) && parse_hex(rest, &offset)) ||
	       str_is(frame, UNKNOWN_NAME);
}

struct error *site_find_function(struct site *site)
{
	struct function function = { 0 };
	struct module *m = site->module;

	if (site->placed)
		TRY(module_function_at(m, site->addr, &function));
	if (function.name.len) {
		site->function = function.name;
		return NULL;
	}
	site->unnamed = true;
	m->lacked_names |= site->executable;
	buf_clear(&m->scratch);
	buf_put_str(&m->scratch, m->name);
	buf_putc(&m->scratch, '+');
	buf_put_hex(&m->scratch, site->offset);
	return module_keep_scratch(m, &site->function);
}

static struct error *list_dsos(struct site *site)
{
	struct module *m = site->module;
	struct str rest = site->frames;

	buf_clear(&m->scratch);
	while (list_next(&rest, &site->innermost))
		list_add(&m->scratch, m->name);
	return module_keep_scratch(m, &site->dsos);
}

struct error *site_find_frames(struct site *site, bool inlined)
{
	struct module *m = site->module;

	TRY(site_need_function(site));
	buf_clear(&m->scratch);
	list_add(&m->scratch, site->function);
	if (inlined && !site->unnamed)
		TRY(module_inlined_at(m, site->addr, &m->scratch));
	if (m->scratch.len > site->function.len + 1) {
		TRY(module_keep_scratch(m, &site->frames));
		return list_dsos(site);
	}
	site->innermost = site->function;
	site->frames = as_list(site->function);
	site->dsos = as_list(m->name);
	return buf_error(&m->scratch);
}

struct error *site_find_src(struct site *site)
{
	struct source_line source = { 0 };
	struct module *m = site->module;

	if (site->placed)
		TRY(module_line_at(m, site->addr, &source));
	buf_clear(&m->scratch);
	if (source.file.len) {
		buf_put_str(&m->scratch, source.file);
		buf_putc(&m->scratch, ':');
		buf_put_u64(&m->scratch, source.line);
	}
	return module_keep_scratch(m, &site->src);
}

struct error *site_find_rules(struct site *site, const struct arch *arch)
{
	if (!site->executable || site->kernel)
		return NULL;
	if (site->placed && site->module->object)
		TRY(object_rules(site->module->object, site->addr, &site->rules));
	if (!site->rules)
		site->rules = arch->by_frame_pointer;
	return NULL;
}
