#include "symbols/wait-names.h"

#include "stream/event-name.h"
#include "stream/stack-cut.h"
#include "stream/system-frame.h"
#include "symbols/demangle.h"

/* No larger than a mutex, a condition variable or the like, and so probably just that. */
enum { LOCK_SIZE_MAX = 64, LOCKS_REMEMBERED = 1 << 16 };

static bool is_system(const struct addr_location *loc, struct str function)
{
	return loc->kernel || frame_is_system(function, location_dso(loc));
}

static struct error *locate_frame(struct process_view *v, struct addrs user, size_t level,
				  struct addr_location **out)
{
	return view_locate(v, user.at[level] - (level + 1 < user.len), out);
}

/* The program's innermost function, or else the innermost of all. */
static struct error *find_waker(struct process_view *v, struct addrs stack, bool inlined,
				const char **out)
{
	*out = NULL;
	for (size_t level = stack.len; level--;) {
		struct addr_location *loc;
		const char *own = NULL;
		struct str name;

		TRY(locate_frame(v, stack, level, &loc));
		if (!loc->module || loc->kernel || !loc->executable)
			break;
		TRY(location_need_frames(loc, inlined));
		if (!*out)
			*out = loc->innermost.ptr;
		for (struct str rest = loc->frames; list_next(&rest, &name);)
			if (!is_system(loc, name))
				own = name.ptr;
		if (own) {
			*out = own;
			break;
		}
	}
	return NULL;
}

struct error *name_waker(struct wait_namer *n, struct process_view *v, bool inlined,
			 struct record *wakeup)
{
	struct addrs stack = record_addrs(wakeup, F_STACK);
	const char *name;

	record_unset(wakeup, F_STACK);
	record_set_cut(wakeup, CUT_NONE);
	if (!stack.len)
		return NULL;
	TRY(find_waker(v, stack, inlined, &name));
	name = name ? name : "unknown";
	record_set_text(wakeup, F_WAKER, name);
	if (!idmap_put(&n->wakers, (uint64_t)record_i64(wakeup, F_WOKEN), (void *)name))
		return error_nomem();
	return NULL;
}

/* Only code is known to be mapped, and a file's variables follow its code. */
static const struct mapping *code_before(const struct space *space, uint64_t addr)
{
	const struct mapping *map = space_previous(space, addr + 1);

	while (map && !map->executable)
		map = space_previous(space, map->start);
	return map;
}

/* The first page of a mapping may also hold the end of another segment. */
static uint64_t own_address(const struct elf_file *f, const struct mapping *code, uint64_t addr)
{
	vec_for_each(segment, &f->segments)
		if (segment->executable && code->offset < segment->offset + segment->filesz)
			return mapping_file_offset(code, addr) - segment->offset + segment->vaddr;
	return 0;
}

static struct error *put_variable(struct process_view *v, uint64_t addr, struct buf *name)
{
	const struct mapping *code = code_before(v->space, addr);
	struct addr_location *loc;
	struct variable variable;
	struct object *object;

	if (!code)
		return NULL;
	TRY(view_locate(v, code->start, &loc));
	object = loc->module ? loc->module->object : NULL;
	if (!object || !object_executable(object))
		return NULL;
	addr = own_address(object_executable(object), code, addr);
	TRY(object_variable(object, addr, &variable));
	demangle(name, variable.name);
	if (name->len && variable.size > LOCK_SIZE_MAX && addr > variable.start) {
		buf_putc(name, '+');
		buf_put_hex(name, addr - variable.start);
	}
	return buf_error(name);
}

static struct error *name_lock(struct wait_namer *n, struct process_view *v, struct record *rec)
{
	uint64_t key[] = { space_id(v->space), 0 };
	struct str *name;

	if (!str_starts(record_str(rec, F_FUTEX), "0x") ||
	    !parse_hex(record_str(rec, F_FUTEX), &key[1]))
		return NULL;
	if (strmap_len(&n->locks) >= LOCKS_REMEMBERED)
		strmap_clear(&n->locks);
	name = strmap_value(&n->locks, STRMAP_KEY(key), sizeof(*name));
	if (name && !name->ptr) {
		buf_clear(&n->name);
		TRY(put_variable(v, key[1], &n->name));
		*name = arena_str(&n->locks.arena, buf_str(&n->name));
	}
	if (!name || !name->ptr)
		return error_nomem();
	if (name->len)
		record_set_str(rec, F_FUTEX, *name);
	return NULL;
}

struct error *name_wait(struct wait_namer *n, struct process_view *v, struct record *rec)
{
	if (record_has(rec, F_WAKERTID) && !record_has(rec, F_WAKER)) {
		const char *name = idmap_remove(&n->wakers, (uint64_t)record_i64(rec, F_TID));

		record_set_text(rec, F_WAKER, name ? name : "unknown");
	}
	return record_has(rec, F_FUTEX) ? name_lock(n, v, rec) : NULL;
}

bool is_wait(const struct record *sample)
{
	if (record_has(sample, F_STATE))
		return !str_is(record_str(sample, F_STATE), "running");
	return event_kind(record_str(sample, F_EVENT)) == EVENT_SWITCH;
}

struct error *name_waiting_line(struct process_view *v, struct callchain stack,
				struct record *sample)
{
	const struct addrs user = { stack.addrs.at, stack.nuser };

	for (size_t level = user.len; level--;) {
		struct addr_location *loc;
		bool own;

		TRY(locate_frame(v, user, level, &loc));
		if (!loc->module)
			continue;
		TRY(location_need_function(loc));
		TRY(location_need_src(loc));
		own = !is_system(loc, loc->function);
		if (loc->src.len && (own || !record_has(sample, F_SRC)))
			record_set_str(sample, F_SRC, loc->src);
		if (own)
			break;
	}
	return NULL;
}

void wait_namer_release(struct wait_namer *n)
{
	idmap_release(&n->wakers);
	strmap_release(&n->locks);
	buf_release(&n->name);
}
