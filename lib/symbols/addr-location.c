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
	struct buf *text;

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
	text = module_scratch(m);
	buf_put_str(text, m->name);
	buf_putc(text, '+');
	buf_put_hex(text, loc->offset - (function.end ? loc->addr - function.start : 0));
	loc->function = arena_str(module_arena(m), buf_str(text));
	return loc->function.ptr ? buf_error(text) : error_nomem();
}

static struct error *list_dsos(struct addr_location *loc)
{
	struct module *m = loc->module;
	struct buf *text = module_scratch(m);
	struct str rest = loc->frames;

	while (list_next(&rest, &loc->innermost))
		list_add(text, m->name);
	return module_keep_scratch(m, &loc->dsos);
}

struct error *location_find_frames(struct addr_location *loc, bool inlined)
{
	struct module *m = loc->module;
	struct buf *text;

	TRY(location_need_function(loc));
	text = module_scratch(m);
	list_add(text, loc->function);
	if (inlined && !loc->unnamed)
		TRY(module_inlined_at(m, loc->addr, text));
	if (text->len > loc->function.len + 1) {
		TRY(module_keep_scratch(m, &loc->frames));
		return list_dsos(loc);
	}
	loc->innermost = loc->function;
	loc->frames = as_list(loc->function);
	loc->dsos = as_list(m->name);
	return buf_error(text);
}

struct error *location_find_src(struct addr_location *loc)
{
	struct source_line source = { 0 };
	struct module *m = loc->module;
	struct buf *text;

	if (loc->placed)
		TRY(module_line_at(m, loc->addr, &source));
	text = module_scratch(m);
	if (source.file.len) {
		buf_put_str(text, source.file);
		buf_putc(text, ':');
		buf_put_u64(text, source.line);
	}
	return module_keep_scratch(m, &loc->src);
}

struct error *location_find_srcs(struct addr_location *loc)
{
	size_t calls = str_count(loc->frames, '\0') - 1;
	struct module *m = loc->module;
	struct buf *text;

	TRY(location_need_src(loc));
	loc->srcs = as_list(loc->src);
	if (!calls)
		return NULL;
	text = module_scratch(m);
	TRY(module_call_lines_at(m, loc->addr, text));
	if (str_count(buf_str(text), '\0') != calls) {
		buf_clear(text);
		buf_repeat(text, '\0', calls);
	}
	list_add(text, loc->src);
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
