#include "fetch/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/utf8.h"

enum { PROGRESS_WIDTH = 56, LINES_SHOWN = 12, POLL_MS = 200 };

static const char *expand(const struct steps *s, struct str word)
{
	uint64_t jobs = s->job->options->jobs ?: (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	struct buf out = { 0 };
	const char *text;

	while (word.len) {
		if (str_eat(&word, "{prefix}")) {
			buf_puts(&out, s->prefix);
		} else if (str_eat(&word, "{remote}")) {
			buf_puts(&out, s->remote);
		} else if (str_eat(&word, "{events}")) {
			buf_puts(&out, s->events);
		} else if (str_eat(&word, "{jobs}")) {
			buf_put_u64(&out, jobs);
		} else {
			buf_putc(&out, *word.ptr);
			word = str_skip(word, 1);
		}
	}
	s->job->out_of_memory |= out.failed;
	text = job_printf(s->job, "%s", buf_cstr(&out));
	buf_release(&out);
	return text;
}

/* Moves what a pipe holds to the log, and closes it at its end. */
static struct error *relay(const struct steps *s, const char *key, int *pipe, int log)
{
	char bytes[16 * KIB];
	ssize_t got = TEMP_FAILURE_RETRY(read(*pipe, bytes, sizeof(bytes)));
	struct str text = { bytes, (size_t)MAX(got, 0) }, rest = text, line;

	if (got <= 0) {
		close(*pipe);
		*pipe = -1;
	}
	if (str_line(&rest, &line))
		diag_progress(s->job->diag, "%s: %.*s", key,
			      STR_ARG(utf8_prefix(str_trim(line), PROGRESS_WIDTH)));
	return fd_write_all(log, s->log, text);
}

static bool has_exited(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* A server that the command leaves behind, as compiler caches do, holds its pipes open. */
static struct error *follow(const struct steps *s, const char *key, struct child *c, int log,
			    unsigned seconds)
{
	uint64_t deadline = seconds ? clock_now() + seconds * NSEC_PER_SEC : UINT64_MAX;

	for (;;) {
		struct pollfd fds[] = { { c->fd[1], POLLIN, 0 }, { c->fd[2], POLLIN, 0 } };
		bool exited = has_exited(c->pid), closed = c->fd[1] < 0 && c->fd[2] < 0;
		int ready = (int)TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds),
							 exited ? 0 :
							 closed ? 1 :
								  POLL_MS));

		if (ready < 0)
			return error_os(errno, "cannot wait for %s", c->argv[0]);
		if (exited && !ready)
			return NULL;
		for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
			if (fds[i].revents)
				TRY(relay(s, key, &c->fd[1 + i], log));
		if (clock_now() > deadline)
			return error_new("%s did not finish in %u seconds", c->argv[0], seconds);
	}
}

/* Neither a make that started us nor a repository above the prefix is the build's. */
static struct error *make_env(struct job *job, strvec *env)
{
	const char *names = job_printf(job,
				       "MAKEFLAGS MFLAGS MAKELEVEL GIT_DIR GIT_WORK_TREE "
				       "GIT_INDEX_FILE %s",
				       recipe_get(&job->recipe, "unset").ptr);
	struct str rest = str_from(names), name;
	bool ok = vec_push(env, job_printf(job, "GIT_CEILING_DIRECTORIES=%s", job->dir));

	while (ok && str_word(&rest, &name))
		ok = vec_push(env, job_printf(job, "%.*s", STR_ARG(name)));
	return ok && vec_push(env, NULL) ? NULL : error_nomem();
}

static struct error *run(const struct steps *s, const char *key, const char *const *argv,
			 const char *const *env, int log, unsigned seconds)
{
	struct child c = {
		.argv = argv, .env = env, .dir = s->dir, .out = CHILD_PIPE, .err = CHILD_PIPE
	};
	struct error *err;
	int status = 0;

	TRY(s->job->out_of_memory ? error_nomem() : child_start(&c));
	err = follow(s, key, &c, log, seconds);
	if (err)
		kill(c.pid, SIGKILL);
	err = error_worst(err, child_wait(&c, &status));
	if (!err && status)
		err = error_new("%s ended with status %d", str_basename(str_from(argv[0])).ptr,
				status);
	return err;
}

static struct error *run_line(const struct steps *s, const char *key, struct str line, int log,
			      unsigned seconds)
{
	struct error *err;
	strvec argv = { 0 }, env = { 0 };
	struct str word;

	TRY(fd_write_all(log, s->log, str_from(job_printf(s->job, "$ %s\n", expand(s, line)))));
	err = make_env(s->job, &env);
	while (!err && str_word(&line, &word))
		err = vec_push(&argv, expand(s, word)) ? NULL : error_nomem();
	if (!err && argv.len)
		err = vec_push(&argv, NULL) ? run(s, key, argv.items, env.items, log, seconds) :
					      error_nomem();
	vec_release(&argv);
	vec_release(&env);
	return err;
}

struct error *steps_run(const struct steps *s, const char *key, unsigned seconds)
{
	int log = open(s->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	struct str lines = recipe_get(&s->job->recipe, key), line;
	struct error *err = NULL;

	if (log < 0)
		return error_os(errno, "%s", s->log);
	while (!err && str_line(&lines, &line))
		err = run_line(s, key, line, log, seconds);
	close(log);
	return error_at(err, "the %s failed", key);
}

void steps_show_log(const struct steps *s)
{
	struct str map = { 0 }, tail, line;
	const char *start;
	unsigned lines = 0;

	error_free(file_map(s->log, &map));
	if (!map.len)
		return;
	for (start = map.ptr + map.len - 1; start > map.ptr; start--)
		if (start[-1] == '\n' && ++lines == LINES_SHOWN)
			break;
	tail = str_span(start, map.ptr + map.len);
	while (str_line(&tail, &line))
		diag_say(s->job->diag, "| %.*s", STR_ARG(utf8_prefix(line, KIB)));
	file_unmap(&map);
}
