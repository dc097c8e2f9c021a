#include "symbols/demangle.h"

#include <libiberty/demangle.h>

/* Beyond this a name is left mangled. Substitutions can make a short one expand without end. */
#define DEMANGLED_MAX (32 * KIB)

struct expansion {
	struct buf *out;
	size_t len;
};

static void collect(const char *text, size_t len, void *ctx)
{
	struct expansion *e = ctx;

	e->len += len;
	if (e->len <= DEMANGLED_MAX)
		buf_add(e->out, text, len);
}

static bool expand(struct buf *out, const char *mangled,
		   int (*demangler)(const char *, int, demangle_callbackref, void *))
{
	struct expansion e = { .out = out };
	size_t before = out->len;

	if (demangler(mangled, DMGL_ANSI, collect, &e) && e.len <= DEMANGLED_MAX)
		return true;
	out->len = before;
	return false;
}

/* LLVM makes local names unique with a hash, which differs from build to build. */
static struct str without_hash(struct str name)
{
	static const char *const marks[] = { ".llvm.", ".__uniq." };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = memmem(name.ptr, name.len, marks[i], strlen(marks[i]));

		if (mark && mark > name.ptr)
			name = str_span(name.ptr, mark);
	}
	return name;
}

void demangle(struct buf *out, struct str name)
{
	char *mangled;

	name = without_hash(name);
	if (!str_starts(name, "_Z") && !str_starts(name, "_R")) {
		buf_put_str(out, name);
		return;
	}
	mangled = str_dup(name);
	if (!mangled)
		out->failed = true;
	/* Rust's older names are valid C++ too, with the hash as the last component. */
	else if (!expand(out, mangled, rust_demangle_callback) &&
		 !expand(out, mangled, cplus_demangle_v3_callback))
		buf_put_str(out, name);
	free(mangled);
}
