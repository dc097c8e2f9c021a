#include "capture/runtime/hotspot-methods.h"

#include "capture/runtime/java-name.h"

enum { WORD = sizeof(uint64_t), HAS_LINES = 1, LONG_PAIR = 0xff };

/* The JVM has smaller limits. */
#define METHODS_MAX (64 * KIB)
#define LINES_MAX MIB

/* A method and its class, as far as they have been checked. */
struct method_facts {
	uint64_t addr, constants, pool, holder;
	struct str header; /* a copy of `constants` */
};

static struct str read_symbol(struct hotspot_methods *m, uint64_t symbol)
{
	const struct hotspot_layout *l = m->layout;

	remote_bytes(l->pid, symbol + hotspot_at(l, SYMBOL_BODY),
		     (uint16_t)hotspot_read(l, symbol, SYMBOL_LENGTH), &m->symbol);
	return buf_str(&m->symbol);
}

static struct str read_constant(struct hotspot_methods *m, uint64_t pool, uint64_t index)
{
	uint64_t slot = pool + hotspot_at(m->layout, POOL_SIZEOF) + index * WORD;

	return index ? read_symbol(m, remote_word(m->layout->pid, slot) & ~UINT64_C(1)) : STR("");
}

static uint64_t name_index(const struct hotspot_layout *l, uint64_t method)
{
	return hotspot_read(l, hotspot_read(l, method, METHOD_CONST), CONST_NAME);
}

/* A class keeps its methods in an order that puts those of one name side by side. */
static bool is_overloaded(struct hotspot_methods *m, const struct method_facts *f)
{
	const struct hotspot_layout *l = m->layout;
	uint64_t array = hotspot_read(l, f->holder, CLASS_METHODS);
	uint64_t count = MIN(remote_uint(l->pid, array, sizeof(uint32_t)), METHODS_MAX);
	uint64_t name = hotspot_member(l, f->header, CONST_NAME);
	struct str methods;

	remote_bytes(l->pid, array + WORD, count * WORD, &m->bytes);
	methods = buf_str(&m->bytes);
	for (size_t at = 0; at < methods.len; at += WORD)
		if (field_at(methods, at, WORD) == f->addr)
			return name_index(l, field_at(methods, at - WORD, WORD)) == name ||
			       name_index(l, field_at(methods, at + WORD, WORD)) == name;
	return false;
}

/* Fills `name` and `file`. The latter has the package's folders. */
static void read_names(struct hotspot_methods *m, const struct method_facts *f)
{
	const struct hotspot_layout *l = m->layout;
	struct str class = read_symbol(m, hotspot_read(l, f->holder, CLASS_NAME)), source;

	buf_clear(&m->name);
	buf_clear(&m->file);
	java_put_class(&m->name, class);
	buf_put_str(&m->file, str_span(class.ptr, str_basename(class).ptr));
	source = read_constant(m, f->pool,
			       hotspot_has(l, POOL_SOURCE_FILE) ?
				       hotspot_read(l, f->pool, POOL_SOURCE_FILE) :
				       hotspot_read(l, f->holder, CLASS_SOURCE_FILE));
	if (source.len)
		buf_put_str(&m->file, source);
	else
		buf_clear(&m->file);
	buf_putc(&m->name, '.');
	buf_put_str(&m->name, read_constant(m, f->pool, hotspot_member(l, f->header, CONST_NAME)));
	if (is_overloaded(m, f))
		java_put_parameters(
			&m->name,
			read_constant(m, f->pool, hotspot_member(l, f->header, CONST_SIGNATURE)));
}

static uint32_t unpack_signed(const struct hotspot_layout *l, struct cursor *c)
{
	uint32_t value = hotspot_unpack(l, c);

	return value >> 1 ^ -(value & 1);
}

