#include "report/flame.h"

#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "model/calltree.h"
#include "table/wrap.h"

EMBED_FILE(search_script, "lib/report/search.js");
EMBED_FILE(flame_script, "lib/report/flame.js");

/* In pixels. The script reads those that it needs from the graph. */
enum { WIDTH = 1200, MARGIN = 10, ROW = 17, TITLE_Y = 24, PADDING = 3 };
#define GRAPH_WIDTH (WIDTH - 2 * MARGIN)
#define CHARACTER 7.25
#define GAP 1.0

#define LEAST_SHARE 0.00005
#define BYTES_MAX (2600 * KIB)

enum {
	FRAMES_MAX = 16000,
	TITLE_WIDTH = 84, /* in characters; the controls take the rest */
	PROSE_WIDTH = 160,
	UPRIGHT_ROWS = 44, /* a taller graph hangs down, so that its root is on the first screen */
};

static const char style[] = "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#111}"
			    "#title{font-size:15px;font-weight:bold}"
			    ".note{fill:#555}"
			    "#frames g{cursor:pointer}"
			    "#frames g:hover rect{stroke:#000}"
			    "#frames text{pointer-events:none}"
			    ".match rect{fill:#d070f0}.above{opacity:.5}.hidden{display:none}"
			    "#reset{cursor:pointer;fill:#05c}";

struct drawing {
	const struct flame *flame;
	struct buf *out;
	double total;
	double greatest_change;
	size_t top, rows;
	struct calltree tree;
};

static void put_change_colour(const struct drawing *c, const struct callnode *node)
{
	double change = callnode_change(node);

	if (change == 0)
		buf_puts(c->out, "#dcdcdc");
	else
		buf_printf(c->out, "hsl(%d,85%%,%.0f%%)", change > 0 ? 2 : 215,
			   88 - 26 * sqrt(fabs(change) / c->greatest_change));
}

const char *flame_legend(bool differential)
{
	if (differential)
		return "Widths are those of an average run of the target. Red takes more than in the base, "
		       "blue less; grey is within the noise.";
	return "Red is a program, yellow a library, blue the kernel, and grey has no name.";
}

enum code_kind code_kind(const struct function *f)
{
	if (!f->dso.len)
		return CODE_LABEL;
	if (frame_is_unnamed(f->name))
		return CODE_UNNAMED;
	if (str_is_among(f->dso, "[java] [jit] [anon]"))
		return CODE_PROGRAM;
	if (str_is(f->dso, "[vdso]"))
		return CODE_LIBRARY;
	if (str_starts(f->dso, "[") || str_ends(f->dso, ".ko"))
		return CODE_KERNEL;
	return memmem(f->dso.ptr, f->dso.len, ".so", 3) ? CODE_LIBRARY : CODE_PROGRAM;
}

static struct function function_of(const struct callnode *node)
{
	return node->f ? node->f->function : (struct function){ STR("all"), STR("") };
}

/* A hue for each kind of code, varied by the name, so that a function looks the same anywhere. */
static void put_kind_colour(const struct drawing *c, struct function f)
{
	enum code_kind kind = code_kind(&f);
	unsigned hash = (unsigned)hash_bytes(f.name.ptr, f.name.len);
	unsigned hue = kind == CODE_KERNEL ? 196 : kind == CODE_LIBRARY ? 36 : 6;
	unsigned saturation = kind >= CODE_UNNAMED ? 0 : 78;

	buf_printf(c->out, "hsl(%u,%u%%,%u%%)", hue + hash % 18, saturation,
		   (saturation ? 64 : 76) + hash / 18 % 10);
}

static void put_label(struct buf *out, struct str name, double width)
{
	size_t room = (size_t)(fmax(0, width - 2 * PADDING) / CHARACTER);

	if (utf8_count(name) <= room) {
		escape_xml(out, name);
	} else if (room >= 3) {
		escape_xml(out, utf8_prefix(name, room - 2));
		buf_puts(out, "..");
	}
}

static void put_details(const struct drawing *c, const struct callnode *node)
{
	const struct view *v = c->flame->view;
	double weight = node->weight[SIDE_TARGET], before = node->weight[SIDE_BASE];

	buf_puts(c->out, " (");
	if (function_of(node).dso.len) {
		escape_xml(c->out, function_of(node).dso);
		buf_puts(c->out, ", ");
	}
	escape_xml(c->out, str_from(view_amount(v, weight).text));
	buf_printf(c->out, ", %.2f%%", 100 * weight / c->total);
	if (c->flame->differential && before > 0)
		buf_printf(c->out, "; %+.1f%% from the base", 100 * (weight / before - 1));
	else if (c->flame->differential)
		buf_puts(c->out, "; new");
	buf_putc(c->out, ')');
}

