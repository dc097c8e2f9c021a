#include "capture/latency/match.h"

#include "symbols/demangle.h"

static const char *find_text(struct str in, const char *text)
{
	return memmem(in.ptr, in.len, text, strlen(text));
}

bool is_cold_part(const struct symbol *symbol)
{
	struct str name = symbol_name(symbol);

	return str_ends(name, ".cold") || find_text(name, ".cold.");
}

/* A compiler's copy of a function, made to suit some of its callers, is still that function. */
static struct str without_clone_suffix(struct str name)
{
	static const char *const marks[] = { ".isra.", ".constprop.", ".lto_priv." };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (find_text(name, marks[i]))
			name = str_span(name.ptr, find_text(name, marks[i]));
	return name;
}

/* Is @name that, or that with the arguments of a template or with an ABI tag? */
static bool is_instance(struct str name, struct str wanted)
{
	if (name.len < wanted.len || memcmp(name.ptr, wanted.ptr, wanted.len))
		return false;
	name = str_skip(name, wanted.len);
	return !name.len || (str_starts(name, "[abi:") && str_ends(name, "]")) ||
	       (name.ptr[0] == '<' && str_ends(name, ">") && !find_text(name, ">::"));
}

static bool is_last_component(struct str name, struct str wanted)
{
	return name.len > wanted.len && strchr(":.", name.ptr[name.len - wanted.len - 1]) &&
	       str_eq(str_skip(name, name.len - wanted.len), wanted);
}

enum symbol_match match_symbol(const struct symbol *symbol, struct str wanted, struct buf *name)
{
	struct str whole = symbol_name(symbol), mangled = without_clone_suffix(whole);

	buf_clear(name);
	demangle(name, mangled);
	if (is_cold_part(symbol))
		return MATCH_NONE;
	if (str_eq(whole, wanted))
		return MATCH_FULL;

	/* What is left when the start of a function has been inlined is no call of it. */
	if (find_text(whole, ".part."))
		return MATCH_NONE;
	if (str_eq(mangled, wanted) || is_instance(buf_str(name), wanted))
		return MATCH_FULL;
	return is_last_component(buf_str(name), wanted) ? MATCH_NEAR : MATCH_NONE;
}
