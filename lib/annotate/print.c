#include "annotate/print.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/utf8.h"

#define RED "\033[31m"
#define BOLD_RED "\033[1;31m"
#define GREEN "\033[32m"
#define BOLD_GREEN "\033[1;32m"
#define BOLD "\033[1m"
#define PLAIN "\033[m"

/* Shares, in percent. */
#define HOT 5.0
#define WARM 0.5

enum { SUMMARY_LINES = 5, SOURCE_CHARACTERS = 160, SHARE_WIDTH = 7, MNEMONIC_WIDTH = 6 };

struct printer {
	struct buf *out;
	const struct listing *listing;
	bool colour;
	bool styled; /* the row in hand is */
};

/* Source lines are bold, so that they stand out from the code between them. */
static const char *style_of(double share, bool is_source)
{
	if (share >= HOT)
		return is_source ? BOLD_RED : RED;
	if (share >= WARM)
		return is_source ? BOLD_GREEN : GREEN;
	return is_source ? BOLD : NULL;
}

static void put_share(struct buf *out, struct hit_count part, struct hit_count whole)
{
	if (part.samples)
		buf_printf(out, "%*.2f%%  ", SHARE_WIDTH - 1, hit_share(part, whole));
	else
		buf_repeat(out, ' ', SHARE_WIDTH + 2);
}

static void begin_row(struct printer *p, struct hit_count tally, bool is_source)
{
	const char *style = style_of(hit_share(tally, p->listing->tally), is_source);

	p->styled = p->colour && style;
	if (p->styled)
		buf_puts(p->out, style);
	put_share(p->out, tally, p->listing->tally);
}

static void end_row(struct printer *p)
{
	buf_puts(p->out, p->styled ? PLAIN "\n" : "\n");
}

static void put_position(struct buf *out, const struct source_line *source)
{
	escape_terminal(out, str_basename(source->file));
	buf_printf(out, ":%" PRIu32, source->line);
}

static void put_source_text(struct buf *out, struct str line)
{
	struct str text = str_trim(line), shown = utf8_prefix(text, SOURCE_CHARACTERS), piece;
	const char *gap = "  ";

	for (struct str rest = shown; shown.len && str_split(&rest, '\t', &piece); gap = " ") {
		buf_puts(out, gap);
		escape_terminal(out, piece);
	}
	if (shown.len < text.len)
		buf_puts(out, "...");
}

static void print_source(struct printer *p, const struct listed_line *line, struct hit_count tally)
{
	begin_row(p, tally, true);
	if (line) {
		put_position(p->out, &line->source);
		put_source_text(p->out, line->source.text);
	} else {
		buf_puts(p->out, "(no line)");
	}
	end_row(p);
}

static void put_target(struct buf *out, const struct listed_insn *insn)
{
	if (insn->goes_to) {
		buf_printf(out, " <L%u>", insn->goes_to->label);
	} else if (insn->callee.name.len) {
		buf_puts(out, " <");
		escape_terminal(out, insn->callee.name);
		if (insn->decoded.target != insn->callee.start)
			buf_printf(out, "+%#" PRIx64, insn->decoded.target - insn->callee.start);
		buf_putc(out, '>');
	}
}

/* The operands go in a column, unless a prefix leaves no room. */
static void put_instruction(struct buf *out, struct str text)
{
	const char *space = memrchr(text.ptr, ' ', text.len);
	size_t before = space ? (size_t)(space - text.ptr) : text.len;

	buf_add(out, text.ptr, before);
	if (space && !str_starts(text, "rep") && before < MNEMONIC_WIDTH)
		buf_repeat(out, ' ', MNEMONIC_WIDTH - before);
	buf_put_str(out, str_skip(text, before));
}

static void print_insn(struct printer *p, const struct listed_insn *insn)
{
	if (insn->label)
		buf_printf(p->out, "%*s  L%u:\n", SHARE_WIDTH + 2, "", insn->label);
	begin_row(p, insn->tally, false);
	buf_printf(p->out, "    %" PRIx64 ":  ", insn->addr);
	put_instruction(p->out, insn->text);
	put_target(p->out, insn);
	end_row(p);
}

/* Prints the instructions from @first on that come from one line, and returns the next. */
static size_t print_stretch(struct printer *p, size_t first)
{
	const struct listed_insn *insns = p->listing->insns.items;
	struct hit_count tally = { 0 };
	size_t end = first;

	while (end < p->listing->insns.len && insns[end].line == insns[first].line)
		hit_count_add(&tally, insns[end++].tally);
	if (p->listing->lines.len)
		print_source(p, insns[first].line, tally);
	for (size_t i = first; i < end; i++)
		print_insn(p, &insns[i]);
	return end;
}

static void print_heading(struct buf *out, const struct listing *l, const struct hits *hits)
{
	if (l->inlined.len) {
		escape_terminal(out, l->inlined);
		buf_puts(out, ", inlined into ");
	}
	escape_terminal(out, l->function.name);
	buf_puts(out, " in ");
	escape_terminal(out, module_name(l->function.module));
	buf_printf(out, " at %#" PRIx64 ": %" PRIu64 " of %" PRIu64 " samples", l->function.start,
		   l->tally.samples, hits->total.samples);
	if (hits_event(hits).len) {
		buf_puts(out, " of ");
		escape_terminal(out, hits_event(hits));
	}
	buf_putc(out, '\n');
}

static void print_summary(struct printer *p)
{
	const struct listing *l = p->listing;

	for (size_t i = 0; i < MIN(l->lines.len, SUMMARY_LINES); i++) {
		const struct listed_line *line = l->lines.items[i];

		if (!line->tally.samples)
			break;
		if (!i)
			buf_puts(p->out, "\nHottest lines\n");
		print_source(p, line, line->tally);
	}
}

void print_listing(struct buf *out, const struct listing *l, const struct hits *hits, bool colour)
{
	struct printer p = { .out = out, .listing = l, .colour = colour };

	print_heading(out, l, hits);
	print_summary(&p);
	buf_puts(out, "\nCode\n");
	for (size_t i = 0; i < l->insns.len;)
		i = print_stretch(&p, i);
}

static struct error *print_match(struct buf *out, const struct annotated_function *m)
{
	struct source_line source;

	TRY(module_line_at(m->function.module, m->function.start, &source));
	buf_printf(out, "%7" PRIu64 "  ", m->tally.samples);
	escape_terminal(out, m->inlined.len ? m->inlined : m->function.name);
	buf_printf(out, "@%#" PRIx64 "  ", m->function.start);
	escape_terminal(out, module_name(m->function.module));
	if (m->inlined.len) {
		buf_puts(out, "  inlined into ");
		escape_terminal(out, m->function.name);
	} else if (source.file.len) {
		buf_puts(out, "  ");
		put_position(out, &source);
	}
	buf_putc(out, '\n');
	return NULL;
}

struct error *print_matches(struct buf *out, const struct annotated_function *matches, size_t count)
{
	buf_printf(out, "%zu functions match\n\nSamples  Function\n", count);
	for (size_t i = 0; i < count; i++)
		TRY(print_match(out, &matches[i]));
	return NULL;
}