static void put_frame(const struct drawing *c, const struct callnode *node)
{
	struct str name = function_of(node).name;
	double start = node->start / c->total, share = node->weight[SIDE_TARGET] / c->total;
	double x = MARGIN + start * GRAPH_WIDTH, width = share * GRAPH_WIDTH;
	size_t row = c->rows > UPRIGHT_ROWS ? node->depth : c->rows - 1 - node->depth;
	size_t y = c->top + row * ROW;

	buf_printf(c->out, "<g data-at=\"%.8f %.8f %u\" data-name=\"", start, share, node->depth);
	escape_xml(c->out, name);
	buf_puts(c->out, "\"><title>");
	escape_xml(c->out, name);
	put_details(c, node);
	buf_printf(c->out,
		   "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"", x, y,
		   width - fmin(GAP, width / 4), ROW - 1);
	if (c->flame->differential)
		put_change_colour(c, node);
	else
		put_kind_colour(c, function_of(node));
	buf_printf(c->out, "\" rx=\"2\"/><text x=\"%.2f\" y=\"%zu\">", x + PADDING, y + 12);
	put_label(c->out, name, width);
	buf_puts(c->out, "</text></g>\n");
}

static void put_text(struct buf *out, const char *attribute, size_t y, struct str text)
{
	buf_printf(out, "<text %s x=\"%d\" y=\"%zu\">", attribute, MARGIN, y);
	escape_xml(out, text);
	buf_puts(out, "</text>\n");
}

/* Returns the y of the next one. */
static size_t put_note(struct buf *out, size_t y, struct str text)
{
	for (; text.len; y += ROW)
		put_text(out, "class=\"note\"", y, take_line(&text, PROSE_WIDTH));
	return y;
}

static bool is_drawn(const struct drawing *c, const struct callnode *node)
{
	return !node->depth || node->weight[SIDE_TARGET] >= c->tree.least * c->total;
}

static void measure(struct drawing *c)
{
	c->total = c->tree.nodes.len ? c->tree.nodes.items[0].weight[SIDE_TARGET] : 0;
	c->rows = 0;
	vec_for_each(node, &c->tree.nodes) {
		if (is_drawn(c, node))
			c->rows = MAX(c->rows, (size_t)node->depth + 1);
		c->greatest_change = fmax(c->greatest_change, fabs(callnode_change(node)));
	}
}

/* Writes all that comes before the frames. */
static void put_head(struct drawing *c)
{
	struct buf notes = { 0 };
	struct str rest = c->flame->title, title = take_line(&rest, TITLE_WIDTH);
	size_t y = put_note(&notes, TITLE_Y + ROW + ROW / 2, rest), height;

	y = put_note(&notes, y, str_from(c->flame->statement));
	vec_for_each(remark, c->flame->remarks)
		y = put_note(&notes, y, str_from(*remark));
	if (c->tree.too_deep && c->rows > CALLTREE_DEPTH_MAX)
		y = put_note(&notes, y, STR("frames above the first 4096 are not drawn"));
	if (c->tree.least > LEAST_SHARE) {
		char note[64];

		snprintf(note, sizeof(note), "frames under %.2f%% are not drawn",
			 100 * c->tree.least);
		y = put_note(&notes, y, str_from(note));
	}
	c->top = y + ROW;
	height = c->top + c->rows * ROW + MARGIN;
	buf_printf(c->out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" "
		   "viewBox=\"0 0 %d %zu\">\n<style>%s</style>\n"
		   "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		   WIDTH, height, style);
	put_text(c->out, "id=\"title\"", TITLE_Y, title);
	buf_put_str(c->out, buf_str(&notes));
	put_text(c->out, "id=\"details\"", y + ROW / 2,
		 c->flame->differential ? STR("") : str_from(flame_legend(false)));
	buf_printf(c->out, "<g id=\"frames\" data-layout=\"%d %d %g %g\">\n", MARGIN, PADDING,
		   CHARACTER, GAP);
	c->out->failed |= notes.failed;
	buf_release(&notes);
}

/* The narrowest frames give way until the file is small enough for a browser. */
static struct error *draw(struct drawing *c)
{
	size_t start = c->out->len;

	TRY(calltree_build(&c->tree, c->flame->paths));
	for (;; c->tree.least *= 2) {
		measure(c);
		put_head(c);
		vec_for_each(node, &c->tree.nodes)
			if (is_drawn(c, node) && c->out->len - start <= BYTES_MAX)
				put_frame(c, node);
		if (c->out->len - start <= BYTES_MAX || c->rows <= 1)
			break;
		c->out->len = start;
	}
	buf_printf(c->out, "</g>\n<script><![CDATA[\n%s%s]]></script>\n</svg>\n", search_script,
		   flame_script);
	return buf_error(c->out);
}

struct error *render_flame(struct output *out, const struct flame *f)
{
	struct drawing c = { .flame = f,
			     .out = output_buf(out),
			     .tree = { .least = LEAST_SHARE, .most = FRAMES_MAX } };
	struct error *err = draw(&c);

	calltree_release(&c.tree);
	return err;
}
