#define ERROR_IMPLEMENTATION
#include "base/error.h"

#include <errno.h>
#include <stdio.h>

/* Longer messages are cut: they quote input, which can be of any size. */
enum { MESSAGE_MAX = 4096 };

static const struct error out_of_memory = { ERROR_TROUBLE, ENOMEM, "out of memory" };

struct error *error_nomem(void)
{
	return (struct error *)&out_of_memory;
}

static struct error *join(enum error_kind kind, int errnum, const char *head, const char *glue,
			  const char *tail)
{
	size_t size = strlen(head) + strlen(glue) + strlen(tail) + 1;
	struct error *err = malloc(sizeof(*err) + size);

	if (!err)
		return error_nomem();
	snprintf((char *)(err + 1), size, "%s%s%s", head, glue, tail);
	*err = (struct error){ kind, errnum, (char *)(err + 1) };
	return err;
}

/* Formats the calling function's variable arguments into the array @text. */
#define FORMAT(text, fmt)                                 \
	do {                                              \
		va_list args;                             \
		va_start(args, fmt);                      \
		vsnprintf(text, sizeof(text), fmt, args); \
		va_end(args);                             \
	} while (0)

struct error *error_vof(enum error_kind kind, const char *fmt, va_list args)
{
	char text[MESSAGE_MAX];

	vsnprintf(text, sizeof(text), fmt, args);
	return join(kind, 0, text, "", "");
}

struct error *error_new(const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	FORMAT(text, fmt);
	return join(ERROR_TROUBLE, 0, text, "", "");
}

struct error *error_of(enum error_kind kind, const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	FORMAT(text, fmt);
	return join(kind, 0, text, "", "");
}

struct error *error_os(int errnum, const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	FORMAT(text, fmt);
	return join(ERROR_TROUBLE, errnum, text, ": ", strerror(errnum));
}

static struct error *reword(struct error *err, const char *head, const char *glue, const char *tail)
{
	struct error *longer = join(err->kind, err->errnum, head, glue, tail);

	error_free(err);
	return longer;
}

struct error *error_at(struct error *err, const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	if (!err)
		return NULL;
	FORMAT(text, fmt);
	return reword(err, text, ": ", err->message);
}

struct error *error_remedy(struct error *err, const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	if (!err)
		return NULL;
	FORMAT(text, fmt);
	return reword(err, err->message, "; ", text);
}

struct error *error_worst(struct error *first, struct error *second)
{
	if (!first || (second && second->kind < first->kind)) {
		error_free(first);
		return second;
	}
	error_free(second);
	return first;
}

void error_free(struct error *err)
{
	if (err != &out_of_memory)
		free(err);
}

void diag_say(const struct diag *diag, const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	if (!diag)
		return;
	FORMAT(text, fmt);
	diag->say(diag->ctx, text);
}

void diag_progress(const struct diag *diag, const char *fmt, ...)
{
	char text[MESSAGE_MAX];

	if (!diag || !diag->progress)
		return;
	if (fmt)
		FORMAT(text, fmt);
	diag->progress(diag->ctx, fmt ? text : NULL);
}

void diag_error(const struct diag *diag, struct error *err)
{
	if (err)
		diag_say(diag, "%s", err->message);
	error_free(err);
}
