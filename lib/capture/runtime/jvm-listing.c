/*
 * A JVM whose memory we may not read, or do not understand. Asked through its attach
 * mechanism, it lists its compiled methods. That tells neither lines nor frames.
 */
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "capture/proc.h"
#include "capture/runtime/java-name.h"
#include "capture/runtime/jvm-attach.h"
#include "capture/runtime/remote.h"
#include "capture/runtime/runtime.h"

/* The JVM holds up its compilers while it makes the list. */
#define LIST_INTERVAL NSEC_PER_SEC

#define READ_SIZE (64 * KIB)

struct jvm_listing {
	struct guest *guest;
	struct jvm_attachment attachment;
	bool attached, keeps_frame_pointers;
	uint64_t turn, due;
	int answer;	     /* a socket, or -1 */
	struct buf text;     /* what has come of it, and is not yet a whole line */
	struct strmap known; /* lines */
};

/* "ID LEVEL STATE CLASS.METHOD(SIGNATURE) [BLOB, START - END]" */
static bool parse_line(struct str line, uint64_t *start, uint64_t *end, struct buf *name)
{
	struct str words[8], signature, method;
	const char *dot;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!str_word(&line, &words[i]))
			return false;
	signature = words[3];
	words[7].len--;
	if (!str_split(&signature, '(', &method) || !signature.ptr ||
	    !(dot = memrchr(method.ptr, '.', method.len)) || !parse_hex(words[5], start) ||
	    !parse_hex(words[7], end))
		return false;
	buf_clear(name);
	java_put_class(name, str_span(method.ptr, dot));
	buf_put_str(name, str_span(dot, method.ptr + method.len));
	java_put_parameters(name, signature);
	return true;
}

static struct error *put_line(struct jvm_listing *j, struct str line, const struct record *sample)
{
	struct runtime_context *context = j->guest->context;
	uint64_t start, end;
	struct record rec;
	bool is_new;

	if (!strmap_intern(&j->known, line, &is_new))
		return error_nomem();
	if (!is_new || !parse_line(line, &start, &end, &context->scratch))
		return NULL;
	jit_record_init(&rec, sample, start, end - start, buf_str(&context->scratch));
	record_set_text(&rec, F_DSO, JAVA_DSO);
	if (!j->keeps_frame_pointers)
		record_set_text(&rec, F_KIND, "opaque");
	return sink_put(context->out, &rec);
}

static struct error *read_answer(struct jvm_listing *j, const struct record *sample)
{
	struct str rest, line = STR("");
	ssize_t got;
	char *room;

	while ((room = buf_reserve(&j->text, READ_SIZE)) &&
	       (got = read(j->answer, room, READ_SIZE)) > 0)
		buf_advance_to(&j->text, room + got);
	if (!room)
		return error_nomem();
	if (!got || errno != EAGAIN) {
		close(j->answer);
		j->answer = -1;
		j->due = clock_now() + LIST_INTERVAL;
	}
	for (rest = buf_str(&j->text); str_split(&rest, '\n', &line) && rest.ptr;)
		TRY(put_line(j, line, sample));
	buf_drop(&j->text, j->text.len - line.len);
	return NULL;
}

/* A JVM that is just starting is not ready yet. */
static void try_attach(struct jvm_listing *j)
{
	struct buf *text = &j->guest->context->scratch;
	static const char option[] = "-XX:+PreserveFramePointer";

	jvm_attach_close(&j->attachment);
	j->attached = jvm_attach_open(&j->attachment, j->guest->pid, text);
	j->keeps_frame_pointers = proc_read(j->guest->pid, "cmdline", text) &&
				  memmem(buf_cstr(text), text->len, option, sizeof(option));
	if (!j->attached)
		j->due = clock_now() + LIST_INTERVAL / 4;
}

static struct error *listing_sample(void *state, struct record *sample)
{
	struct jvm_listing *j = state;

	if (j->turn == j->guest->context->turn || clock_now() < j->due)
		return NULL;
	j->turn = j->guest->context->turn;
	if (!j->attached)
		try_attach(j);
	if (j->attached && j->answer < 0)
		j->answer = jvm_attach_ask(&j->attachment, "Compiler.codelist");
	return j->answer < 0 ? NULL : read_answer(j, sample);
}

static void listing_free(void *state)
{
	struct jvm_listing *j = state;

	if (j->answer >= 0)
		close(j->answer);
	jvm_attach_close(&j->attachment);
	buf_release(&j->text);
	strmap_release(&j->known);
	free(j);
}

/* Those that a capture of the whole machine happens to see get no signal from us. */
static struct error *listing_detect(struct guest *guest, const struct record *map, void **state)
{
	struct jvm_listing *j;

	if (guest->claimed || !guest->context->chosen || !str_is(mapped_name(map), "libjvm.so"))
		return NULL;
	*state = j = malloc(sizeof(*j));
	if (!j)
		return error_nomem();
	*j = (struct jvm_listing){ guest, .attachment.tmp = -1, .turn = UINT64_MAX, .answer = -1 };
	if (!remote_is_forbidden(guest->pid))
		return NULL;
	return runtime_say(guest, "Java's stacks will be cut short: " REMOTE_FORBIDDEN);
}

const struct runtime jvm_listing_runtime = {
	.detect = listing_detect,
	.sample = listing_sample,
	.free = listing_free,
};
