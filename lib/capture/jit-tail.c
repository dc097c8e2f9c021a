#include "capture/jit-tail.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "capture/proc.h"
#include "capture/walltime.h"

#define READ_MAX (256 * MIB)

/* The times of files lag by up to a tick of the kernel's clock. */
#define MTIME_LAG (20 * NSEC_PER_MSEC)

enum { NAME_MAX_BYTES = 64 };

struct process {
	uint64_t born; /* or 0 if that was before the capture */

	int tmp; /* its own /tmp if it generates code, or -1 */
	char name[NAME_MAX_BYTES];
	int64_t uid;

	uint64_t ino, offset; /* how far which file has been read */
	uint64_t turn;	      /* in which that was */
	uint64_t due;	      /* if not 0, one line is left, for the samples from then on */
};

static void free_process(struct process *p)
{
	if (p && p->tmp >= 0)
		close(p->tmp);
	free(p);
}

static void forget(struct jit_tail *j, int64_t pid)
{
	free_process(idmap_remove(&j->processes, (uint64_t)pid));
}

static struct process *add_process(struct jit_tail *j, int64_t pid, uint64_t born)
{
	struct process *p = malloc(sizeof(*p));

	forget(j, pid);
	if (!p || !idmap_put(&j->processes, (uint64_t)pid, p)) {
		free(p);
		return NULL;
	}
	*p = (struct process){ .born = born, .tmp = -1 };
	return p;
}

/* Holding its /tmp lets us read the last lines after the process has gone. */
static void find_map(struct process *p, int64_t pid)
{
	int64_t own_pid = proc_status((pid_t)pid, "NSpid");
	char path[NAME_MAX_BYTES];

	p->uid = proc_status((pid_t)pid, "Uid");
	snprintf(p->name, sizeof(p->name), "perf-%" PRId64 ".map", own_pid > 0 ? own_pid : pid);
	snprintf(path, sizeof(path), "/proc/%" PRId64 "/root/tmp", pid);
	p->tmp = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (p->tmp < 0 && (own_pid < 0 || own_pid == pid))
		p->tmp = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Anyone may write to /tmp, and an earlier process with this ID may have left a file. */
static bool is_its_map(const struct process *p, const struct stat *st)
{
	return S_ISREG(st->st_mode) &&
	       (st->st_uid == p->uid || st->st_uid == geteuid() || !st->st_uid) &&
	       monotonic_time_of(st->st_mtim) + MTIME_LAG >= p->born;
}

/* Leaves in `text` what the file has gained, and returns when it was last written. */
static uint64_t read_news(struct jit_tail *j, struct process *p)
{
	int fd = openat(p->tmp, p->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	uint64_t written = 0;
	struct stat st;

	buf_clear(&j->text);
	if (fd < 0)
		return 0;
	if (!fstat(fd, &st) && is_its_map(p, &st)) {
		if (st.st_ino != p->ino || (uint64_t)st.st_size < p->offset)
			p->offset = 0;
		p->ino = st.st_ino;
		written = monotonic_time_of(st.st_mtim);
		if ((uint64_t)st.st_size > p->offset && lseek(fd, (off_t)p->offset, SEEK_SET) >= 0)
			error_free(fd_read_all(fd, p->name, READ_MAX, &j->text));
	}
	close(fd);
	return written;
}

/* A line is "ADDRESS LENGTH NAME", in hex. Others are skipped. */
static struct error *put_line(struct jit_tail *j, struct str line, const struct record *at)
{
	struct str addr_text, len_text;
	uint64_t addr, len;
	struct record rec;

	if (!str_word(&line, &addr_text) || !parse_hex(addr_text, &addr) ||
	    !str_word(&line, &len_text) || !parse_hex(len_text, &len) || line.len > MIB)
		return NULL;
	record_init(&rec, REC_JIT);
	record_copy_field(&rec, at, F_TIME);
	record_copy_field(&rec, at, F_PID);
	record_set_u64(&rec, F_ADDR, addr);
	record_set_u64(&rec, F_LEN, len);
	record_set_str(&rec, F_NAME, str_trim(line));
	return sink_put(j->out, &rec);
}

static struct error *catch_up(struct jit_tail *j, struct process *p, const struct record *at)
{
	uint64_t time = record_u64(at, F_TIME), written;
	struct str rest, line;

	if (p->turn == j->turn && (!p->due || time < p->due))
		return NULL;
	p->turn = j->turn;
	p->due = 0;
	written = read_news(j, p);
	for (rest = buf_str(&j->text); str_split(&rest, '\n', &line) && rest.ptr;) {
		/* The last line is the one whose time we know. */
		if (!rest.len && written > time) {
			p->due = written;
			break;
		}
		p->offset += line.len + 1;
		TRY(put_line(j, line, at));
	}
	return buf_error(&j->text);
}

static bool may_hold_generated_code(struct str path)
{
	static const char *const prefixes[] = { "//anon",  "[anon",	"[heap]",
						"/memfd:", "/dev/zero", "/anon_hugepage" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (str_starts(path, prefixes[i]))
			return true;
	return false;
}

static struct error *apply_map(struct jit_tail *j, struct process *p, int64_t pid, struct str path)
{
	if (!may_hold_generated_code(path))
		return NULL;
	if (!p && !(p = add_process(j, pid, 0)))
		return error_nomem();
	if (p->tmp < 0)
		find_map(p, pid);
	return NULL;
}

static struct error *apply_birth(struct jit_tail *j, int64_t pid, uint64_t time,
				 bool generates_code)
{
	struct process *p = add_process(j, pid, time);

	if (!p)
		return error_nomem();
	if (generates_code)
		find_map(p, pid);
	return NULL;
}

struct error *jit_tail_apply(struct jit_tail *j, const struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID);
	struct process *p = idmap_get(&j->processes, (uint64_t)pid);
	bool leader = record_i64(rec, F_TID) == pid;
	uint64_t time = record_u64(rec, F_TIME);

	if (rec->type == REC_SAMPLE && p && p->tmp >= 0)
		return catch_up(j, p, rec);
	if (rec->type == REC_MAP)
		return apply_map(j, p, pid, record_str(rec, F_PATH));
	if (rec->type == REC_COMM && record_u64(rec, F_EXEC))
		return apply_birth(j, pid, time, false);
	if (rec->type == REC_FORK && leader) {
		p = idmap_get(&j->processes, (uint64_t)record_i64(rec, F_PPID));
		return apply_birth(j, pid, time, p && p->tmp >= 0);
	}
	if (rec->type == REC_EXIT && leader)
		forget(j, pid);
	return NULL;
}

void jit_tail_release(struct jit_tail *j)
{
	idmap_for_each(slot, &j->processes)
		free_process(slot->value);
	idmap_release(&j->processes);
	buf_release(&j->text);
}
