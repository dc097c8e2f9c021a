/* Users' text stays text: each function appends @s so that it means nothing more. */
#pragma once

#include "base/buf.h"

/*
 * For streams and TSV, and reversible: \\, \t, \n, and \xNN for other controls,
 * bidirectional ones too, and for malformed UTF-8. An item of a list has its semicolons escaped
 * too.
 */
void escape_value(struct buf *out, struct str s);
void escape_item(struct buf *out, struct str s);

/* Undoes the above into @out, which may be @s itself. False on an unknown escape. */
bool unescape_value(struct str s, char *out, size_t *len);

/* For a spreadsheet: escape_value(), after an apostrophe if it would be taken for a formula. */
void escape_cell(struct buf *out, struct str s);

/* For people: like escape_value(), but backslashes stay single. */
void escape_terminal(struct buf *out, struct str s);

/* A JSON string, with its quotes, that is also safe in a script element or CDATA. */
void escape_json(struct buf *out, struct str s);

/* For XML content and quoted attributes. What XML cannot hold is spelt \xNN. */
void escape_xml(struct buf *out, struct str s);

/* For Markdown prose and table cells, outside code spans. */
void escape_markdown(struct buf *out, struct str s);

/* One file name: %NN for all but letters, digits and "+,-.=@_", and for a leading "-" or ".". */
void escape_file_name(struct buf *out, struct str s);

/* How many bytes at the start of @s are printable ASCII other than a backslash and @also. */
size_t plain_prefix(struct str s, char also);