/* Steps in bytecode and in lines follow the bytecode, most of them both in one byte. */
static struct error *read_lines(struct hotspot_methods *m, const struct method_facts *f,
				const struct java_method *method)
{
	const struct hotspot_layout *l = m->layout;
	uint64_t start = method->bytecode + method->size;
	uint64_t end = f->constants + hotspot_member(l, f->header, CONST_SIZE) * WORD;
	uint32_t index = 0, line = 0;
	struct cursor c;

	m->lines.addrs.len = m->lines.lines.len = 0;
	if (!(hotspot_member(l, f->header, CONST_FLAGS) & HAS_LINES) || !m->file.len ||
	    !remote_bytes(l->pid, start, MIN(end - start, LINES_MAX), &m->bytes))
		return NULL;
	c = cursor_on(m->bytes.data, m->bytes.len);
	for (uint32_t pair; (pair = cursor_u8(&c));) {
		index += pair == LONG_PAIR ? unpack_signed(l, &c) : pair >> 3;
		line += pair == LONG_PAIR ? unpack_signed(l, &c) : pair & 7;
		if (!vec_push(&m->lines.addrs, method->bytecode + index - !index) ||
		    !vec_push(&m->lines.lines, line))
			return error_nomem();
	}
	return NULL;
}

static struct error *describe(struct hotspot_methods *m, const struct method_facts *f,
			      const struct record *sample, struct java_method *method)
{
	struct record rec;

	method->bytecode = f->constants + f->header.len;
	method->size = hotspot_member(m->layout, f->header, CONST_CODE_SIZE);
	read_names(m, f);
	if (!m->symbol.len) /* the process has ended meanwhile */
		return NULL;
	TRY(read_lines(m, f, method));
	method->name = str_dup(buf_str(&m->name));
	if (!method->name || m->name.failed || m->file.failed)
		return error_nomem();
	jit_record_init(&rec, sample, method->bytecode - 1, method->size + 1, buf_str(&m->name));
	record_set_text(&rec, F_DSO, JAVA_DSO);
	if (m->lines.lines.len)
		record_set_str(&rec, F_FILE, buf_str(&m->file));
	jit_lines_lend(&m->lines, &rec);
	return sink_put(m->context->out, &rec);
}

/* Classes are unloaded, and their memory is used again. If we cannot read, we keep what we know. */
static struct error *check(struct hotspot_methods *m, uint64_t addr, const struct record *sample,
			   struct java_method *method)
{
	const struct hotspot_layout *l = m->layout;
	struct method_facts f = { addr, .constants = hotspot_read(l, addr, METHOD_CONST) };
	uint64_t identity;

	if (!remote_bytes(l->pid, f.constants, hotspot_at(l, CONST_SIZEOF), &m->header))
		return NULL;
	f.header = buf_str(&m->header);
	f.pool = hotspot_member(l, f.header, CONST_POOL);
	identity =
		f.constants + hash_u64(f.pool + hash_u64(hotspot_member(l, f.header, CONST_NAME)));
	if (method->name && identity == method->identity)
		return NULL;
	free(method->name);
	method->name = NULL;
	method->identity = identity;

	/* No stray word leads to a pool whose class leads back to it. */
	f.holder = hotspot_read(l, f.pool, POOL_HOLDER);
	if (!f.holder || hotspot_read(l, f.holder, CLASS_POOL) != f.pool)
		return NULL;
	return describe(m, &f, sample, method);
}

struct error *hotspot_method(struct hotspot_methods *m, uint64_t addr, const struct record *sample,
			     const struct java_method **out)
{
	struct java_method *method = idmap_get(&m->known, addr), fresh = { 0 };

	*out = NULL;
	if (method && method->turn != m->context->turn)
		TRY(check(m, addr, sample, method));
	if (!method) {
		struct error *err = check(m, addr, sample, &fresh);

		if (!fresh.name)
			return err;
		method = err ? NULL : malloc(sizeof(*method));
		if (!method || !idmap_put(&m->known, addr, method)) {
			free(fresh.name);
			free(method);
			return err ? err : error_nomem();
		}
		*method = fresh;
	}
	method->turn = m->context->turn;
	*out = method->name ? method : NULL;
	return NULL;
}

void hotspot_methods_release(struct hotspot_methods *m)
{
	idmap_for_each(slot, &m->known) {
		free(((struct java_method *)slot->value)->name);
		free(slot->value);
	}
	idmap_release(&m->known);
	buf_release(&m->header);
	buf_release(&m->bytes);
	buf_release(&m->symbol);
	buf_release(&m->name);
	buf_release(&m->file);
	jit_lines_release(&m->lines);
}
