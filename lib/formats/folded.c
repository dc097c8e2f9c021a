/* Folded stacks, as flame graph scripts take them: lines of "root;...;leaf COUNT". */
#include "base/hash.h"
#include "base/number.h"
#include "formats/stacks.h"

struct folded {
	struct result_file *file;
	struct buf frames;
	uint64_t total;
	bool emitting; /* the first pass checks the lines, and names the batch */
	uint64_t hash;
};

static bool split_count(struct str *line, uint64_t *count)
{
	struct str number;

	return str_last_word(line, &number) && parse_u64(number, count) && str_trim(*line).len;
}

static bool is_comment(struct str line)
{
	return !str_trim(line).len || str_starts(line, "#");
}

static struct error *read_stack(struct folded *f, struct str line)
{
	struct str frame;
	uint64_t count;

	if (!split_count(&line, &count) || memchr(line.ptr, '\0', line.len))
		return error_new("expected a stack and a whole number, as in \"main;parse 12\"");
	line = str_trim(line);
	if (!f->emitting) {
		f->hash = hash_u64(f->hash + count) + hash_bytes(line.ptr, line.len);
		return __builtin_add_overflow(f->total, count, &f->total) ?
			       error_new("the counts add up to more than 2^64") :
			       NULL;
	}
	buf_clear(&f->frames);
	while (str_split(&line, ';', &frame))
		list_add(&f->frames, frame);
	TRY(buf_error(&f->frames));
	return put_stack(f->file, &(struct summed_stack){ .event = STR("samples"),
							  .frames = buf_str(&f->frames),
							  .samples = count,
							  .period = count });
}

static struct error *read_stacks(struct folded *f, struct str text)
{
	struct str line;

	for (unsigned long number = 1; str_line(&text, &line); number++)
		if (!is_comment(line))
			TRY(result_locate(f->file, number, read_stack(f, line)));
	return NULL;
}

static struct error *read_folded(struct result_file *file)
{
	struct folded f = { .file = file };
	struct error *err;
	struct str text;

	TRY(result_slurp(file, &text));
	TRY(read_stacks(&f, text));
	f.emitting = true;
	err = begin_profile(file, f.hash)				?:
		      put_total(file, STR("samples"), f.total, STR("")) ?:
									  read_stacks(&f, text);
	buf_release(&f.frames);
	return err ? err : result_put_end(file);
}

/* Much else has lines that end in a number, so the first few must, and one has to be a stack. */
static bool probe(const struct file_head *head)
{
	enum { LINES_ENOUGH = 20 };
	struct str text = head->text, line;
	bool has_stack = false;

	for (size_t lines = 0; (lines < LINES_ENOUGH || !has_stack) && str_line(&text, &line);
	     lines++) {
		if (is_comment(line))
			continue;
		if (!split_count(&line, &(uint64_t){ 0 }))
			return false;
		has_stack |= str_find(line, ";") && !str_ends(str_trim(line), ";");
	}
	return has_stack;
}

const struct result_format format_folded = { "folded", probe, read_folded, ".folded" };
