/*
 * Errors are objects that functions return; NULL means success. Whoever gets
 * one passes it up or frees it. Remarks that do not stop the work go to a diag.
 *
 * A message reads "FILE: line N: cause; remedy", in lower case, with no full
 * stop. The tool adds its name and makes the text safe for a terminal.
 */
#pragma once

#include <stdarg.h>

#include "base/util.h"

/* The gravest first. */
enum error_kind {
	ERROR_TROUBLE,
	ERROR_CLOSED,	/* whoever read our output has gone: stop, and say nothing */
	ERROR_CUT,	/* the input ends early; all that came before was delivered */
	ERROR_NEGATIVE, /* a sound question whose answer is no: exit status 1 */
};

struct error {
	enum error_kind kind;
	int errnum; /* the errno behind it, or 0 */
	const char *message;
};

#define RETURNS_ERROR __attribute__((returns_nonnull, warn_unused_result))

/* Returns the error of @call, if it has one. For functions that hold nothing to release. */
#define TRY(call)                                \
	do {                                     \
		struct error *try_err_ = (call); \
		if (unlikely(try_err_))          \
			return try_err_;         \
	} while (0)

RETURNS_ERROR PRINTF(1, 2) struct error *error_new(const char *fmt, ...);
RETURNS_ERROR PRINTF(2, 3) struct error *error_of(enum error_kind kind, const char *fmt, ...);
RETURNS_ERROR PRINTF(2, 0) struct error *error_vof(enum error_kind kind, const char *fmt, va_list);

/* The message, then ": " and what @errnum means. */
RETURNS_ERROR PRINTF(2, 3) struct error *error_os(int errnum, const char *fmt, ...);

RETURNS_ERROR struct error *error_nomem(void);

/* Consumes @err and says where it happened: "WHERE: message". Passes NULL through. */
PRINTF(2, 3) struct error *error_at(struct error *err, const char *fmt, ...);

/* Consumes @err and says what to do about it: "message; REMEDY". Passes NULL through. */
PRINTF(2, 3) struct error *error_remedy(struct error *err, const char *fmt, ...);

/* Keeps the graver of two outcomes, the first among equals, and frees the other. */
struct error *error_worst(struct error *first, struct error *second);

/* Accepts NULL. */
void error_free(struct error *err);

static inline bool error_is_cut(const struct error *err)
{
	return err && err->kind == ERROR_CUT;
}

/* Does it leave nothing worth finishing? */
static inline bool error_is_fatal(const struct error *err)
{
	return err && err->kind < ERROR_CUT;
}

/* Where remarks for the user go. A NULL diag is silent. */
struct diag {
	void (*say)(void *ctx, const char *message);
	/* A passing status line; NULL clears it. The hook is NULL off a terminal. */
	void (*progress)(void *ctx, const char *message);
	void *ctx;
};

PRINTF(2, 3) void diag_say(const struct diag *diag, const char *fmt, ...);
PRINTF(2, 3) void diag_progress(const struct diag *diag, const char *fmt, ...);

/* Reports @err as a remark and frees it. Accepts NULL. */
void diag_error(const struct diag *diag, struct error *err);

/* Clang's analyzer does not heed returns_nonnull, and would take every failure for success. */
#if defined(__clang_analyzer__) && !defined(ERROR_IMPLEMENTATION)
static inline struct error *error_exists(struct error *err)
{
	if (!err)
		__builtin_unreachable();
	return err;
}
#define error_new(...) error_exists(error_new(__VA_ARGS__))
#define error_of(...) error_exists(error_of(__VA_ARGS__))
#define error_os(...) error_exists(error_os(__VA_ARGS__))
#define error_nomem() error_exists(error_nomem())
#define error_at(err, ...)                                             \
	({                                                             \
		struct error *at_ = (err);                             \
		at_ ? error_exists(error_at(at_, __VA_ARGS__)) : NULL; \
	})
#define error_remedy error_at
#endif
