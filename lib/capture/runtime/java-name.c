#include "capture/runtime/java-name.h"

static bool starts_address(struct str rest)
{
	return str_starts(rest, "/0x") || str_starts(rest, "+0x");
}

void java_put_class(struct buf *out, struct str name)
{
	for (; name.len && !starts_address(name); name = str_skip(name, 1))
		buf_add(out, name.ptr[0] == '/' ? "." : name.ptr, 1);
}

static struct str take_type(struct str *signature)
{
	static const char *const primitives[] = { "Bbyte", "Cchar", "Ddouble", "Ffloat",
						  "Iint",  "Jlong", "Sshort",  "Zboolean" };
	char letter = signature->ptr[0];
	struct str name;

	*signature = str_skip(*signature, 1);
	if (letter == 'L' && str_split(signature, ';', &name))
		return str_basename(name);
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (primitives[i][0] == letter)
			return str_from(primitives[i] + 1);
	return STR("?");
}

void java_put_parameters(struct buf *out, struct str signature)
{
	const char *separator = "";

	str_eat(&signature, "(");
	buf_putc(out, '(');
	while (signature.len && !str_starts(signature, ")")) {
		size_t dimensions = 0;

		while (signature.len > 1 && str_eat(&signature, "["))
			dimensions++;
		buf_puts(out, separator);
		buf_put_str(out, take_type(&signature));
		while (dimensions--)
			buf_puts(out, "[]");
		separator = ", ";
	}
	buf_putc(out, ')');
}
