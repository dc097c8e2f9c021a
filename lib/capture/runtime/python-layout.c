#include "capture/runtime/python-layout.h"

enum { MAJOR = 3, FIRST_MINOR = 11, FIRST_SELF_DESCRIBING = 13, FREE_THREADED_AT = 16 };

/* No structure that we read is larger, but for the interpreter's own. */
enum { OFFSET_MAX = 1024 };

/*
 * Up to 3.12 these are the offsets. From 3.13 on, _PyRuntime starts with a table
 * of offsets for debuggers, and these are the places in that table.
 */
static const struct python_offsets
	versions[] = {
		/* clang-format off */
	/*	    interpreters  threads       frames              objects, strings         code */
	/* 3.11 */ { 40,  0, 16,    8, 160,  56,   48,  32,  56,  68,    8,  32,  16,  32,  48,
		     112, 128, 136,  72, 184 },
	/* 3.12 */ { 40,  0, 72,    8, 144,  56,    8,   0,  56,  70,    8,  32,  16,  32,  40,
		     112, 128, 136,  68, 192 },
	/* 3.13 */ { 40, 64, 72,  168, 200, 184,  232, 240, 248, 264,  360, 528, 552, 544, 560,
		     280, 296, 304, 312, 344 },
	/* 3.14 */ { 40, 64, 72,  192, 224, 208,  256, 264, 272, 288,  408, 608, 632, 624, 640,
		     320, 336, 344, 352, 384 },
		/* clang-format on */
	};

static bool read_debug_offsets(struct str table, struct python_layout *l)
{
	uint16_t offsets[sizeof(l->offsets) / sizeof(uint16_t)];

	memcpy(offsets, &l->offsets, sizeof(offsets));
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		offsets[i] = (uint16_t)field_at(table, offsets[i], sizeof(uint64_t));
	memcpy(&l->offsets, offsets, sizeof(offsets));
	l->free_threaded = field_at(table, FREE_THREADED_AT, sizeof(uint64_t));
	return str_starts(table, "xdebugpy") && l->offsets.code_bytecode < OFFSET_MAX &&
	       l->offsets.code_bytecode > l->offsets.code_lines;
}

enum python_support python_layout_find(const struct remote_file *f, struct python_layout *out)
{
	uint64_t version;

	*out = (struct python_layout){ .code_type = remote_file_symbol(f, "PyCode_Type") };
	if (!out->code_type)
		return NOT_PYTHON;
	out->string_type = remote_file_symbol(f, "PyUnicode_Type");
	out->runtime = remote_file_symbol(f, "_PyRuntime");
	version = field_at(remote_file_bytes(f, remote_file_symbol(f, "Py_Version")), 0, 4);
	out->minor = version >> 16 & 0xff;
	if (!out->runtime || version >> 24 != MAJOR ||
	    out->minor - FIRST_MINOR >= ARRAY_SIZE(versions))
		return PYTHON_UNSUPPORTED;
	out->offsets = versions[out->minor - FIRST_MINOR];
	if (out->minor >= FIRST_SELF_DESCRIBING &&
	    !read_debug_offsets(remote_file_bytes(f, out->runtime), out))
		return PYTHON_UNSUPPORTED;
	return PYTHON_SUPPORTED;
}
