/* A flame graph: one SVG file, which a browser can also zoom and search. */
#pragma once

#include "model/callpaths.h"
#include "stream/output.h"

struct flame {
	const struct callpaths *paths;
	const struct view *view; /* says what the weights are */
	bool differential;	 /* colour by the change from the base */
	struct str title;
	const char *statement; /* or NULL */
	const strvec *remarks; /* go above the graph, after the statement */
};

struct error *render_flame(struct output *out, const struct flame *f);

/* What the colours mean. */
const char *flame_legend(bool differential);

/* What decides a frame's colour. The page's script knows them by number. */
enum code_kind { CODE_PROGRAM, CODE_LIBRARY, CODE_KERNEL, CODE_UNNAMED, CODE_LABEL };

enum code_kind code_kind(const struct function *f);
