#include "capture/snapshot.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"

enum { PROT_LETTERS = 3, TEXT_MAX = 64 };

struct snapshot {
	uint64_t time;
	struct sink out;
	struct buf text, path;
	pidvec threads;
};

static void begin_record(const struct snapshot *s, struct record *rec, enum record_type type,
			 pid_t pid)
{
	record_init(rec, type);
	record_set_u64(rec, F_TIME, s->time);
	record_set_i64(rec, F_PID, pid);
}

static bool read_thread_file(struct snapshot *s, pid_t pid, pid_t tid, const char *name)
{
	char path[TEXT_MAX];

	snprintf(path, sizeof(path), "task/%d/%s", tid, name);
	return proc_read(pid, path, &s->text) && s->text.len;
}

static struct error *put_comm(struct snapshot *s, pid_t pid, pid_t tid, struct str name)
{
	struct record rec;

	begin_record(s, &rec, REC_COMM, pid);
	record_set_i64(&rec, F_TID, tid);
	record_set_str(&rec, F_NAME, name);
	return sink_put(s->out, &rec);
}

static bool parse_hex_pair(struct str text, char separator, uint64_t *first, uint64_t *second)
{
	struct str left;

	return str_split(&text, separator, &left) && text.ptr && parse_hex(left, first) &&
	       parse_hex(text, second);
}

/* The kernel escapes a newline here, and nothing else. */
static struct str unescape_path(struct str path, struct buf *out)
{
	buf_clear(out);
	while (path.len && path.ptr[0] == ' ')
		path = str_skip(path, 1);
	while (path.len) {
		if (str_eat(&path, "\\012")) {
			buf_putc(out, '\n');
		} else {
			buf_putc(out, path.ptr[0]);
			path = str_skip(path, 1);
		}
	}
	return out->len ? buf_str(out) : STR("//anon");
}

/* A line is "START-END PERMS OFFSET MAJOR:MINOR INODE PATH". */
static struct error *put_map(struct snapshot *s, pid_t pid, struct str line)
{
	struct str range, perms, offset_text, dev_text, ino_text;
	uint64_t start, end, offset, major, minor, ino;
	char dev[TEXT_MAX];
	struct record rec;

	if (!str_word(&line, &range) || !str_word(&line, &perms) || perms.len < PROT_LETTERS ||
	    perms.ptr[2] != 'x' || !parse_hex_pair(range, '-', &start, &end) ||
	    !str_word(&line, &offset_text) || !parse_hex(offset_text, &offset) ||
	    !str_word(&line, &dev_text) || !parse_hex_pair(dev_text, ':', &major, &minor) ||
	    !str_word(&line, &ino_text) || !parse_u64(ino_text, &ino))
		return NULL;
	begin_record(s, &rec, REC_MAP, pid);
	record_set_u64(&rec, F_START, start);
	record_set_u64(&rec, F_END, end);
	record_set_u64(&rec, F_OFFSET, offset);
	record_set_str(&rec, F_PROT, (struct str){ perms.ptr, PROT_LETTERS });
	record_set_str(&rec, F_PATH, unescape_path(line, &s->path));
	if (ino) {
		snprintf(dev, sizeof(dev), "%" PRIu64 ":%" PRIu64, major, minor);
		record_set_text(&rec, F_DEV, dev);
		record_set_u64(&rec, F_INO, ino);
	}
	TRY(buf_error(&s->path));
	return sink_put(s->out, &rec);
}

/* Any thread will do, but a leader that has ended shows no maps. */
static struct error *put_maps(struct snapshot *s, pid_t pid)
{
	vec_for_each(tid, &s->threads) {
		if (!read_thread_file(s, pid, *tid, "maps"))
			continue;
		for (struct str rest = buf_str(&s->text), line; str_split(&rest, '\n', &line);)
			TRY(put_map(s, pid, line));
		break;
	}
	return NULL;
}

static struct error *put_process(struct snapshot *s, pid_t pid)
{
	s->threads.len = 0;
	if (!proc_threads(pid, &s->threads))
		return error_nomem();
	vec_for_each(tid, &s->threads)
		if (read_thread_file(s, pid, *tid, "comm"))
			TRY(put_comm(s, pid, *tid, (struct str){ s->text.data, s->text.len - 1 }));
	return put_maps(s, pid);
}

struct error *snapshot_processes(const pidvec *pids, uint64_t time, struct sink out)
{
	struct snapshot s = { .time = time, .out = out };
	struct error *err = NULL;
	pidvec all = { 0 };

	if (!pids->len) {
		/* /proc leaves out the task that runs on an idle CPU. */
		err = proc_processes(&all) ? put_comm(&s, 0, 0, STR("swapper")) : error_nomem();
		pids = &all;
	}
	vec_for_each(pid, pids)
		if (!err)
			err = put_process(&s, *pid);
	vec_release(&all);
	vec_release(&s.threads);
	buf_release(&s.text);
	buf_release(&s.path);
	return err;
}
