#include "report/tree.h"

#include <math.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "model/calltree.h"
#include "report/cells.h"
#include "report/flame.h"
#include "stream/system-frame.h"

#define USUAL_LEAST 0.005
#define TINY_LEAST 1e-9
#define RAISE 1.1

/* A function is joined to its only callee if that has this much of its weight. */
#define CHAIN_SHARE 0.99

enum {
	BAR = 10,
	INDENT = 2,
	NAME_LEAST = 24, /* columns that a deep row keeps for its name */
	GUTTER = 2,
	ARROW = sizeof(" > ") - 1,
	MORE = sizeof(" > 100 more") - 1,
	NODES_A_ROW = 64, /* as many as a limit on rows may need */
};

struct tree_writer {
	struct sheet *sheet;
	const struct tree_request *request;
	struct calltree tree;
	bool upward;	     /* a row's children are its callers */
	bool *shown;	     /* for each node */
	double scale;	     /* the weight of a whole bar */
	size_t room;	     /* for the last column; SIZE_MAX off a terminal */
	VEC(bool) continues; /* for each level above this row: does a sibling follow? */
	VEC(const struct callnode *) chain;
	struct buf text, name;
};

static const struct callnode *node_at(const struct tree_writer *w, size_t index)
{
	return &w->tree.nodes.items[index];
}

/* What a row is ranked by. */
static double size_of(const struct tree_writer *w, const struct callnode *node)
{
	return w->request->added ? callnode_change(node) : node->weight[SIDE_TARGET];
}

/* The first node that is shown among @index and its later siblings, which stop at @end. */
static size_t next_shown(const struct tree_writer *w, size_t index, size_t end)
{
	while (index < end && !w->shown[index])
		index = node_at(w, index)->end;
	return index;
}

/* A caller of what grew is shown too, even if it made up for that elsewhere. */
static void choose_nodes(struct tree_writer *w)
{
	double least = w->tree.least * node_at(w, 0)->weight[SIDE_TARGET];

	for (size_t i = w->tree.nodes.len; i--;) {
		const struct callnode *node = node_at(w, i);

		w->shown[i] =
			size_of(w, node) >= least || next_shown(w, i + 1, node->end) < node->end;
		w->scale = fmax(w->scale, i ? size_of(w, node) : least);
	}
}

static bool has_most_of(const struct callnode *child, const struct callnode *node)
{
	return child->weight[SIDE_TARGET] >= CHAIN_SHARE * node->weight[SIDE_TARGET] &&
	       child->weight[SIDE_BASE] >= CHAIN_SHARE * node->weight[SIDE_BASE];
}

static bool is_own_code(const struct function *f)
{
	return code_kind(f) <= CODE_LIBRARY && !frame_is_system(f->name, f->dso);
}

/*
 * A row that is too long shows its end, which for a wait is always the same part of the kernel.
 * So it ends with the keys of --by instead, or with the program's own last function.
 */
static void split_chain(struct tree_writer *w)
{
	size_t width = 0, keys = 0, own = 0;

	for (size_t i = 0; i < w->chain.len; i++) {
		const struct callnode *node = w->chain.items[i];

		width += node->f->function.name.len + ARROW;
		keys += node->depth <= w->tree.labels;
		own = !w->upward && is_own_code(&node->f->function) ? i + 1 : own;
	}
	if (width > w->room && (keys || own))
		w->chain.len = keys ?: own;
}

/* Gathers the nodes of the row that starts at @index, and returns the last of them. */
static size_t follow_chain(struct tree_writer *w, size_t index)
{
	const struct callnode *first = node_at(w, index);

	for (w->chain.len = 0;;) {
		const struct callnode *node = node_at(w, index);
		size_t child = next_shown(w, index + 1, node->end);

		w->text.failed |= !vec_push(&w->chain, node);
		if (!sheet_is_for_people(w->sheet) || child == node->end ||
		    next_shown(w, node_at(w, child)->end, node->end) < node->end ||
		    !has_most_of(node_at(w, child), first))
			break;
		index = child;
	}
	if (w->text.failed)
		return index;
	split_chain(w);
	return (size_t)(vec_last(&w->chain) - node_at(w, 0));
}

static size_t count_rows(struct tree_writer *w, size_t parent)
{
	size_t end = node_at(w, parent)->end, rows = 0;

	for (size_t i = parent + 1; (i = next_shown(w, i, end)) < end; i = node_at(w, i)->end)
		rows += 1 + count_rows(w, follow_chain(w, i));
	return rows;
}

