#include "symbols/jit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "abi/jitdump.h"
#include "abi/perf-map.h"
#include "base/clock.h"
#include "base/file.h"
#include "symbols/ranges.h"

/* How often we look whether the file of a running process has grown. */
#define LOOK_INTERVAL (10 * NSEC_PER_MSEC)

/* File times come from a coarse clock. */
#define CLOCK_SLACK NSEC_PER_SEC

#define MAP_FILE_MAX (2 * GIB)

struct jit_process {
	struct jit *jit;
	struct ranges dumped, recorded, filed; /* the most trusted first */
	struct arena codes;
	struct jitdump *dump;
	uint32_t version;
	size_t bytes_read;
	uint64_t next_look, next_dump_look;
};

static void free_process(struct jit_process *p)
{
	if (!p)
		return;
	jitdump_free(p->dump);
	arena_release(&p->codes);
	ranges_release(&p->dumped);
	ranges_release(&p->recorded);
	ranges_release(&p->filed);
	free(p);
}

static void forget_all(struct jit *j)
{
	idmap_for_each(slot, &j->processes)
		free_process(slot->value);
	idmap_release(&j->processes);
	jit_codes_start_run(&j->codes);
}

void jit_release(struct jit *j)
{
	forget_all(j);
	jit_codes_release(&j->codes);
}

static struct jit_process *intern_process(struct jit *j, int64_t pid)
{
	struct jit_process *p = idmap_get(&j->processes, (uint64_t)pid);

	if (p)
		return p;
	p = calloc(1, sizeof(*p));
	if (p && idmap_put(&j->processes, (uint64_t)pid, p)) {
		p->jit = j;
		p->version = ++j->changes;
		return p;
	}
	free(p);
	return NULL;
}

static struct error *add(struct jit_process *p, struct ranges *to, const struct record *rec)
{
	struct jit_code *code;

	p->version = ++p->jit->changes;
	TRY(jit_code_new(&p->jit->codes, rec, &p->codes, &code));
	return ranges_put(to, record_u64(rec, F_ADDR), record_u64(rec, F_LEN), code);
}

static struct error *add_dumped(void *process, struct record *rec)
{
	struct jit_process *p = process;

	return add(p, &p->dumped, rec);
}

/*
 * pcapture reads the file too, but a compiler may buffer what it writes until it ends.
 * Without a boot to go by, the inode tells that this is the file that was mapped.
 */
static struct error *open_dump(struct jit *j, const struct record *map)
{
	char *path = str_dup(record_str(map, F_PATH));
	int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	struct jit_process *p = intern_process(j, record_i64(map, F_PID));
	struct stat st;

	free(path);
	if (fd < 0)
		return NULL;
	if (!p || p->dump || fstat(fd, &st) ||
	    (record_has(map, F_INO) && record_u64(map, F_INO) != st.st_ino)) {
		close(fd);
		return p ? NULL : error_nomem();
	}
	j->dumps++;
	p->dump = jitdump_new(fd);
	return p->dump ? NULL : error_nomem();
}

/* A file may be mapped where bytecode has been. */
static struct error *apply_map(struct jit *j, const struct record *map)
{
	struct jit_process *p = idmap_get(&j->processes, record_u64(map, F_PID));
	uint64_t start = record_u64(map, F_START);

	if (is_jitdump_path(record_str(map, F_PATH)))
		return j->host->elsewhere ? NULL : open_dump(j, map);
	if (!p || !record_has(map, F_BUILDID))
		return NULL;
	return ranges_put(&p->recorded, start, record_u64(map, F_END) - start, NULL);
}

struct error *jit_apply(struct jit *j, const struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID);
	struct jit_process *p;

	if (rec->type == REC_JIT) {
		p = intern_process(j, pid);
		return p ? add(p, &p->recorded, rec) : error_nomem();
	}
	if (rec->type == REC_MAP)
		return apply_map(j, rec);
	if (rec->type == REC_RUN)
		forget_all(j);
	if ((rec->type == REC_COMM && record_u64(rec, F_EXEC)) ||
	    (rec->type == REC_FORK && pid == record_i64(rec, F_TID)))
		free_process(idmap_remove(&j->processes, (uint64_t)pid));
	return NULL;
}

struct error *jit_advance(struct jit *j, int64_t pid, uint64_t time)
{
	struct jit_process *p = idmap_get(&j->processes, (uint64_t)pid);
	bool look = p && p->dump && clock_now() >= p->next_dump_look;

	if (look)
		p->next_dump_look = clock_now() + LOOK_INTERVAL;
	return p && p->dump ? jitdump_read(p->dump, time, look, (struct sink){ add_dumped, p }) :
			      NULL;
}

/* A line that only repeats a name leaves no doubt about it. */
static struct error *add_filed(struct jit_process *p, const struct record *rec)
{
	const struct range *old = ranges_find(&p->filed, record_u64(rec, F_ADDR));
	struct jit_code *code;

	TRY(jit_code_new(&p->jit->codes, rec, &p->codes, &code));
	if (code && old && jit_code_is_named_alike(code, old->value))
		code = old->value;
	return ranges_put(&p->filed, record_u64(rec, F_ADDR), record_u64(rec, F_LEN), code);
}

/* A last line without its newline may still be growing, so it will be read again. */
static struct error *read_new_lines(struct jit *j, struct jit_process *p, struct str text)
{
	struct str rest = str_skip(text, p->bytes_read), line;
	const char *last_newline = memrchr(rest.ptr, '\n', rest.len);
	struct record rec;

	if (last_newline)
		p->bytes_read = (size_t)(last_newline + 1 - text.ptr);
	p->version = ++j->changes;
	while (str_line(&rest, &line)) {
		if (perf_map_parse_line(line, &rec))
			TRY(add_filed(p, &rec));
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

struct error *jit_find(struct jit *j, int64_t pid, uint64_t addr, enum backing backing,
		       struct addr_location **out)
{
	bool anonymous = backing == BACKED_BY_MEMORY;
	struct jit_process *p =
		anonymous ? intern_process(j, pid) : idmap_get(&j->processes, (uint64_t)pid);
	const struct range *range;

	*out = NULL;
	if (!p)
		return anonymous ? error_nomem() : NULL;
	range = ranges_find(&p->dumped, addr);
	if (!range)
		range = ranges_find(&p->recorded, addr);
	if (!range && anonymous) {
		if (!ranges_find(&p->filed, addr))
			TRY(read_file(j, pid, p));
		range = ranges_find(&p->filed, addr);
		j->guessed |= range && range->replaced;
	}
	if (!range || (backing == BACKED_BY_FILE && !jit_code_has_module(range->value)))
		return NULL;
	return jit_code_locate(&j->codes, range->value, addr, out);
}

uint32_t jit_version(const struct jit *j, int64_t pid)
{
	const struct jit_process *p = idmap_get(&j->processes, (uint64_t)pid);

	return p ? p->version : 0;
}
