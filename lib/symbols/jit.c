#include "symbols/jit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/utf8.h"
#include "symbols/ranges.h"

/* How often we look whether the file of a running process has grown. */
#define LOOK_INTERVAL (10 * NSEC_PER_MSEC)

/* File times come from a coarse clock. */
#define CLOCK_SLACK NSEC_PER_SEC

#define MAP_FILE_MAX (2 * GIB)

struct jit_process {
	struct ranges recorded, filed;
	uint32_t version;
	size_t bytes_read;
	uint64_t next_look;
};

static void free_process(struct jit_process *p)
{
	if (!p)
		return;
	ranges_release(&p->recorded);
	ranges_release(&p->filed);
	free(p);
}

static void forget_all(struct jit *j)
{
	idmap_for_each(slot, &j->processes)
		free_process(slot->value);
	idmap_release(&j->processes);
}

void jit_release(struct jit *j)
{
	forget_all(j);
	strmap_release(&j->names);
}

static struct jit_process *intern_process(struct jit *j, int64_t pid)
{
	struct jit_process *p = idmap_get(&j->processes, (uint64_t)pid);

	if (p)
		return p;
	p = calloc(1, sizeof(*p));
	if (p && idmap_put(&j->processes, (uint64_t)pid, p)) {
		p->version = ++j->changes;
		return p;
	}
	free(p);
	return NULL;
}

static struct error *add(struct jit *j, struct ranges *to, uint64_t start, uint64_t len,
			 struct str name)
{
	/* A name becomes an item of a list, which cannot hold a NUL. */
	struct str text = { name.ptr, strnlen(name.ptr, name.len) };
	struct strmap_entry *entry = strmap_intern(&j->names, text, NULL);

	return entry ? ranges_put(to, start, len, text.len ? entry : NULL) : error_nomem();
}

static struct error *apply_jit(struct jit *j, const struct record *rec)
{
	struct jit_process *p = intern_process(j, record_i64(rec, F_PID));

	if (!p)
		return error_nomem();
	p->version = ++j->changes;
	return add(j, &p->recorded, record_u64(rec, F_ADDR), record_u64(rec, F_LEN),
		   record_str(rec, F_NAME));
}

struct error *jit_apply(struct jit *j, const struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID);

	if (rec->type == REC_JIT)
		return apply_jit(j, rec);
	if (rec->type == REC_RUN)
		forget_all(j);
	if ((rec->type == REC_COMM && record_u64(rec, F_EXEC)) ||
	    (rec->type == REC_FORK && pid == record_i64(rec, F_TID)))
		free_process(idmap_remove(&j->processes, (uint64_t)pid));
	return NULL;
}

bool jit_parse_line(struct str line, uint64_t *start, uint64_t *len, struct str *name)
{
	struct str word;

	str_eat(&line, UTF8_BOM);
	if (!str_word(&line, &word) || !parse_hex(word, start) || !str_word(&line, &word) ||
	    !parse_hex(word, len))
		return false;
	*name = str_trim(line);
	return true;
}

/* A last line without its newline may still be growing, so it will be read again. */
static struct error *read_new_lines(struct jit *j, struct jit_process *p, struct str text)
{
	struct str rest = str_skip(text, p->bytes_read), line, name;
	const char *last_newline = memrchr(rest.ptr, '\n', rest.len);
	uint64_t start, len;

	if (last_newline)
		p->bytes_read = (size_t)(last_newline + 1 - text.ptr);
	p->version = ++j->changes;
	while (str_line(&rest, &line)) {
		if (jit_parse_line(line, &start, &len, &name))
			TRY(add(j, &p->filed, start, len, name));
	}
	return NULL;
}

/* Is the file in /tmp that of the recorded process, and not of another with its number? */
static bool may_use_tmp(const struct recorded_host *host, int64_t pid)
{
	char path[64];
	struct stat st;

	snprintf(path, sizeof(path), "/tmp/perf-%" PRId64 ".map", pid);
	return !host->elsewhere && !stat(path, &st) &&
	       (uint64_t)st.st_mtime * NSEC_PER_SEC + 2 * CLOCK_SLACK > host->born;
}

static struct error *read_file(struct jit *j, int64_t pid, struct jit_process *p)
{
	struct error *err = NULL;
	struct buf text = { 0 };
	struct stat st;
	char *path;

	if (clock_now() < p->next_look)
		return NULL;
	TRY(locate_perf_map(j->locator, pid, may_use_tmp(j->host, pid), &path));
	if (path && !stat(path, &st) && (uint64_t)st.st_size > p->bytes_read)
		error_free(file_read(path, MAP_FILE_MAX, &text));
	if (text.len > p->bytes_read)
		err = read_new_lines(j, p, buf_str(&text));
	buf_release(&text);
	free(path);
	p->next_look = clock_now() + LOOK_INTERVAL;
	return err;
}

struct error *jit_find(struct jit *j, int64_t pid, uint64_t addr, bool anonymous,
		       struct strmap_entry **name)
{
	struct jit_process *p =
		anonymous ? intern_process(j, pid) : idmap_get(&j->processes, (uint64_t)pid);
	const struct range *range;

	*name = NULL;
	if (!p)
		return anonymous ? error_nomem() : NULL;
	range = ranges_find(&p->recorded, addr);
	if (!range && anonymous) {
		if (!ranges_find(&p->filed, addr))
			TRY(read_file(j, pid, p));
		range = ranges_find(&p->filed, addr);
		j->guessed |= range && range->replaced;
	}
	if (range)
		*name = range->value;
	return NULL;
}

uint32_t jit_version(const struct jit *j, int64_t pid)
{
	const struct jit_process *p = idmap_get(&j->processes, (uint64_t)pid);

	return p ? p->version : 0;
}
