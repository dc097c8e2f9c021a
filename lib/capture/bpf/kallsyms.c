#include "capture/bpf/kallsyms.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/number.h"
#include "elf/kallsyms.h"

/* The file gives no lengths. A symbol ends at the next one, or after this much. */
enum { TRAMPOLINE_MAX = 4096, PROGRAM_MAX = 65536 };

enum { STEP_BYTES = 4096 };

struct scanned_ksym {
	uint64_t addr;
	struct str name;
	bool is_bpf;
};

static void stop(struct ksym_scan *s)
{
	if (s->active)
		close(s->fd);
	s->active = false;
}

static ssize_t read_more(struct ksym_scan *s)
{
	char *at = buf_reserve(&s->text, STEP_BYTES);
	ssize_t got = at ? read(s->fd, at, STEP_BYTES) : -1;

	if (got > 0)
		buf_advance_to(&s->text, at + got);
	return got;
}

void ksym_scan_start(struct ksym_scan *s, const char *path, bool with_programs)
{
	s->fd = open(path, O_RDONLY | O_CLOEXEC);
	s->active = s->fd >= 0;
	s->with_programs = with_programs;
	if (s->active && (read_more(s) <= 0 || !kallsyms_shows_addresses(buf_str(&s->text))))
		stop(s);
}

/* "ADDRESS TYPE NAME\t[OWNER]" */
static struct error *take_line(struct ksym_scan *s, struct str line)
{
	struct scanned_ksym sym = { .is_bpf = str_ends(line, "\t[bpf]") };
	struct str addr, type;

	if (!sym.is_bpf && !str_ends(line, "\t[__builtin__ftrace]") &&
	    !str_ends(line, "\t[__builtin__kprobes]"))
		return NULL;
	if (!str_word(&line, &addr) || !parse_hex(addr, &sym.addr) || !str_word(&line, &type) ||
	    !str_word(&line, &sym.name))
		return NULL;
	sym.name = arena_str(&s->names, sym.name);
	return sym.name.ptr && vec_push(&s->found, sym) ? NULL : error_nomem();
}

struct error *ksym_scan_step(struct ksym_scan *s)
{
	bool ended = read_more(s) <= 0;
	struct str text = buf_str(&s->text), line;
	const char *last = memrchr(text.ptr, '\n', text.len);
	struct str whole = str_span(text.ptr, last ? last + 1 : text.ptr);

	for (struct str rest = whole; str_line(&rest, &line);)
		TRY(take_line(s, line));
	buf_drop(&s->text, whole.len);
	if (ended)
		stop(s);
	return buf_error(&s->text);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct scanned_ksym *)a)->addr,
		       ((const struct scanned_ksym *)b)->addr);
}

struct error *ksym_scan_write(struct ksym_scan *s, struct sink out)
{
	vec_sort(&s->found, by_address);
	vec_for_each(sym, &s->found) {
		bool is_program = str_starts(sym->name, "bpf_prog_");
		uint64_t len = is_program ? PROGRAM_MAX : TRAMPOLINE_MAX;
		struct record rec;

		if (is_program && !s->with_programs)
			continue;
		if (sym != &vec_last(&s->found))
			len = MIN(len, sym[1].addr - sym->addr);
		record_init(&rec, REC_KSYM);
		record_set_text(&rec, F_OP, "load");
		record_set_u64(&rec, F_ADDR, sym->addr);
		record_set_u64(&rec, F_LEN, len);
		record_set_str(&rec, F_NAME, sym->name);
		record_set_text(&rec, F_KIND, sym->is_bpf ? "bpf" : "ool");
		TRY(sink_put(out, &rec));
	}
	s->found.len = 0;
	return NULL;
}

void ksym_scan_release(struct ksym_scan *s)
{
	stop(s);
	buf_release(&s->text);
	arena_release(&s->names);
	vec_release(&s->found);
}