static void put_bar(struct tree_writer *w, double size)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	long length = lround(8 * BAR * fmax(0, size) / w->scale);

	buf_clear(&w->text);
	for (; length >= 8; length -= 8)
		buf_puts(&w->text, "█");
	buf_puts(&w->text, eighths[length]);
	sheet_tone(w->sheet, w->request->added ? TONE_BAD : TONE_DOUBTFUL);
	sheet_text(w->sheet, buf_str(&w->text));
}

/* Where the row is too deep for the terminal, the outermost levels give way to their number. */
static void put_guides(struct tree_writer *w)
{
	size_t levels = w->continues.len ? w->continues.len - 1 : 0, first = 1;
	size_t fit = (MAX(w->room, NAME_LEAST + 8) - NAME_LEAST) / INDENT;

	if (levels > fit) {
		first += levels - fit + 2;
		buf_printf(&w->text, "%-3zu ", first - 1);
	}
	for (size_t i = first; i < levels; i++)
		buf_puts(&w->text, w->continues.items[i] ? "│ " : "  ");
	if (levels)
		buf_puts(&w->text, vec_last(&w->continues) ? "├ " : "└ ");
}

static struct str name_at(struct tree_writer *w, size_t index)
{
	buf_clear(&w->name);
	escape_terminal(&w->name, w->chain.items[index]->f->function.name);
	buf_puts(&w->name, w->chain.items[index]->recursive ? " (recursive)" : "");
	return buf_str(&w->name);
}

/* How many names fit in @room, from the end of the chain that is nearest to the leaves. */
static size_t names_that_fit(struct tree_writer *w, size_t room)
{
	size_t len = w->chain.len, count = 0, used = 0;

	for (; count < len; count++) {
		used += utf8_width(name_at(w, w->upward ? count : len - 1 - count));
		if (used + (count + 1 < len ? MORE : 0) > room)
			break;
		used += ARROW;
	}
	return MAX(count, 1);
}

static void put_chain(struct tree_writer *w)
{
	bool reverse = w->upward;
	size_t room, shown, rest;

	buf_clear(&w->text);
	put_guides(w);
	room = w->room - MIN(w->room, utf8_width(buf_str(&w->text)));
	shown = names_that_fit(w, room);
	rest = w->chain.len - shown;
	if (rest && !reverse)
		buf_printf(&w->text, "%zu more > ", rest);
	for (size_t i = 0; i < shown; i++) {
		buf_puts(&w->text, !i ? "" : reverse ? " < " : " > ");
		utf8_shorten(&w->text, name_at(w, reverse ? i : rest + i),
			     room - MIN(room, rest ? MORE : 0));
	}
	if (rest && reverse)
		buf_printf(&w->text, " < %zu more", rest);
	sheet_text(w->sheet, buf_str(&w->text));
}

static void put_change(struct tree_writer *w, const double weight[SIDES])
{
	double change = weight[SIDE_TARGET] - weight[SIDE_BASE];

	sheet_real(w->sheet, change, "%s%s", change > 0 ? "+" : "",
		   view_amount(w->request->view, change).text);
}

static void put_figures(struct tree_writer *w, const struct callnode *node, const double *self)
{
	double total = node_at(w, 0)->weight[SIDE_TARGET], weight = node->weight[SIDE_TARGET];
	double before = node->weight[SIDE_BASE];
	struct sheet *s = w->sheet;

	if (w->request->added) {
		put_change(w, node->weight);
		put_change(w, self);
		render_change(s, percent_of(weight - before, before));
	} else {
		sheet_percent(s, 100 * weight / total);
		sheet_percent(s, 100 * self[SIDE_TARGET] / total);
		sheet_real(s, weight, "%s", view_amount(w->request->view, weight).text);
	}
}

static void put_row(struct tree_writer *w, const struct callnode *node)
{
	static const double nothing[SIDES], unknown[SIDES] = { NAN, NAN };
	bool has_leaf =
		w->chain.items[0]->depth <= w->tree.labels + 1 && node->depth > w->tree.labels;

	/* From the leaves, all that a first function has is its own. Callers have no self. */
	if (w->request->view->kind == VIEW_CALLERS)
		put_figures(w, node, unknown);
	else
		put_figures(w, node,
			    !w->tree.reverse ? node->self :
			    has_leaf	     ? node->weight :
					       nothing);
	put_bar(w, size_of(w, node));
	put_chain(w);
	sheet_count(w->sheet, node->depth - 1);
	sheet_text(w->sheet, node->f->function.name);
	sheet_text(w->sheet, node->f->function.dso);
	sheet_flag(w->sheet, node->recursive);
}

