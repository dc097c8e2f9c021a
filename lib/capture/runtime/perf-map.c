#include "capture/runtime/perf-map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/perf-map.h"
#include "base/file.h"
#include "capture/proc.h"
#include "capture/walltime.h"

#define READ_MAX (256 * MIB)

/* The times of files lag by up to a tick of the kernel's clock. */
#define MTIME_LAG (20 * NSEC_PER_MSEC)

/* Holding its /tmp lets us read the last lines after the process has gone. */
void perf_map_open(struct perf_map *m, const struct guest *guest)
{
	int64_t own_pid = proc_status(guest->pid, "NSpid");
	char path[PERF_MAP_NAME_MAX];

	*m = (struct perf_map){
		.guest = guest,
		.own_pid = own_pid > 0 ? own_pid : guest->pid,
		.uid = proc_status(guest->pid, "Uid"),
		.fd = -1,
		.turn = UINT64_MAX,
	};
	snprintf(m->name, sizeof(m->name), "perf-%" PRId64 ".map", m->own_pid);
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", guest->pid);
	m->tmp = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (m->tmp < 0 && m->own_pid == guest->pid)
		m->tmp = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void perf_map_close(struct perf_map *m)
{
	if (m->tmp >= 0)
		close(m->tmp);
	if (m->fd >= 0)
		close(m->fd);
}

/* Anyone may write to /tmp, and an earlier process with this ID may have left a file. */
static bool is_its_map(const struct perf_map *m, const struct stat *st)
{
	return S_ISREG(st->st_mode) &&
	       (st->st_uid == m->uid || st->st_uid == geteuid() || !st->st_uid) &&
	       monotonic_time_of(st->st_mtim) + MTIME_LAG >= m->guest->born;
}

static int open_map(const struct perf_map *m, struct stat *st)
{
	int fd = m->fd >= 0 ?
			 fcntl(m->fd, F_DUPFD_CLOEXEC, 0) :
			 openat(m->tmp, m->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || (!fstat(fd, st) && is_its_map(m, st)))
		return fd;
	close(fd);
	return -1;
}

void perf_map_take(struct perf_map *m)
{
	struct stat st;

	if (m->fd < 0 && (m->fd = open_map(m, &st)) >= 0)
		unlinkat(m->tmp, m->name, 0);
}

/* Leaves in @text what the file has gained, and returns when it was last written. */
static uint64_t read_news(struct perf_map *m, struct buf *text)
{
	struct stat st;
	int fd = open_map(m, &st);

	buf_clear(text);
	if (fd < 0)
		return 0;
	if (st.st_ino != m->ino || (uint64_t)st.st_size < m->offset)
		m->offset = 0;
	m->ino = st.st_ino;
	if ((uint64_t)st.st_size > m->offset && lseek(fd, (off_t)m->offset, SEEK_SET) >= 0)
		error_free(fd_read_all(fd, m->name, READ_MAX, text));
	close(fd);
	return monotonic_time_of(st.st_mtim);
}

static struct error *put_line(struct str line, const struct record *sample, struct sink out)
{
	struct record rec;

	if (!perf_map_parse_line(line, &rec))
		return NULL;
	record_copy_field(&rec, sample, F_TIME);
	record_copy_field(&rec, sample, F_PID);
	return sink_put(out, &rec);
}

struct error *perf_map_read(struct perf_map *m, const struct record *sample, struct sink out)
{
	struct runtime_context *context = m->guest->context;
	uint64_t time = record_u64(sample, F_TIME), written;
	struct str rest, line;

	if (m->turn == context->turn && (!m->due || time < m->due))
		return NULL;
	m->turn = context->turn;
	m->due = 0;
	written = read_news(m, &context->scratch);
	for (rest = buf_str(&context->scratch); str_split(&rest, '\n', &line) && rest.ptr;) {
		/* The last line is the one whose time we know. */
		if (!rest.len && written > time) {
			m->due = written;
			break;
		}
		m->offset += line.len + 1;
		TRY(put_line(line, sample, out));
	}
	return buf_error(&context->scratch);
}

bool may_hold_generated_code(const struct record *map)
{
	static const char *const prefixes[] = { "//anon",  "[anon",	"[heap]",
						"/memfd:", "/dev/zero", "/anon_hugepage" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (str_starts(record_str(map, F_PATH), prefixes[i]))
			return true;
	return false;
}

static struct error *map_inherit(const void *parent UNUSED, struct guest *guest, void **state)
{
	*state = malloc(sizeof(struct perf_map));
	if (!*state)
		return error_nomem();
	perf_map_open(*state, guest);
	return NULL;
}

static struct error *map_detect(struct guest *guest, const struct record *map, void **state)
{
	return !guest->claimed && may_hold_generated_code(map) ? map_inherit(NULL, guest, state) :
								 NULL;
}

static struct error *map_sample(void *state, struct record *sample)
{
	struct perf_map *m = state;

	return m->guest->claimed ? NULL : perf_map_read(m, sample, m->guest->context->out);
}

static void map_free(void *state)
{
	perf_map_close(state);
	free(state);
}

const struct runtime perf_map_runtime = {
	.passive = true,
	.detect = map_detect,
	.inherit = map_inherit,
	.sample = map_sample,
	.free = map_free,
};
