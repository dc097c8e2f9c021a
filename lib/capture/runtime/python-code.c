#include "capture/runtime/python-code.h"

#include "base/hash.h"
#include "base/utf8.h"

enum { WORD = sizeof(uint64_t), CODE_UNIT = 2 };

/* Far above real ones; they keep a stale pointer from costing much. */
#define TEXT_MAX (4 * KIB)
#define CODE_MAX (16 * MIB)

/* What tells a code object from the last one that had its address. It has no padding. */
struct code_header {
	uint64_t size, name, file, lines, first_line;
};

struct python_code {
	struct code_header header;
	uint64_t contents; /* a hash of what that points to */
	uint64_t look;	   /* the last in which it was checked */
	bool fleeting;	   /* it is from eval(), so all of its addresses may be used again */
	bool hidden, was_read;
};

/* Bytes that were no UTF-8 stand as surrogates, in the names of files. */
static void put_character(struct buf *out, uint32_t code)
{
	if (code >= 0xdc80 && code <= 0xdcff)
		buf_putc(out, (char)code);
	else if (!code || (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff)
		buf_puts(out, UTF8_REPLACEMENT);
	else
		utf8_encode(out, code);
}

static bool read_string(struct python_codes *c, pid_t pid, uint64_t addr, struct buf *out)
{
	enum { KIND_BITS = 7, COMPACT = 8, ASCII = 16 };
	const struct python_layout *l = c->layout;
	const struct python_offsets *o = &l->offsets;
	uint64_t state, kind, length;

	if (!remote_bytes(pid, addr, o->string_ascii, &c->raw) ||
	    field_at(buf_str(&c->raw), o->object_type, WORD) != l->string_type)
		return false;
	length = field_at(buf_str(&c->raw), o->string_length, WORD);
	state = field_at(buf_str(&c->raw), o->string_state, sizeof(uint32_t)) >>
		(l->free_threaded && l->minor >= 14 ? 8 : 2);
	kind = state & KIND_BITS;
	addr += o->string_ascii + (state & ASCII ? 0U : l->minor == 11 ? 3U : 2U) * WORD;
	if (!(state & COMPACT) || !kind || kind > sizeof(uint32_t) ||
	    !remote_bytes(pid, addr, MIN(length, TEXT_MAX) * kind, &c->raw))
		return false;
	buf_clear(out);
	for (size_t i = 0; i < c->raw.len; i += kind)
		put_character(out, (uint32_t)field_at(buf_str(&c->raw), i, kind));
	return true;
}

/* The size of an object follows its type. */
static bool read_contents(struct python_codes *c, pid_t pid, const struct code_header *h)
{
	const struct python_offsets *o = &c->layout->offsets;
	uint64_t size = remote_word(pid, h->lines + o->object_type + WORD);

	return size < CODE_MAX && remote_bytes(pid, h->lines + o->bytes_data, size, &c->lines) &&
	       read_string(c, pid, h->name, &c->name) && read_string(c, pid, h->file, &c->file);
}

static uint64_t hash_contents(const struct python_codes *c, const struct code_header *h)
{
	const uint64_t parts[] = { h->size, h->first_line, hash_bytes(c->name.data, c->name.len),
				   hash_bytes(c->file.data, c->file.len),
				   hash_bytes(c->lines.data, c->lines.len) };

	return hash_bytes(parts, sizeof(parts));
}

/* The sampled thread is waiting, so the work on its names and lines is left for later. */
static struct error *keep_for_stream(struct python_codes *c, uint64_t addr,
				     const struct code_header *h)
{
	const struct python_source source = {
		.bytecode = addr + c->layout->offsets.code_bytecode,
		.size = h->size,
		.first_line = h->first_line,
		.name = buf_str(&c->name),
		.file = buf_str(&c->file),
		.lines = buf_str(&c->lines),
	};
	struct python_source *copy =
		vec_reserve(&c->unwritten, 1) ? python_source_dup(&source) : NULL;

	if (!copy || c->name.failed || c->file.failed) {
		free(copy);
		return error_nomem();
	}
	c->unwritten.items[c->unwritten.len++] = copy;
	c->count++;
	return NULL;
}

static struct code_header parse_header(const struct python_offsets *o, struct str bytes)
{
	return (struct code_header){
		.size = field_at(bytes, o->object_type + WORD, WORD) * CODE_UNIT,
		.name = field_at(bytes, o->code_name, WORD),
		.file = field_at(bytes, o->code_file, WORD),
		.lines = field_at(bytes, o->code_lines, WORD),
		.first_line = field_at(bytes, o->code_first_line, sizeof(uint32_t)),
	};
}

/* Brings what is known of @addr up to date. It is left with a size of 0 if it is no code. */
static struct error *check_code(struct python_codes *c, pid_t pid, uint64_t addr, struct str bytes)
{
	const struct python_offsets *o = &c->layout->offsets;
	const struct code_header header = parse_header(o, bytes);
	bool is_code = field_at(bytes, o->object_type, WORD) == c->layout->code_type;
	struct python_code *code = idmap_get(&c->known, addr);
	uint64_t before = code->contents;
	bool is_known = code->was_read;
	struct str file;

	if (is_code && !code->fleeting && !memcmp(&header, &code->header, sizeof(header)))
		return NULL;
	*code = (struct python_code){ .look = code->look, .was_read = true };
	c->read_names = true;
	if (!is_code || header.size > CODE_MAX || !read_contents(c, pid, &header))
		return NULL;
	file = buf_str(&c->file);
	code->header = header;
	code->contents = hash_contents(c, &header);
	code->fleeting = str_starts(file, "<") && !str_starts(file, "<frozen ");

	/* A frame that only checks what __init__ returns. No traceback shows it. */
	code->hidden = str_is(file, "__init__");
	if (code->hidden || code->contents == before)
		return NULL;
	if (is_known)
		c->replaced = c->count + 1;
	return keep_for_stream(c, addr, &header);
}

static struct error *want_code(struct python_codes *c, uint64_t addr)
{
	struct python_code *code = idmap_value(&c->known, addr, sizeof(*code));

	if (!code || (code->look != c->looks && !vec_push(&c->wanted, addr)))
		return error_nomem();
	code->look = c->looks;
	return NULL;
}

/*
 * An odd address is within its instruction also when it is taken for a return address.
 * Without the GIL a thread may run a copy of the bytecode: that gets the address of no line.
 */
static uint64_t place_of(const struct python_codes *c, const struct python_frame *frame,
			 const struct python_code *code)
{
	uint64_t start = frame->code + c->layout->offsets.code_bytecode;

	if (frame->instruction + CODE_UNIT == start)
		return start + 1;
	return start + (MIN(frame->instruction - start, code->header.size) | 1);
}

static void place_frames(const struct python_codes *c, struct python_stack *stack)
{
	size_t kept = 0;

	vec_for_each(frame, &stack->frames) {
		const struct python_code *code = idmap_get(&c->known, frame->code);

		if (!code->header.size) {
			kept = 0;
			break;
		}
		frame->instruction = place_of(c, frame, code);
		if (!code->hidden)
			stack->frames.items[kept++] = *frame;
	}
	stack->frames.len = kept;
}

struct error *python_codes_resolve(struct python_codes *c, pid_t pid, struct python_stack *stack)
{
	size_t size = c->layout->offsets.code_bytecode;

	c->looks++;
	c->read_names = false;
	c->wanted.len = 0;
	vec_for_each(frame, &stack->frames)
		TRY(want_code(c, frame->code));
	if (!remote_gather(pid, (struct addrs){ c->wanted.items, c->wanted.len }, size,
			   &c->headers)) {
		stack->frames.len = 0;
		return buf_error(&c->headers);
	}
	for (size_t i = 0; i < c->wanted.len; i++)
		TRY(check_code(c, pid, c->wanted.items[i],
			       (struct str){ c->headers.data + i * size, size }));
	place_frames(c, stack);
	return NULL;
}

struct error *python_codes_take(struct python_codes *c, uint64_t count, struct python_backlog *out)
{
	uint64_t taken = c->count - c->unwritten.len;
	size_t due = count - MIN(count, taken), size = sizeof(struct python_source *);

	if (!due)
		return NULL;
	if (!vec_reserve(&out->codes, due))
		return error_nomem();
	memcpy(out->codes.items, c->unwritten.items, due * size);
	out->codes.len = due;
	c->unwritten.len -= due;
	memmove(c->unwritten.items, c->unwritten.items + due, c->unwritten.len * size);
	return NULL;
}

struct error *python_backlog_write(struct python_backlog *b, const struct record *sample,
				   struct sink out)
{
	struct error *err = NULL;

	vec_for_each(code, &b->codes) {
		if (!err)
			err = python_source_describe(*code, sample, out);
		free(*code);
	}
	vec_release(&b->codes);
	return err;
}

void python_codes_release(struct python_codes *c)
{
	idmap_for_each(slot, &c->known)
		free(slot->value);
	idmap_release(&c->known);
	vec_for_each(source, &c->unwritten)
		free(*source);
	vec_release(&c->unwritten);
	vec_release(&c->wanted);
	buf_release(&c->headers);
	buf_release(&c->name);
	buf_release(&c->file);
	buf_release(&c->lines);
	buf_release(&c->raw);
}
