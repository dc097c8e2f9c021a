/*
 * Unit tests. Each runs in a process of its own, in an empty directory, and
 * ends at its first failed check.
 *
 *	TEST(empty_table_finds_nothing)
 *	{
 *		CHECK(!strmap_find(&(struct strmap){ 0 }, STR("a")));
 *	}
 */
#pragma once

#include <inttypes.h>

#include "base/error.h"
#include "base/str.h"

struct unit_test {
	const char *name;
	void (*run)(void);
	struct unit_test *next;
};

void unit_register(struct unit_test *test);
_Noreturn PRINTF(3, 4) void unit_fail(const char *file, int line, const char *fmt, ...);
_Noreturn void unit_skip(const char *reason);

/* The path of @name under the shared data, to free(). Skips the test if it is not there. */
char *unit_shared(const char *name);

#define TEST(name)                                                     \
	static void name(void);                                        \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		static struct unit_test test = { #name, name, NULL };  \
		unit_register(&test);                                  \
	}                                                              \
	static void name(void)

#define FAIL(...) unit_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("not true: %s", #condition))

#define CHECK_EQ(got, want)                                                         \
	do {                                                                        \
		int64_t got_ = (int64_t)(got), want_ = (int64_t)(want);             \
		if (got_ != want_)                                                  \
			FAIL("%s is %" PRId64 ", not %" PRId64, #got, got_, want_); \
	} while (0)

/* @got is a struct str, and @want a C string. */
#define CHECK_STR(got, want)                                                       \
	do {                                                                       \
		struct str got_ = (got);                                           \
		if (!str_is(got_, want))                                           \
			FAIL("%s is '%.*s', not '%s'", #got, STR_ARG(got_), want); \
	} while (0)

#define CHECK_OK(call)                                        \
	do {                                                  \
		struct error *err_ = (call);                  \
		if (err_)                                     \
			FAIL("%s: %s", #call, err_->message); \
	} while (0)

/* @call fails, with @words in its message. */
#define CHECK_ERROR(call, words)                                                             \
	do {                                                                                 \
		struct error *err_ = (call);                                                 \
		if (!err_ || !strstr(err_->message, words))                                  \
			FAIL("%s: '%s' lacks '%s'", #call, err_ ? err_->message : "success", \
			     words);                                                         \
		error_free(err_);                                                            \
	} while (0)
