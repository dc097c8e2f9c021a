#include "capture/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *control_open(struct control *c, const char *path)
{
	struct stat st;

	*c = (struct control){ .path = path, .fd = -1, .created = !mkfifo(path, 0600) };
	if (!c->created && errno != EEXIST)
		return error_os(errno, "%s: cannot make a FIFO", path);
	if (!stat(path, &st) && !S_ISFIFO(st.st_mode))
		return error_new("%s is not a FIFO; make one with mkfifo, or name a new file",
				 path);

	/* As one of its writers we see no end of file when another goes. */
	c->fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return c->fd < 0 ? error_os(errno, "%s: cannot open", path) : NULL;
}

void control_close(struct control *c)
{
	if (!c->path)
		return;
	if (c->fd >= 0)
		close(c->fd);
	if (c->created)
		unlink(c->path);
	buf_release(&c->text);
}

static bool read_more(struct control *c)
{
	char *at = buf_reserve(&c->text, PIPE_BUF);
	ssize_t got = at ? read(c->fd, at, PIPE_BUF) : 0;

	c->text.len += (size_t)MAX(got, 0);
	return got > 0;
}

/* An endless line is taken in pieces. */
static bool next_line(struct control *c, struct str *line)
{
	struct str rest;

	buf_drop(&c->text, c->used);
	c->used = 0;
	do {
		rest = buf_str(&c->text);
		str_split(&rest, '\n', line);
	} while (!rest.ptr && line->len < PIPE_BUF && read_more(c));
	if (rest.ptr || line->len >= PIPE_BUF)
		c->used = c->text.len - (rest.ptr ? rest.len : 0);
	return c->used;
}

enum control_command control_next(struct control *c, struct str *name, const struct diag *diag)
{
	struct str line, word;

	while (c->path && next_line(c, &line)) {
		*name = line;
		if (!str_word(name, &word))
			continue;
		*name = str_trim(*name);
		if (str_is(word, "mark") && name->len)
			return CONTROL_MARK;
		if (str_is(word, "enable") && !name->len)
			return CONTROL_ENABLE;
		if (str_is(word, "disable") && !name->len)
			return CONTROL_DISABLE;
		diag_say(diag, "%s: ignoring '%.*s'; write enable, disable or mark NAME", c->path,
			 STR_ARG(line));
	}
	return CONTROL_NONE;
}
