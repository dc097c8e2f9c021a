#include "report/top/top.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>
#define NCURSES_NOMACROS
#include <ncurses.h>

#include "base/clock.h"
#include "report/top/screen.h"
#include "stream/reader.h"

enum { RECORDS_BETWEEN_KEYS = 1024, ESCAPE = 27, ESCAPE_DELAY_MS = 25, DELETE = 127 };

struct top {
	const struct top_options *opts;
	int keys_fd;
	struct recent recent;
	struct browser browser;
	uint64_t next_refresh, records;
	bool paused, typing, ended;
	char *remark;
};

static struct error *quit(void)
{
	return error_of(ERROR_CLOSED, "%s", "");
}

static void keep_remark(void *top, const char *message)
{
	struct top *t = top;

	free(t->remark);
	t->remark = strdup(message);
}

static struct error *draw(struct top *t)
{
	const struct screen_status status = {
		.mode = t->paused ? "Paused" :
			t->ended  ? "The stream has ended" :
				    NULL,
		.remark = t->recent.unnamed ? "pbuildid is missing: the samples have no names" :
					      t->remark,
		.typing = t->typing,
	};

	return screen_draw(&t->browser, &status);
}

static void type(struct top *t, int key)
{
	struct buf *text = &t->browser.filter;

	if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (text->len && (text->data[--text->len] & 0xc0) == 0x80)
			continue;
	} else if (key == ESCAPE) {
		buf_clear(text);
	} else if (key >= ' ' && key <= UINT8_MAX) {
		buf_putc(text, (char)key);
	}
	t->typing = key != ESCAPE && key != '\n';
}

static void show_tab(struct browser *b, enum top_tab tab)
{
	b->tab = tab;
	browser_leave(b, 0);
}

static void move_cursor(struct browser *b, int key)
{
	size_t step = key == KEY_PPAGE || key == KEY_NPAGE ? screen_rows() : 1;

	if (key == KEY_UP || key == KEY_PPAGE || key == 'k')
		b->cursor -= MIN(b->cursor, step);
	else if (key == KEY_DOWN || key == KEY_NPAGE || key == 'j')
		b->cursor += step;
	else if (key == KEY_HOME)
		b->cursor = 0;
}

static struct error *obey(struct top *t, int key)
{
	struct browser *b = &t->browser;

	switch (key) {
	case 'q':
		return quit();
	case ' ':
	case 'p':
		t->paused = !t->paused;
		t->next_refresh = 0;
		break;
	case '/':
		t->typing = true;
		browser_leave(b, 0);
		break;
	case 's':
		b->by_total = !b->by_total;
		break;
	case '\t':
		show_tab(b, (b->tab + 1) % TABS);
		break;
	case 'f':
	case 't':
	case 'w':
		show_tab(b, key == 'f' ? TAB_FUNCTIONS : key == 't' ? TAB_THREADS : TAB_WAITS);
		break;
	case '\n':
	case KEY_RIGHT:
		return browser_enter(b);
	case ESCAPE:
	case KEY_LEFT:
		if (!b->subjects.len)
			buf_clear(&b->filter);
		browser_leave(b, b->subjects.len - !!b->subjects.len);
		break;
	default:
		move_cursor(b, key);
	}
	return NULL;
}

static struct error *take_keys(struct top *t)
{
	for (int key; (key = getch()) != ERR;) {
		if (t->typing)
			type(t, key);
		else
			TRY(obey(t, key));
		TRY(browser_list(&t->browser));
		TRY(draw(t));
	}
	return NULL;
}

static struct error *refresh_if_due(struct top *t)
{
	if (clock_now() < t->next_refresh)
		return NULL;
	if (!t->ended)
		recent_tick(&t->recent);
	if (!t->paused)
		TRY(browser_refresh(&t->browser, &t->recent));
	t->next_refresh = clock_now() + t->opts->delay;

	/* The workload and the tools before us may have written all over the screen. */
	clearok(stdscr, TRUE);
	return draw(t);
}

/* Serves the user until there is more of the stream, or for just a moment unless @patient. */
static struct error *serve(struct top *t, bool patient)
{
	enum { STOP, KEYS, STREAM };
	struct pollfd fds[] = {
		[STOP] = { t->opts->stop_fd, POLLIN, 0 },
		[KEYS] = { t->keys_fd, POLLIN, 0 },
		[STREAM] = { t->ended ? -1 : STDIN_FILENO, POLLIN, 0 },
	};

	do {
		uint64_t rest;

		TRY(take_keys(t));
		TRY(refresh_if_due(t));
		rest = t->next_refresh - MIN(t->next_refresh, clock_now());
		if (poll(fds, ARRAY_SIZE(fds), patient ? (int)(rest / NSEC_PER_MSEC) + 1 : 0) < 0 &&
		    errno != EINTR)
			return error_os(errno, "poll");
		if (fds[STOP].revents || fds[KEYS].revents & (POLLHUP | POLLERR))
			return quit();
	} while (patient && !fds[STREAM].revents);
	return NULL;
}

static struct error *wait_for_stream(void *top)
{
	return serve(top, true);
}

static struct error *take_record(void *top, struct record *rec)
{
	struct top *t = top;

	TRY(recent_put(&t->recent, rec));
	return ++t->records % RECORDS_BETWEEN_KEYS ? NULL : serve(t, false);
}

/* What the stream held stays on view after its end. */
static struct error *watch(struct top *t)
{
	const struct diag diag = { .say = keep_remark, .ctx = t };
	struct reader *reader;
	struct error *err;

	TRY(reader_open((const char *const[]){ NULL }, &diag, &reader));
	reader_on_pause(reader, (struct pause_hook){ wait_for_stream, t });
	err = reader_drain(reader, (struct sink){ take_record, t });
	reader_free(reader);
	if (err && !error_is_cut(err))
		return err;
	if (err)
		keep_remark(t, err->message);
	t->ended = true;
	t->next_refresh = 0;
	return error_worst(err, serve(t, true));
}

static struct error *watch_on(struct top *t, FILE *terminal)
{
	SCREEN *screen = newterm(NULL, terminal, terminal);
	struct error *err;

	if (!screen)
		return error_new("the terminal's type is not known; set TERM");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	t->keys_fd = fileno(terminal);
	err = watch(t);
	endwin();
	delscreen(screen);
	return err;
}

struct error *top_run(const struct top_options *opts)
{
	struct top t = { opts, .recent.span = opts->span, .browser.selection = &opts->selection };
	FILE *terminal = fopen("/dev/tty", "r+e");
	struct error *err;

	if (!terminal)
		return error_os(errno, "/dev/tty");
	err = watch_on(&t, terminal);
	fclose(terminal);
	browser_release(&t.browser);
	recent_release(&t.recent);
	free(t.remark);
	if (err && err->kind != ERROR_CLOSED)
		return err;
	error_free(err);
	return NULL;
}
