#include "symbols/addr-location.h"

#include "stream/record.h"
#include "symbols/object-rules.h"

/* A string and its NUL are a list of one. */
static struct str as_list(struct str item)
{
	return (struct str){ item.ptr, item.len + 1 };
}

void location_preset(struct addr_location *loc, struct str name, struct str dso)
{
	loc->function = loc->innermost = name;
	loc->frames = as_list(name);
	loc->dsos = as_list(dso);
	loc->src = STR("");
}

struct error *location_find_function(struct addr_location *loc)
{
	struct function_extent function = { 0 };
	struct module *m = loc->module;

	if (loc->placed)
		TRY(module_function_at(m, loc->addr, &function));
	if (function.name.len) {
		loc->function = function.name;
		return NULL;
	}
	function.end = 0;
	if (loc->placed && m->object)
		TRY(object_unnamed_range(m->object, loc->addr, &function.start, &function.end));
	loc->unnamed = true;
	m->lacked_names |= loc->executable;
	buf_clear(&m->scratch);
	buf_put_str(&m->scratch, m->name);
	buf_putc(&m->scratch, '+');
	buf_put_hex(&m->scratch, loc->offset - (function.end ? loc->addr - function.start : 0));
	return module_keep_scratch(m, &loc->function);
}

static struct error *list_dsos(struct addr_location *loc)
{
	struct module *m = loc->module;
	struct str rest = loc->frames;

	buf_clear(&m->scratch);
	while (list_next(&rest, &loc->innermost))
		list_add(&m->scratch, m->name);
	return module_keep_scratch(m, &loc->dsos);
}

struct error *location_find_frames(struct addr_location *loc, bool inlined)
{
	struct module *m = loc->module;

	TRY(location_need_function(loc));
	buf_clear(&m->scratch);
	list_add(&m->scratch, loc->function);
	if (inlined && !loc->unnamed)
		TRY(module_inlined_at(m, loc->addr, &m->scratch));
	if (m->scratch.len > loc->function.len + 1) {
		TRY(module_keep_scratch(m, &loc->frames));
		return list_dsos(loc);
	}
	loc->innermost = loc->function;
	loc->frames = as_list(loc->function);
	loc->dsos = as_list(m->name);
	return buf_error(&m->scratch);
}

struct error *location_find_src(struct addr_location *loc)
{
	struct source_line source = { 0 };
	struct module *m = loc->module;

	if (loc->placed)
		TRY(module_line_at(m, loc->addr, &source));
	buf_clear(&m->scratch);
	if (source.file.len) {
		buf_put_str(&m->scratch, source.file);
		buf_putc(&m->scratch, ':');
		buf_put_u64(&m->scratch, source.line);
	}
	return module_keep_scratch(m, &loc->src);
}

struct error *location_find_srcs(struct addr_location *loc)
{
	size_t calls = str_count(loc->frames, '\0') - 1;
	struct module *m = loc->module;

	TRY(location_need_src(loc));
	loc->srcs = as_list(loc->src);
	if (!calls)
		return NULL;
	buf_clear(&m->scratch);
	TRY(module_call_lines_at(m, loc->addr, &m->scratch));
	if (str_count(buf_str(&m->scratch), '\0') != calls) {
		buf_clear(&m->scratch);
		buf_repeat(&m->scratch, '\0', calls);
	}
	list_add(&m->scratch, loc->src);
	return module_keep_scratch(m, &loc->srcs);
}

struct error *location_find_rules(struct addr_location *loc, const struct arch *arch, bool returned)
{
	const struct frame_rules **rules = &loc->rules[returned];

	if (!loc->executable || loc->kernel)
		return NULL;
	if (loc->placed && loc->module->object)
		TRY(object_rules(loc->module->object, loc->addr, returned, rules));
	if (!*rules)
		*rules = arch->by_frame_pointer;
	return NULL;
}
