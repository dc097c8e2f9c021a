/* Base64 as in RFC 4648, with padding. */
#pragma once

#include "base/buf.h"

void base64_encode(struct buf *out, struct str bytes);

/*
 * Decodes @text to @out, which has room for as many bytes and may be the text
 * itself. Padding is optional. False if anything else is amiss.
 */
bool base64_decode(struct str text, char *out, size_t *len);
