#include "abi/jitdump.h"

#include <sys/stat.h>
#include <unistd.h>

#include "abi/jit-lines.h"
#include "abi/v8-name.h"
#include "base/cursor.h"
#include "base/idmap.h"

enum { MAGIC = 0x4a695444, FILE_HEADER = 40, RECORD_HEADER = 16, FLAG_CYCLES = 1 };
enum { CODE_LOAD, CODE_MOVE, CODE_LINES };

/* Of a load we want only the name, which the code follows. */
#define LOAD_MAX (16 * KIB)
#define LINES_MAX (64 * MIB)

/* Nanoseconds since the epoch are beyond this, and those since any boot are not. */
#define UPTIME_MAX (UINT64_C(1) << 60)

/* V8 adds the size of the header of the ELF file that perf will put the code in. */
enum { V8_LINE_SHIFT = 64 };

/* What free() writes over. It begins with a pointer, whose top bytes are 0. */
enum { V8_DAMAGE = 16, POINTER_BYTES = 6 };

struct entry {
	uint64_t at, size; /* of its body; the first is 0 if there is no entry */
	uint64_t time;
	uint32_t type;
};

/* Code is read anew when it moves. */
struct loaded {
	struct entry load, lines;
};

struct jitdump {
	int fd;
	uint64_t size;	 /* of the file, when we last looked */
	uint64_t offset; /* of the next entry; 0 before the header, UINT64_MAX after damage */
	bool untimed;
	struct entry next, lines; /* the latter are for the next load */
	struct idmap loaded;	  /* by address */
	struct arena arena;
	struct buf body, rows, files, name;
	struct jit_lines table;
};

bool is_jitdump_path(struct str path)
{
	return str_starts(str_basename(path), "jit-") && str_ends(path, ".dump");
}

struct jitdump *jitdump_new(int fd)
{
	struct jitdump *d = calloc(1, sizeof(*d));

	if (d)
		d->fd = fd;
	else
		close(fd);
	return d;
}

void jitdump_free(struct jitdump *d)
{
	if (!d)
		return;
	close(d->fd);
	idmap_release(&d->loaded);
	arena_release(&d->arena);
	buf_release(&d->body);
	buf_release(&d->rows);
	buf_release(&d->files);
	buf_release(&d->name);
	jit_lines_release(&d->table);
	free(d);
}

static struct cursor read_at(const struct jitdump *d, uint64_t at, uint64_t len, struct buf *into)
{
	char *room;
	ssize_t got;

	buf_clear(into);
	room = buf_reserve(into, len);
	got = room ? pread(d->fd, room, len, (off_t)at) : 0;
	return cursor_on(room, (size_t)MAX(got, 0));
}

static bool holds(const struct jitdump *d, uint64_t len)
{
	return d->offset <= d->size && len <= d->size - d->offset;
}

static void read_file_header(struct jitdump *d)
{
	struct cursor c = read_at(d, 0, FILE_HEADER, &d->body);
	uint32_t magic = cursor_u32(&c), size;

	cursor_u32(&c); /* the version */
	size = cursor_u32(&c);
	cursor_skip(&c, 3 * sizeof(uint32_t) + sizeof(uint64_t));
	d->untimed = cursor_u64(&c) & FLAG_CYCLES;
	d->offset = magic == MAGIC && size >= FILE_HEADER ? size : UINT64_MAX;
}

/* False unless the whole of another entry has been written. */
static bool find_next(struct jitdump *d)
{
	struct cursor c;
	uint32_t size;

	if (!d->offset && holds(d, FILE_HEADER))
		read_file_header(d);
	if (!d->offset || !holds(d, RECORD_HEADER))
		return false;
	if (!d->next.at) {
		c = read_at(d, d->offset, RECORD_HEADER, &d->body);
		d->next.type = cursor_u32(&c);
		size = cursor_u32(&c);
		d->next.time = cursor_u64(&c);
		d->next.at = d->offset + RECORD_HEADER;
		d->next.size = size - RECORD_HEADER;
		if (size < RECORD_HEADER)
			d->offset = UINT64_MAX;
	}
	return holds(d, RECORD_HEADER + d->next.size);
}

/* Some versions free the name before they write it. If the rest is that of @own, it is that. */
static struct str take_v8_file(struct cursor *c, struct str own)
{
	struct str rest = str_span(c->pos, c->end), file = cursor_cstring(c);

	if (file.len > POINTER_BYTES || str_eq(file, own)) {
		str_eat(&file, "file://");
		return file;
	}
	*c = cursor_on(rest.ptr, rest.len);
	if (own.len <= V8_DAMAGE && rest.len > own.len && !rest.ptr[own.len]) {
		cursor_skip(c, own.len + 1);
		return own;
	}
	cursor_skip(c, V8_DAMAGE);
	file = cursor_cstring(c);
	return file.len && str_ends(own, file.ptr) ? own : STR("");
}

