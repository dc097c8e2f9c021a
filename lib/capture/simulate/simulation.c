#include "capture/simulate/simulation.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/child.h"
#include "base/dir.h"
#include "base/file.h"
#include "capture/simulate/continuity.h"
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
	"--dump-before=__fork",
	"--dump-before=__vfork",
	"--dump-before=clone",
	"--dump-before=__clone",

	/* And exec would drop it. */
	"--dump-before=execve",
	"--dump-before=execveat",
	"--dump-before=fexecve",
};

/* Valgrind has started on a process, or has written a dump of it. */
struct valgrind_step {
	struct str pid;
	const char *dump; /* its path, or NULL */
};

struct simulation {
	struct addon addon;
	struct sink out;
	char *dir;
	strvec argv;
	struct arena arena; /* of the current run */
	VEC(struct valgrind_step) steps;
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
	struct simulation *s;
	struct error *err;

	TRY(find_valgrind());
	s = calloc(1, sizeof(*s));
	err = s ? dir_scratch(&s->dir) : error_nomem();
	if (err)
		free(s);
	else
		*out = s;
	return err;
}

void simulation_free(struct simulation *s)
{
	if (!s)
		return;
	error_free(dir_remove(s->dir));
	free(s->dir);
	vec_release(&s->argv);
	vec_release(&s->steps);
	arena_release(&s->arena);
	free(s);
}

struct error *simulation_wrap(struct simulation *s, const char *const **argv)
{
	const char *dumps, *logs;
	bool ok = true;

	arena_clear(&s->arena);
	s->argv.len = s->steps.len = 0;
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

static struct error *add_step(struct simulation *s, struct str pid, const char *dump)
{
	struct valgrind_step step = { arena_str(&s->arena, pid), dump };

	return step.pid.ptr && vec_push(&s->steps, step) ? NULL : error_nomem();
}

static struct error *overwritten(void)
{
	return error_new("some of Valgrind's counts were overwritten; try again");
}

/*
 * A process numbers its dumps before the last from 1, and does so again after exec. Valgrind
 * takes a tenth of a second to get there, and if we are slower than that, we can tell.
 */
static struct error *take_dump(struct simulation *s, const char *name)
{
	struct str rest = str_from(name), pid;
	const char *from, *to;

	if (str_starts(rest, TAKEN_PREFIX))
		return overwritten();
	if (!str_eat(&rest, DUMP_PREFIX) || !str_split(&rest, '.', &pid) || !rest.ptr)
		return NULL;
	from = arena_printf(&s->arena, "%s/%s", s->dir, name);
	to = arena_printf(&s->arena, "%s/" TAKEN_PREFIX "%zu", s->dir, s->steps.len);
	if (!from || !to)
		return error_nomem();
	return rename(from, to) ? overwritten() : add_step(s, pid, to);
}

/* Watching both openings and closings keeps the kernel from merging two of either into one. */
static struct error *take_event(struct simulation *s, const struct inotify_event *event)
{
	struct str name = str_from(event->len ? event->name : NULL);

	if (event->mask & IN_Q_OVERFLOW)
		return overwritten();
	if (event->mask & IN_CLOSE_WRITE)
		return take_dump(s, name.ptr);
	return str_eat(&name, LOG_PREFIX) ? add_step(s, name, NULL) : NULL;
}

static struct error *take_events(struct addon *a)
{
	_Alignas(struct inotify_event) char events[PIPE_BUF];
	const struct inotify_event *event;
	ssize_t len;

	while ((len = read(a->fd, events, sizeof(events))) > 0) {
		for (char *at = events; at < events + len; at += sizeof(*event) + event->len) {
			event = (const void *)at;
			TRY(take_event(container_of(a, struct simulation, addon), event));
		}
	}
	return NULL;
}

struct harvest {
	struct callgrind counts;
	struct continuity continuity;
	struct buf text;
};

static struct error *read_text(struct harvest *h, const char *path)
{
	buf_clear(&h->text);
	return path ? file_read(path, DUMP_MAX, &h->text) : error_nomem();
}

static struct error *add_text(struct harvest *h, struct str pid)
{
	struct dump_span span;

	TRY(error_at(callgrind_add(&h->counts, buf_str(&h->text), &span), "Valgrind's counts"));
	return continuity_dump(&h->continuity, pid, &span);
}

static struct error *explain_loss(struct str log)
{
	struct str line, last = STR("a process was killed, or still runs");

	while (str_line(&log, &line))
		if (str_find(line, "algrind:"))
			last = line;
	return error_new("Valgrind has not counted all: %.*s", STR_ARG(last));
}

static struct error *add_last_dump(struct simulation *s, struct harvest *h, struct str pid)
{
	struct error *err =
		read_text(h, arena_printf(&s->arena, "%s/" DUMP_PREFIX "%s", s->dir, pid.ptr));

	if (err && err->errnum != ENOENT)
		return err;
	error_free(err);
	if (h->text.len)
		return add_text(h, pid);
	TRY(read_text(h, arena_printf(&s->arena, "%s/" LOG_PREFIX "%s", s->dir, pid.ptr)));
	return explain_loss(buf_str(&h->text));
}

static struct error *gather(struct simulation *s, struct harvest *h)
{
	vec_for_each(step, &s->steps)
		TRY(step->dump ? read_text(h, step->dump) ?: add_text(h, step->pid) :
				 continuity_start(&h->continuity, step->pid));
	vec_for_each(process, &h->continuity.processes.entries)
		TRY(add_last_dump(s, h, (*process)->key));
	return callgrind_write(&h->counts, s->out);
}

static struct error *remove_file(void *ctx UNUSED, const char *path, const struct stat *st UNUSED)
{
	return dir_remove(path);
}

static struct error *finish(struct addon *a)
{
	struct simulation *s = container_of(a, struct simulation, addon);
	struct harvest h = { 0 };
	struct error *err = take_events(a) ?: gather(s, &h);

	callgrind_release(&h.counts);
	continuity_release(&h.continuity);
	buf_release(&h.text);
	return err ?: dir_walk(s->dir, remove_file, NULL);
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
				   .poll = take_events,
				   .finish = finish,
				   .free = stop_watching };
	*out = &s->addon;
	return NULL;
}
