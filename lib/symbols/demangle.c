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

static bool expand(struct buf *out, const char *mangled, int options,
		   int (*demangler)(const char *, int, demangle_callbackref, void *))
{
	struct expansion e = { .out = out };
	size_t before = out->len;

	if (demangler(mangled, options, collect, &e) && e.len <= DEMANGLED_MAX)
		return true;
	out->len = before;
	return false;
}

struct str without_llvm_hash(struct str name)
{
	static const char *const marks[] = { ".llvm.", ".__uniq." };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = memmem(name.ptr, name.len, marks[i], strlen(marks[i]));

		if (mark && mark > name.ptr)
			name = str_span(name.ptr, mark);
	}
	return name;
}

static void demangle_with(struct buf *out, struct str name, int options)
{
	char *mangled;

	name = without_llvm_hash(name);
	if (!is_mangled(name)) {
		buf_put_str(out, name);
		return;
	}
	mangled = str_dup(name);
	if (!mangled) {
		out->failed = true;
		return;
	}
	/* Rust's older names are valid C++ too, with the hash as the last component. */
	if (!expand(out, mangled, DMGL_ANSI, rust_demangle_callback)) {
		*strchrnul(mangled, '.') = '\0'; /* a clone is part of its function */
		if (!expand(out, mangled, options, cplus_demangle_v3_callback))
			buf_put_str(out, name);
	}
	free(mangled);
}

void demangle(struct buf *out, struct str name)
{
	demangle_with(out, name, DMGL_ANSI);
}

void demangle_signature(struct buf *out, struct str name)
{
	demangle_with(out, name, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}
