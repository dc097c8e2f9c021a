#include "formats/xml.h"

#include <expat.h>
#include <iconv.h>

/* expat 2.9 deprecates the one whose result may have only 32 bits. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#endif

/* expat copies what it is given, and starts a token afresh with each piece. */
#define PIECE (8 * MIB)

struct xml_parser {
	XML_Parser expat;
	xml_handler *begin, *end;
	void *ctx;
	struct error *err; /* why a handler stopped the parser */
	unsigned long line;
	unsigned depth, text_depth;
	struct buf *text; /* or NULL */
};

static struct str without_namespace(const char *name)
{
	const char *colon = strchr(name, ':');

	return str_from(colon ? colon + 1 : name);
}

struct str xml_attribute(const struct xml_element *e, const char *name)
{
	for (const char **at = e->attributes; *at; at += 2)
		if (str_is_nocase(without_namespace(at[0]), name))
			return str_from(at[1]);
	return STR("");
}

static void stop_on(struct xml_parser *x, struct error *err)
{
	x->err = error_worst(x->err, err);
	if (err)
		XML_StopParser(x->expat, XML_FALSE);
}

static void on_start(void *ctx, const char *name, const char **attributes)
{
	struct xml_parser *x = ctx;
	struct xml_element e = { without_namespace(name), ++x->depth, attributes, NULL };

	if (e.depth > XML_DEPTH_MAX)
		stop_on(x, error_new("nested deeper than the limit of %d levels", XML_DEPTH_MAX));
	if (!x->err)
		stop_on(x, x->begin(x->ctx, &e));
	if (e.text) {
		x->text = e.text;
		x->text_depth = e.depth;
	}
}

static void on_end(void *ctx, const char *name)
{
	struct xml_parser *x = ctx;
	struct xml_element e = { without_namespace(name), x->depth--, NULL, NULL };

	if (x->text && e.depth == x->text_depth) {
		stop_on(x, buf_error(x->text));
		x->text = NULL;
	}
	if (!x->err && x->end)
		stop_on(x, x->end(x->ctx, &e));
}

static void on_text(void *ctx, const char *text, int len)
{
	struct xml_parser *x = ctx;

	if (x->text)
		buf_add(x->text, text, (size_t)len);
}

static void on_entity(void *ctx, const char *name UNUSED, int is_parameter UNUSED,
		      const char *value UNUSED, int len UNUSED, const char *base UNUSED,
		      const char *system UNUSED, const char *public UNUSED,
		      const char *notation UNUSED)
{
	stop_on(ctx, error_new("a DOCTYPE that declares entities is not read; remove it"));
}

/* How expat asks for the encodings of one byte a character that it lacks, such as windows-1252. */
static int on_encoding(void *ctx UNUSED, const char *name, XML_Encoding *info)
{
	iconv_t converter = iconv_open("WCHAR_T", name);

	if ((intptr_t)converter == -1)
		return XML_STATUS_ERROR;
	for (size_t i = 0; i < ARRAY_SIZE(info->map); i++) {
		wchar_t code = 0;
		char byte = (char)i, *in = &byte, *out = (char *)&code;
		size_t in_len = 1, out_len = sizeof(code);

		iconv(converter, &in, &in_len, &out, &out_len);
		info->map[i] = out_len ? -1 : (int)code;
	}
	iconv_close(converter);
	return XML_STATUS_OK;
}

static enum XML_Error run_expat(struct xml_parser *x, const char *encoding, struct str rest,
				bool whole)
{
	enum XML_Error status;

	x->expat = XML_ParserCreate(encoding);
	if (!x->expat)
		return XML_ERROR_NO_MEMORY;
	XML_SetUserData(x->expat, x);
	XML_SetElementHandler(x->expat, on_start, on_end);
	XML_SetCharacterDataHandler(x->expat, on_text);
	XML_SetEntityDeclHandler(x->expat, x->end ? on_entity : NULL);
	XML_SetUnknownEncodingHandler(x->expat, on_encoding, NULL);
	do {
		size_t len = MIN(rest.len, PIECE);

		XML_Parse(x->expat, rest.ptr, (int)len, whole && len == rest.len);
		status = XML_GetErrorCode(x->expat);
		rest = str_skip(rest, len);
	} while (rest.len && !status);
	x->line = XML_GetCurrentLineNumber64(x->expat);
	XML_ParserFree(x->expat);
	return status;
}

static struct error *parse(struct xml_parser *x, const struct input *in, struct str text,
			   bool whole)
{
	struct str xml = str_trim(text);
	enum XML_Error status = run_expat(x, NULL, xml, whole);

	/* The declaration is of the file, and the input may have turned that into text since. */
	if (status == XML_ERROR_INCORRECT_ENCODING)
		status = run_expat(x, "UTF-8", xml, whole);
	if (status == XML_ERROR_NO_MEMORY && !x->err)
		x->err = error_nomem();
	if (status && !x->err)
		x->err = error_new("not valid XML: %s", XML_ErrorString(status));
	return error_at(x->err, "%s: line %lu", input_name(in),
			str_count(str_span(text.ptr, xml.ptr), '\n') + x->line);
}

struct error *xml_read(struct result_file *file, xml_handler *begin, xml_handler *end, void *ctx)
{
	struct str text;

	TRY(result_slurp(file, &text));
	return parse(&(struct xml_parser){ .begin = begin, .end = end, .ctx = ctx }, file->in, text,
		     true);
}

struct error *xml_read_start(const struct input *in, struct str text, bool whole,
			     xml_handler *begin, void *ctx)
{
	return parse(&(struct xml_parser){ .begin = begin, .ctx = ctx }, in, text, whole);
}
