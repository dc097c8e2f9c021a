#include "capture/coverage/cmdline.h"

#include "base/credentials.h"
#include "base/words.h"
#include "capture/proc.h"

/* Of a longer one the middle is left out: a compiler has its input last. */
enum { HEAD_BYTES = 1500, TAIL_BYTES = 500 };

#define ELLIPSIS " ... "

static bool is_still_called(pid_t pid, struct str name, struct buf *scratch)
{
	return proc_read(pid, "comm", scratch) && scratch->len == name.len + 1 &&
	       !memcmp(scratch->data, name.ptr, name.len);
}

/* A program that has renamed itself pads its title with NULs. */
static void join(struct str arguments, struct buf *line)
{
	struct str word;

	while (arguments.len && !arguments.ptr[arguments.len - 1])
		arguments.len--;
	while (str_split(&arguments, '\0', &word)) {
		word_quote(line, word);
		if (arguments.ptr)
			buf_putc(line, ' ');
	}
}

static void shorten(struct buf *text)
{
	if (text->len <= HEAD_BYTES + strlen(ELLIPSIS) + TAIL_BYTES)
		return;
	memmove(mempcpy(text->data + HEAD_BYTES, ELLIPSIS, strlen(ELLIPSIS)),
		text->data + text->len - TAIL_BYTES, TAIL_BYTES);
	text->len = HEAD_BYTES + strlen(ELLIPSIS) + TAIL_BYTES;
}

bool cmdline_add(struct record *comm, struct buf *text)
{
	pid_t pid = (pid_t)record_i64(comm, F_PID);
	struct buf line = { 0 };

	if (pid != record_i64(comm, F_TID) || !proc_read(pid, "cmdline", text))
		return true;
	if (!text->len)
		return false;
	join(buf_str(text), &line);
	if (is_still_called(pid, record_str(comm, F_NAME), text)) {
		buf_clear(text);
		mask_credentials(text, buf_str(&line));
		shorten(text);
		record_set_str(comm, F_CMD, buf_str(text));
	}
	buf_release(&line);
	return true;
}