static void put_children(struct tree_writer *w, size_t parent)
{
	size_t end = node_at(w, parent)->end, next;

	for (size_t i = next_shown(w, parent + 1, end); i < end && !w->text.failed; i = next) {
		size_t last = follow_chain(w, i);

		next = next_shown(w, node_at(w, i)->end, end);
		w->text.failed |= !vec_push(&w->continues, next < end);
		if (w->text.failed)
			return;
		put_row(w, node_at(w, last));
		put_children(w, last);
		w->continues.len--;
	}
}

static void put_table(struct tree_writer *w)
{
	const struct view *v = w->request->view;
	bool added = w->request->added, timed = view_is_timed(v);
	const struct column columns[] = {
		{ added ? "added" : "total", added ? "Added" : "Total", true },
		{ "self", v->kind == VIEW_CALLERS ? NULL : "Self", true },
		{ added ? "change" : "period",
		  added ? "Change" :
		  timed ? "Time" :
			  NULL,
		  true },
		{ NULL, "", false },
		{ NULL, w->upward ? "Function, and its callers" : "Function", false },
		{ .key = "depth" },
		{ .key = "name" },
		{ .key = "dso" },
		{ .key = "recursive" },
		{ 0 },
	};

	sheet_table(w->sheet, "tree", columns);
	if (w->tree.nodes.len)
		put_children(w, 0);
	sheet_end_table(w->sheet);
}

static struct error *write_tree(struct tree_writer *w)
{
	size_t limit = w->request->limit;

	TRY(calltree_build(&w->tree, w->request->paths));
	w->shown = calloc(w->tree.nodes.len + 1, sizeof(*w->shown));
	if (!w->shown)
		return error_nomem();
	for (; w->tree.nodes.len; w->tree.least *= RAISE) {
		choose_nodes(w);
		if (limit == ALL_ROWS || count_rows(w, 0) <= limit)
			break;
	}
	if (!w->shown[0] && sheet_is_for_people(w->sheet)) {
		if (w->request->added)
			sheet_line(w->sheet, "No branch grew by more than the noise of sampling.");
		return NULL;
	}
	put_table(w);
	if (w->tree.least > TINY_LEAST)
		sheet_line(w->sheet, "Branches under %.2f%% are left out; --limit 0 shows them.",
			   fmax(0.01, 100 * w->tree.least));
	if (w->tree.too_deep)
		sheet_line(w->sheet, "Only the first %d levels are shown.", CALLTREE_DEPTH_MAX);
	return error_worst(buf_error(&w->text), buf_error(&w->name));
}

static size_t room_for_names(const struct sheet *s, const struct tree_request *request)
{
	size_t figures = request->added		      ? sizeof("+100.0 ms  +100.0 ms  +1000.0%") :
			 view_is_timed(request->view) ? sizeof("100.00%  100.00%  100.0 ms") :
							sizeof("100.00%  100.00%");
	size_t taken = figures - 1 + GUTTER + BAR + GUTTER;

	return s->width ? MAX(s->width, taken + NAME_LEAST) - taken : SIZE_MAX;
}

struct error *render_tree(struct sheet *s, const struct tree_request *request)
{
	size_t limit = request->limit;
	struct tree_writer w = {
		.sheet = s,
		.request = request,
		.upward = request->reverse != (request->view->kind == VIEW_CALLERS),
		.room = room_for_names(s, request),
		.tree = { .order = request->added ? SIBLINGS_BY_CHANGE : SIBLINGS_BY_WEIGHT,
			  .fold_recursion = true,
			  .reverse = request->reverse,
			  .labels = view_labels(request->view),
			  .least = request->pruned ? USUAL_LEAST : TINY_LEAST,
			  .most = limit == ALL_ROWS ? SIZE_MAX : NODES_A_ROW * limit },
	};
	struct error *err = write_tree(&w);

	calltree_release(&w.tree);
	free(w.shown);
	vec_release(&w.continues);
	vec_release(&w.chain);
	buf_release(&w.text);
	buf_release(&w.name);
	return err;
}