static void clear_lines(struct jitdump *d)
{
	d->table.addrs.len = d->table.lines.len = 0;
	buf_clear(&d->files);
}

/* Fills `table` and `files` if @lines are for the @code that was @made there. */
static struct error *read_lines(struct jitdump *d, const struct entry *lines, uint64_t made,
				const struct record *code, bool is_v8)
{
	uint64_t shift = record_u64(code, F_ADDR) - made - (is_v8 ? V8_LINE_SHIFT : 0);
	struct cursor c = read_at(d, lines->at, MIN(lines->size, LINES_MAX), &d->rows);
	struct str last = STR("");

	clear_lines(d);
	if (cursor_u64(&c) != made)
		return NULL;
	for (uint64_t count = cursor_u64(&c); count; count--) {
		uint64_t addr = cursor_u64(&c) + shift, line = cursor_u32(&c);
		struct str file;

		cursor_u32(&c); /* the column */
		file = is_v8 ? take_v8_file(&c, record_str(code, F_FILE)) : cursor_cstring(&c);

		/* Such a row shows that we have misjudged the length of a damaged name. */
		if (c.overrun ||
		    (is_v8 && addr - record_u64(code, F_ADDR) > record_u64(code, F_LEN))) {
			clear_lines(d);
			break;
		}
		last = str_is(file, "\xff") ? last : file;
		if (!vec_push(&d->table.addrs, addr) ||
		    !vec_push(&d->table.lines, last.len ? line : 0))
			return error_nomem();
		list_add(&d->files, last.len ? last : STR("?"));
	}
	return buf_error(&d->files);
}

/* It is at @addr, or where it was made if that is 0. */
static struct error *put_code(struct jitdump *d, struct loaded *code, uint64_t addr,
			      struct sink out)
{
	struct cursor c = read_at(d, code->load.at, MIN(code->load.size, LOAD_MAX), &d->body);
	struct record rec;
	uint64_t made;
	bool is_v8;

	cursor_skip(&c, 2 * sizeof(uint64_t)); /* pid, tid and vma */
	made = cursor_u64(&c);
	addr = addr ? addr : made;
	record_init(&rec, REC_JIT);
	record_set_u64(&rec, F_ADDR, addr);
	record_set_u64(&rec, F_LEN, cursor_u64(&c));
	cursor_u64(&c); /* its index */
	record_set_str(&rec, F_NAME, cursor_cstring(&c));
	if (c.overrun)
		return buf_error(&d->body);
	is_v8 = v8_name_apply(&rec, &d->name);
	TRY(read_lines(d, &code->lines, made, &rec, is_v8));
	jit_lines_lend(&d->table, &rec);
	if (d->files.len)
		record_set_str(&rec, F_FILES, buf_str(&d->files));
	return idmap_put(&d->loaded, addr, code) ? sink_put(out, &rec) : error_nomem();
}

static struct error *load(struct jitdump *d, const struct entry *entry, struct sink out)
{
	struct loaded *code = arena_alloc(&d->arena, sizeof(*code));

	if (!code)
		return error_nomem();
	*code = (struct loaded){ *entry, d->lines };
	d->lines = (struct entry){ 0 };
	return put_code(d, code, 0, out);
}

/* A record without a name takes away the one that was there. */
static struct error *move(struct jitdump *d, const struct entry *entry, struct sink out)
{
	struct cursor c = read_at(d, entry->at, MIN(entry->size, LOAD_MAX), &d->body);
	struct loaded *code;
	struct record gone;
	uint64_t to;

	cursor_skip(&c, 2 * sizeof(uint64_t));
	record_init(&gone, REC_JIT);
	record_set_u64(&gone, F_ADDR, cursor_u64(&c));
	to = cursor_u64(&c);
	record_set_u64(&gone, F_LEN, cursor_u64(&c));
	code = c.overrun ? NULL : idmap_remove(&d->loaded, record_u64(&gone, F_ADDR));
	if (!code)
		return NULL;
	TRY(sink_put(out, &gone));
	return put_code(d, code, to, out);
}

struct error *jitdump_read(struct jitdump *d, uint64_t until, bool may_have_grown, struct sink out)
{
	struct stat st;

	if (may_have_grown && !fstat(d->fd, &st) && S_ISREG(st.st_mode))
		d->size = (uint64_t)st.st_size;
	while (find_next(d) && (d->next.time <= until || d->untimed || d->next.time > UPTIME_MAX)) {
		const struct entry entry = d->next;

		d->offset = entry.at + entry.size;
		d->next.at = 0;
		if (entry.type == CODE_LOAD)
			TRY(load(d, &entry, out));
		else if (entry.type == CODE_MOVE)
			TRY(move(d, &entry, out));
		else if (entry.type == CODE_LINES)
			d->lines = entry;
	}
	return NULL;
}
