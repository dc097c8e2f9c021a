#include "capture/simulate/simulation.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/child.h"
#include "base/dir.h"
#include "base/file.h"
#include "capture/simulate/callgrind.h"
#include "stream/event-name.h"

#define STRING_OF(number) #number
#define CALLERS_OPTION(count) ("--separate-callers=" STRING_OF(count))

#define DUMP_MAX (4 * GIB)
#define DUMP_PREFIX "dump-"
#define TAKEN_PREFIX "taken-"
#define LOG_PREFIX "log-"

static const char *const valgrind[] = {
	"valgrind",
	"--command-line-only=yes",
	"--tool=callgrind",
	"--quiet",
	"--vgdb=no",
	"--trace-children=yes",
	CALLERS_OPTION(CALLGRIND_CALLERS),
	"--separate-recs=1",
	"--compress-mangled=yes",

	/* A child would count again all that its parent has not yet written. */
	"--dump-before=fork",
	"--dump-before=vfork",
	"--dump-before=_Fork",
	"--dump-before=posix_spawn*",
	"--dump-before=daemon",

	/* And exec would drop it. */
	"--dump-before=execve",
	"--dump-before=fexecve",
};

struct simulation {
	struct addon addon;
	struct sink out;
	char *dir;
	strvec argv;
	struct arena arena; /* of the current run */
	unsigned taken;
};

static struct error *find_valgrind(void)
{
	struct child probe = { .argv = (const char *const[]){ "valgrind", "--version", NULL } };
	int status;

	return error_remedy(child_run(&probe, STR(""), NULL, NULL, &status),
			    "--simulate needs it: apt install valgrind");
}

struct error *simulation_new(struct simulation **out)
{
	const char *tmp = getenv("TMPDIR");
	struct simulation *s;
	struct error *err;
	char *pattern;

	TRY(find_valgrind());
	s = calloc(1, sizeof(*s));
	pattern = s ? str_printf("%s/pcapture-XXXXXX", tmp && *tmp ? tmp : "/tmp") : NULL;

	/* The workload may change its directory. */
	if (pattern && mkdtemp(pattern) && (s->dir = realpath(pattern, NULL))) {
		free(pattern);
		*out = s;
		return NULL;
	}
	err = error_remedy(error_os(errno, "cannot make a scratch directory"), "set TMPDIR");
	free(pattern);
	free(s);
	return err;
}

void simulation_free(struct simulation *s)
{
	if (!s)
		return;
	error_free(dir_remove(s->dir));
	free(s->dir);
	vec_release(&s->argv);
	arena_release(&s->arena);
	free(s);
}

struct error *simulation_wrap(struct simulation *s, const char *const **argv)
{
	const char *dumps, *logs;
	bool ok = true;

	arena_clear(&s->arena);
	s->argv.len = 0;
	dumps = arena_printf(&s->arena, "--callgrind-out-file=%s/" DUMP_PREFIX "%%p", s->dir);
	logs = arena_printf(&s->arena, "--log-file=%s/" LOG_PREFIX "%%p", s->dir);
	for (size_t i = 0; i < ARRAY_SIZE(valgrind); i++)
		ok &= vec_push(&s->argv, valgrind[i]);
	ok &= dumps && logs && vec_push(&s->argv, dumps) && vec_push(&s->argv, logs) &&
	      vec_push(&s->argv, "--");
	for (const char *const *word = *argv; *word; word++)
		ok &= vec_push(&s->argv, *word);
	if (!ok || !vec_push(&s->argv, NULL))
		return error_nomem();
	*argv = s->argv.items;
	return NULL;
}

static struct error *start(struct addon *a, struct sink out)
{
	struct record rec;

	container_of(a, struct simulation, addon)->out = out;
	record_init(&rec, REC_EVENT);
	record_set_text(&rec, F_NAME, SIMULATED_EVENT);
	record_set_text(&rec, F_PMU, "valgrind");
	record_set_u64(&rec, F_PERIOD, 1);
	return sink_put(out, &rec);
}

/*
 * A process numbers its dumps before the last from 1, and does so again after exec. Valgrind
 * takes a tenth of a second to get there, and if we are slower than that, we can tell.
 */
static struct error *take_dump(struct simulation *s, const char *name)
{
	char from[PATH_MAX], to[PATH_MAX];
	bool overwritten = str_starts(str_from(name), TAKEN_PREFIX);

	if (!overwritten && !strchr(name, '.'))
		return NULL;
	snprintf(from, sizeof(from), "%s/%s", s->dir, name);
	snprintf(to, sizeof(to), "%s/" TAKEN_PREFIX "%u", s->dir, s->taken++);
	if (overwritten || rename(from, to))
		return error_new("some of Valgrind's counts were overwritten; try again");
	return NULL;
}

/* Openings are watched only to keep the kernel from merging two closings into one. */
static struct error *take_dumps(struct addon *a)
{
	_Alignas(struct inotify_event) char events[PIPE_BUF];
	const struct inotify_event *event;
	ssize_t len;

	while ((len = read(a->fd, events, sizeof(events))) > 0) {
		for (char *at = events; at < events + len; at += sizeof(*event) + event->len) {
			event = (const void *)at;
			if (event->mask & IN_CLOSE_WRITE && event->len)
				TRY(take_dump(container_of(a, struct simulation, addon),
					      event->name));
		}
	}
	return NULL;
}

struct harvest {
	struct callgrind counts;
	struct buf text, log;
	size_t unfinished;
};

static struct error *read_file(void *ctx, const char *path, const struct stat *st)
{
	struct harvest *h = ctx;

	if (str_starts(str_basename(str_from(path)), LOG_PREFIX))
		return file_read(path, DUMP_MAX, &h->log) ?: dir_remove(path);
	h->unfinished += !st->st_size;
	buf_clear(&h->text);
	TRY(file_read(path, DUMP_MAX, &h->text));
	if (h->text.len)
		TRY(error_at(callgrind_add(&h->counts, buf_str(&h->text)), "Valgrind's counts"));
	return dir_remove(path);
}

static struct error *explain_loss(struct harvest *h)
{
	struct str log = buf_str(&h->log), line, last = STR("a process was killed, or still runs");

	while (str_line(&log, &line))
		if (memmem(line.ptr, line.len, "algrind:", strlen("algrind:")))
			last = line;
	return error_new("Valgrind has not counted all: %.*s", STR_ARG(last));
}

static struct error *finish(struct addon *a)
{
	struct simulation *s = container_of(a, struct simulation, addon);
	struct harvest h = { 0 };
	struct error *err = dir_walk(s->dir, read_file, &h);

	if (!err && h.unfinished)
		err = explain_loss(&h);
	if (!err)
		err = callgrind_write(&h.counts, s->out);
	callgrind_release(&h.counts);
	buf_release(&h.text);
	buf_release(&h.log);
	return err;
}

static void stop_watching(struct addon *a)
{
	close(a->fd);
}

struct error *simulation_addon_new(struct simulation *s, struct addon **out)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (fd < 0 || inotify_add_watch(fd, s->dir, IN_OPEN | IN_CLOSE_WRITE) < 0) {
		struct error *err = error_os(errno, "cannot watch %s", s->dir);

		if (fd >= 0)
			close(fd);
		return err;
	}
	s->addon = (struct addon){ .start = start,
				   .fd = fd,
				   .poll = take_dumps,
				   .finish = finish,
				   .free = stop_watching };
	*out = &s->addon;
	return NULL;
}
