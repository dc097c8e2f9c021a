#include "pt/support/stepper.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>

#ifdef __x86_64__

#include <signal.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "pt/support/encoder.h"

struct stepper {
	struct true_path *path;
	pid_t child;
	struct user_regs_struct regs;
	size_t frame;
};

static uint64_t peek(const struct stepper *s, uint64_t addr)
{
	return (uint64_t)ptrace(PTRACE_PEEKDATA, s->child, addr, 0);
}

static bool is_prefix(uint8_t byte)
{
	return (byte & 0xf0) == 0x40 || byte == 0x3e || byte == 0x66 || byte == 0x67 ||
	       byte == 0xf2 || byte == 0xf3;
}

/* Of the instruction at @ip, which has led to @next. */
static enum true_kind classify(uint64_t code, uint64_t ip, uint64_t next)
{
	uint8_t op, second;

	for (; is_prefix((uint8_t)code); ip++)
		code >>= 8;
	op = (uint8_t)code;
	second = (uint8_t)(code >> 8);

	if ((op & 0xf0) == 0x70 || (op & 0xfc) == 0xe0)
		return next == ip + 2 ? TRUE_NOT_TAKEN : TRUE_TAKEN;
	if (op == 0x0f && (second & 0xf0) == 0x80)
		return next == ip + 6 ? TRUE_NOT_TAKEN : TRUE_TAKEN;
	if (op == 0x0f && second == 0x05)
		return TRUE_SYSCALL;
	if (op == 0xff && (second >> 3 & 7) == 2)
		return TRUE_INDIRECT_CALL;
	if (op == 0xff && (second >> 3 & 7) == 4)
		return TRUE_INDIRECT_JUMP;
	if (op == 0xe8)
		return next == ip + 5 ? TRUE_OTHER : TRUE_CALL;
	return op == 0xc2 || op == 0xc3 ? TRUE_RETURN : TRUE_OTHER;
}

static void push_frame(struct stepper *s, uint64_t resume, uint64_t sp)
{
	if (!vec_push(&s->path->frames, (struct true_frame){ resume, sp, s->frame }))
		errx(2, "out of memory");
	s->frame = s->path->frames.len - 1;
}

static void note_step(struct stepper *s, uint64_t ip, enum true_kind kind)
{
	if (!vec_push(&s->path->steps, (struct true_step){ ip, kind, s->frame }))
		errx(2, "out of memory");
	if (kind == TRUE_CALL || kind == TRUE_INDIRECT_CALL)
		push_frame(s, peek(s, s->regs.rsp), s->regs.rsp);
	else if (kind != TRUE_OTHER)
		while (s->frame && s->path->frames.items[s->frame].sp < s->regs.rsp)
			s->frame = s->path->frames.items[s->frame].outer;
}

static int step_once(struct stepper *s, int signal)
{
	int status;

	if (ptrace(PTRACE_SINGLESTEP, s->child, 0, signal) || waitpid(s->child, &status, 0) < 0 ||
	    !WIFSTOPPED(status) || ptrace(PTRACE_GETREGS, s->child, 0, &s->regs))
		errx(2, "lost the program");
	return status;
}

/* False at the end. */
static bool step(struct stepper *s)
{
	uint64_t ip = s->regs.rip, code = peek(s, ip);
	int status = step_once(s, 0);

	/* The frame of a signal lasts beyond the handler's return, until sigreturn. */
	if (WSTOPSIG(status) != SIGTRAP) {
		step_once(s, WSTOPSIG(status));
		push_frame(s, ip, s->regs.rsp + sizeof(uint64_t));
	} else if (s->regs.rip != ip) { /* REP traps at each turn, but retires once */
		note_step(s, ip, classify(code, ip, s->regs.rip));
	}
	return status >> 16 != PTRACE_EVENT_EXIT;
}

void true_path_record(struct true_path *path, const char *program)
{
	struct stepper s = { .path = path, .child = fork() };
	char maps[64];
	int status;

	if (!s.child) {
		personality(ADDR_NO_RANDOMIZE);
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execle(program, program, NULL, (char *[]){ NULL });
		_exit(1);
	}
	if (waitpid(s.child, &status, 0) < 0 || !WIFSTOPPED(status))
		errx(3, "cannot single-step %s", program);
	ptrace(PTRACE_SETOPTIONS, s.child, 0, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL);
	ptrace(PTRACE_GETREGS, s.child, 0, &s.regs);
	push_frame(&s, 0, 0);
	while (step(&s))
		;
	snprintf(maps, sizeof(maps), "/proc/%d/maps", s.child);
	must(file_read(maps, MIB, &path->maps));
	ptrace(PTRACE_CONT, s.child, 0, 0);
	if (waitpid(s.child, &status, 0) < 0 || status)
		errx(2, "%s failed", program);
}

#else

void true_path_record(struct true_path *path UNUSED, const char *program)
{
	errx(3, "cannot single-step %s: this is not x86-64", program);
}

#endif

static FILE *open_saved(const char *program, const char *mode)
{
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "%s.path", program);
	return fopen(name, mode);
}

void true_path_save(const struct true_path *path, const char *program)
{
	const size_t counts[] = { path->steps.len, path->frames.len };
	FILE *file = open_saved(program, "w");

	if (!file || !fwrite(counts, sizeof(counts), 1, file) ||
	    !fwrite(path->steps.items, sizeof(struct true_step) * counts[0], 1, file) ||
	    !fwrite(path->frames.items, sizeof(struct true_frame) * counts[1], 1, file) ||
	    !fwrite(path->maps.data, path->maps.len, 1, file) || fclose(file))
		err(2, "%s.path", program);
}

bool true_path_load(struct true_path *path, const char *program)
{
	FILE *file = open_saved(program, "r");
	size_t counts[2];
	struct true_step step;
	struct true_frame frame;
	bool ok;

	if (!file)
		return false;
	ok = fread(counts, sizeof(counts), 1, file);
	while (ok && path->steps.len < counts[0])
		ok = fread(&step, sizeof(step), 1, file) && vec_push(&path->steps, step);
	while (ok && path->frames.len < counts[1])
		ok = fread(&frame, sizeof(frame), 1, file) && vec_push(&path->frames, frame);
	for (int c; (c = getc(file)) != EOF;)
		buf_putc(&path->maps, (char)c);
	if (fclose(file) || !ok)
		errx(2, "cannot read %s.path", program);
	return true;
}

void true_path_release(struct true_path *path)
{
	vec_release(&path->steps);
	vec_release(&path->frames);
	buf_release(&path->maps);
}
