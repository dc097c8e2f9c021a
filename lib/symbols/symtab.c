#include "symbols/symtab.h"

/* How many aliases, labels and inner functions may lie between an address and its function. */
enum { LOOK_BACK_MAX = 4096 };

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

static void sort_by_digit(const struct symbol *from, struct symbol *to, size_t len, unsigned shift)
{
	size_t next[RADIX + 1] = { 0 };

	for (size_t i = 0; i < len; i++)
		next[(from[i].start >> shift) % RADIX + 1]++;
	for (size_t digit = 1; digit < RADIX; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < len; i++)
		to[next[(from[i].start >> shift) % RADIX]++] = from[i];
}

/* A radix sort, since a large program has 100,000 symbols of which a profile asks for few. */
static bool sort_by_start(struct symtab *t)
{
	struct symbol *items = t->symbols.items, *spare;
	size_t len = t->symbols.len;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < len; i++) {
		varying |= items[i].start ^ items[0].start;
		sorted &= items[i - 1].start <= items[i].start;
	}
	if (sorted)
		return true;
	spare = reallocarray(NULL, len, sizeof(*spare));
	if (!spare)
		return false;
	for (unsigned shift = 0; shift < 64 && varying >> shift; shift += RADIX_BITS) {
		sort_by_digit(items, spare, len, shift);
		t->symbols.items = spare;
		spare = items;
		items = t->symbols.items;
	}
	t->symbols.capacity = len;
	free(spare);
	return true;
}

bool symtab_sort(struct symtab *t)
{
	uint64_t covered = 0;

	if (!sort_by_start(t))
		return false;
	vec_for_each(symbol, &t->symbols) {
		if (symbol->start < covered)
			symbol->flags |= SYMBOL_NESTED;
		if (!(symbol->flags & SYMBOL_UNSIZED))
			covered = MAX(covered, symbol->start + symbol->size);
	}
	return true;
}

struct str symbol_name(const struct symbol *symbol)
{
	const char *name = symbol->name;

	return (struct str){ name, symbol->name_len ? symbol->name_len : strcspn(name, "@") };
}

static bool is_obsolete(const struct symbol *symbol)
{
	const char *version = symbol->name_len ? NULL : strchr(symbol->name, '@');

	return symbol->flags & SYMBOL_OBSOLETE || (version && version[1] != '@');
}

static size_t underscores(struct str name)
{
	size_t count = 0;

	while (count < name.len && name.ptr[count] == '_')
		count++;
	return count;
}

/* Negative if @a is the better known name: puts, not _IO_puts; free, not cfree. */
static int compare_aliases(const struct symtab *t, const struct symbol *a, const struct symbol *b)
{
	struct str x = symbol_name(a), y = symbol_name(b);
	int weak = COMPARE(a->flags & SYMBOL_WEAK, b->flags & SYMBOL_WEAK);
	const int criteria[] = {
		COMPARE(a->flags & SYMBOL_LOCAL, b->flags & SYMBOL_LOCAL),
		t->weak_is_alias ? weak : 0,
		COMPARE(underscores(x), underscores(y)),
		COMPARE(is_obsolete(a), is_obsolete(b)),
		weak,
		COMPARE(x.len, y.len),
	};

	for (size_t i = 0; i < ARRAY_SIZE(criteria); i++) {
		if (criteria[i])
			return criteria[i];
	}
	return str_compare(x, y);
}

/* How many symbols start at or before @addr. */
static size_t count_up_to(const struct symtab *t, uint64_t addr)
{
	size_t low = 0, high = t->symbols.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (t->symbols.items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The best that holds @addr, of the symbol at @last and those before it that start there too. */
static const struct symbol *best_alias(const struct symtab *t, size_t last, uint64_t addr)
{
	const struct symbol *items = t->symbols.items, *best = &items[last];

	for (size_t i = last; i-- && items[i].start == best->start && last - i < LOOK_BACK_MAX;) {
		if (addr - items[i].start < items[i].size &&
		    (items[i].flags & SYMBOL_UNSIZED) == (best->flags & SYMBOL_UNSIZED) &&
		    compare_aliases(t, &items[i], best) < 0)
			best = &items[i];
	}
	return best;
}

const struct symbol *symtab_find(const struct symtab *t, uint64_t addr)
{
	size_t count = count_up_to(t, addr);

	for (size_t i = count; i-- && count - i <= LOOK_BACK_MAX;) {
		const struct symbol *symbol = &t->symbols.items[i];
		bool nested = symbol->flags & SYMBOL_NESTED;
		/* Without a size, what starts within a function is only a label. */
		bool label = symbol->flags & SYMBOL_UNSIZED && (nested || i + 1 < count);

		if (!label && addr - symbol->start < symbol->size)
			return best_alias(t, i, addr);
		if (!nested)
			break;
	}
	return NULL;
}

uint64_t symtab_end_of(const struct symtab *t, const struct symbol *symbol)
{
	size_t next = count_up_to(t, symbol->start);
	uint64_t end = symbol->start + symbol->size;

	if (symbol->flags & SYMBOL_UNSIZED && next < t->symbols.len)
		return MIN(end, t->symbols.items[next].start);
	return end;
}
