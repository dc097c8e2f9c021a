/* A flame graph: one SVG file, which a browser can also zoom and search. */
#pragma once

#include "model/calltree.h"
#include "stream/output.h"

struct flame {
	const struct calltree *tree; /* arranged */
	const struct view *view;     /* says what the weights are */
	bool differential;	     /* colour by the change from the base */
	struct str title;
	const char *statement; /* or NULL */
	const strvec *remarks; /* go above the graph, after the statement */
};

struct error *render_flame(struct output *out, const struct flame *f);
