/* XML as events, on expat. Names lose their namespace, and match in any letter case. */
#pragma once

#include "formats/format.h"

enum { XML_DEPTH_MAX = 128 };

struct xml_element {
	struct str name;
	unsigned depth;		 /* 1 for the outermost */
	const char **attributes; /* NULL at its end */
	struct buf *text;	 /* at its start, set this to have the text in it appended there */
};

typedef struct error *xml_handler(void *ctx, struct xml_element *e);

/* Reads all of @file. An error from a handler stops that, and gets the file and line. */
struct error *xml_read(struct result_file *file, xml_handler *begin, xml_handler *end, void *ctx);

/* The same for @text, which is the start of @in or the @whole of it. */
struct error *xml_read_start(const struct input *in, struct str text, bool whole,
			     xml_handler *begin, void *ctx);

/* Is it called one of the space-separated @names? */
static inline bool xml_is(const struct xml_element *e, const char *names)
{
	return str_is_among(e->name, names);
}

/* Empty if there is none. */
struct str xml_attribute(const struct xml_element *e, const char *name);
