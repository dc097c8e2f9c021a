#include "symbols/namesakes.h"

#include <ctype.h>

#include "base/hash.h"
#include "symbols/demangle.h"

enum { RUST_HASH_LEN = 17 };

struct namesake_link {
	uint32_t next;	     /* in its bucket */
	uint32_t short_hash; /* of the demangled name; 0 until it is needed */
};

/* Moves what is spelt as a length and a name from @rest to @identifier. */
static bool take_identifier(struct str *rest, struct str *identifier)
{
	size_t len = 0, digits = 0;

	str_eat(rest, "L");
	while (digits < rest->len && isdigit(rest->ptr[digits]) && len < rest->len)
		len = len * 10 + (size_t)(rest->ptr[digits++] - '0');
	if (!len || len > rest->len - digits)
		return false;
	*identifier = (struct str){ rest->ptr + digits, len };
	*rest = str_skip(*rest, digits + len);
	return len != RUST_HASH_LEN || *identifier->ptr != 'h';
}

uint64_t stem_hash(struct str name)
{
	struct str identifier;
	uint64_t hash = 0;

	if (!str_eat(&name, "_Z")) {
		name = without_llvm_hash(name);
		return hash_bytes(name.ptr, name.len);
	}
	while (name.len && strchr("ZNKVRO", *name.ptr))
		name = str_skip(name, 1);
	str_eat(&name, "St");
	while (take_identifier(&name, &identifier))
		hash = hash * 31 + hash_bytes(identifier.ptr, identifier.len);
	return hash;
}

static struct error *build_index(struct namesakes *n)
{
	size_t count = n->symtab->symbols.len;

	n->buckets = calloc(count + 1, sizeof(*n->buckets));
	n->links = calloc(count + 1, sizeof(*n->links));
	if (!n->buckets || !n->links)
		return error_nomem();
	n->nbuckets = count + 1;
	for (size_t i = count; i--;) {
		struct str name = symbol_name(&n->symtab->symbols.items[i]);
		uint32_t *first = &n->buckets[stem_hash(name) % n->nbuckets];

		n->links[i].next = *first;
		*first = (uint32_t)i + 1;
	}
	return NULL;
}

static uint32_t short_hash(struct str name, struct buf *scratch)
{
	buf_clear(scratch);
	demangle(scratch, name);
	return (uint32_t)hash_bytes(scratch->data, scratch->len) | 1;
}

/* A search for the symbols that read like one name. */
struct namesake_search {
	struct namesakes *all;
	uint32_t next, short_hash;
};

static struct error *search_start(struct namesakes *n, struct str name, struct namesake_search *s)
{
	if (!n->nbuckets)
		TRY(build_index(n));
	*s = (struct namesake_search){ n, n->buckets[stem_hash(name) % n->nbuckets],
				       short_hash(name, &n->own) };
	return NULL;
}

static const struct symbol *search_next(struct namesake_search *s)
{
	while (s->next) {
		const struct symbol *symbol = &s->all->symtab->symbols.items[s->next - 1];
		struct namesake_link *link = &s->all->links[s->next - 1];

		s->next = link->next;
		if (!link->short_hash)
			link->short_hash = short_hash(symbol_name(symbol), &s->all->other);
		if (link->short_hash == s->short_hash)
			return symbol;
	}
	return NULL;
}

bool same_signature(struct namesakes *n, struct str a, struct str b)
{
	if (str_eq(a, b))
		return true;
	buf_clear(&n->own);
	buf_clear(&n->other);
	demangle_signature(&n->own, a);
	demangle_signature(&n->other, b);
	return str_eq(buf_str(&n->own), buf_str(&n->other));
}

/* The clones of a C++ function are local too, so it takes the name to tell a static one. */
static uint32_t owning_file(const struct symbol *symbol)
{
	struct str name = symbol_name(symbol), identifier;

	if (!str_eat(&name, "_Z") || memmem(name.ptr, name.len, "_GLOBAL__N", strlen("_GLOBAL__N")))
		return symbol->file;
	while (name.len && strchr("ZN", *name.ptr))
		name = str_skip(name, 1);
	while (!str_starts(name, "L") && take_identifier(&name, &identifier))
		continue;
	return str_starts(name, "L") ? symbol->file : 0;
}

static struct str file_name(const struct namesakes *n, uint32_t file)
{
	return file ? str_basename(str_from(n->symtab->files.items[file - 1])) : STR("");
}

/* Is it only a hash that sets @name apart from other functions? */
static bool is_told_by_hash(struct namesakes *n, struct str name)
{
	buf_clear(&n->own);
	demangle(&n->own, name);
	return without_llvm_hash(name).len < name.len || str_ends(buf_str(&n->own), RUST_CLOSURE);
}

struct distinction {
	bool parameters, file;
	unsigned rank; /* among those that are alike even so */
};

static void distinguish(struct namesakes *n, const struct symbol *own, const struct symbol *other,
			struct distinction *d)
{
	struct str name = symbol_name(own);
	uint32_t file = owning_file(own), other_file = owning_file(other);

	if (!same_signature(n, name, symbol_name(other)))
		d->parameters = true;
	else if (file != other_file)
		d->file = file;
	else if (other->start < own->start && !str_eq(name, symbol_name(other)))
		d->rank += is_told_by_hash(n, name);
	d->rank += other_file < file && str_eq(file_name(n, file), file_name(n, other_file)) &&
		   str_eq(name, symbol_name(other));
}

struct error *namesakes_put_name(struct namesakes *n, const struct symbol *symbol, struct buf *out)
{
	struct distinction d = { 0 };
	struct namesake_search search;
	const struct symbol *other;

	TRY(search_start(n, symbol_name(symbol), &search));
	while ((other = search_next(&search))) {
		if (other->start != symbol->start)
			distinguish(n, symbol, other, &d);
	}
	(d.parameters ? demangle_signature : demangle)(out, symbol_name(symbol));
	if (d.file)
		buf_printf(out, " (%.*s)", STR_ARG(file_name(n, owning_file(symbol))));
	if (d.rank)
		buf_printf(out, "#%u", d.rank + 1);
	return n->own.failed || n->other.failed ? error_nomem() : buf_error(out);
}

/* A mangled name says by itself whether it is static. */
static bool may_be_symbol_of(const struct namesakes *n, const struct symbol *symbol,
			     struct str file)
{
	if (owning_file(symbol))
		return str_eq(file_name(n, symbol->file), file);
	return !file.len || symbol->flags & SYMBOL_LOCAL || is_mangled(symbol_name(symbol));
}

struct error *namesakes_put_inlined(struct namesakes *n, const char *name, struct str file,
				    struct buf *out, enum name_owner *match)
{
	struct namesake_search search;
	const struct symbol *other;
	bool overloaded = false;

	*match = SYMBOLS_NONE;
	TRY(search_start(n, str_from(name), &search));
	while ((other = search_next(&search))) {
		if (!same_signature(n, str_from(name), symbol_name(other))) {
			overloaded = true;
		} else if (may_be_symbol_of(n, other, file)) {
			*match = SYMBOLS_OWN;
			return namesakes_put_name(n, other, out);
		} else {
			*match = SYMBOLS_FOREIGN;
		}
	}
	(overloaded ? demangle_signature : demangle)(out, str_from(name));
	return buf_error(out);
}

void namesakes_release(struct namesakes *n)
{
	free(n->buckets);
	free(n->links);
	buf_release(&n->own);
	buf_release(&n->other);
}
