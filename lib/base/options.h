/*
 * Command lines. One table drives parsing and help. Long names are never
 * abbreviated, so that a new option cannot break an old script.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

struct option_spec {
	char letter;	      /* or 0 */
	const char *name;     /* without its dashes */
	const char *argument; /* what help calls it; NULL if there is none */
	const char *help;     /* NULL hides the option */

	/* @text is NULL if there is no argument. An error need not name the option. */
	struct error *(*set)(const struct option_spec *spec, const char *text);
	void *target;
	uint64_t min, max;
	const char *const *choices;
};

/* Has the compiler check that @ptr points to a @type. */
#define OPT_TARGET(type, ptr) (1 ? (ptr) : (type *)NULL) /* NOLINT */

/* clang-format off */
#define OPT_CALL(l, n, arg, fn, ptr, h) \
	{ .letter = (l), .name = (n), .argument = (arg), .help = (h), .set = (fn), .target = (ptr) }
#define OPT_FLAG(l, n, ptr, h) OPT_CALL(l, n, NULL, option_flag, OPT_TARGET(bool, ptr), h)
#define OPT_STRING(l, n, arg, ptr, h) \
	OPT_CALL(l, n, arg, option_string, OPT_TARGET(const char *, ptr), h)

/* May be repeated. The caller releases the vector. */
#define OPT_LIST(l, n, arg, ptr, h) OPT_CALL(l, n, arg, option_list, OPT_TARGET(strvec, ptr), h)

/* To nanoseconds, bytes, and a number from 0 to 100 whose "%" is optional. */
#define OPT_DURATION(l, n, arg, ptr, h) \
	OPT_CALL(l, n, arg, option_duration, OPT_TARGET(uint64_t, ptr), h)
#define OPT_SIZE(l, n, arg, ptr, h) OPT_CALL(l, n, arg, option_size, OPT_TARGET(uint64_t, ptr), h)
#define OPT_PERCENT(l, n, arg, ptr, h) \
	OPT_CALL(l, n, arg, option_percent, OPT_TARGET(double, ptr), h)

#define OPT_NUMBER(l, n, arg, ptr, least, most, h) \
	{ .letter = (l), .name = (n), .argument = (arg), .help = (h), .set = option_number, \
	  .target = OPT_TARGET(uint64_t, ptr), .min = (least), .max = (most) }

/* Sets an enum to the index of the word in @words, which ends in NULL. */
#define OPT_CHOICE(l, n, arg, ptr, words, h) \
	{ .letter = (l), .name = (n), .argument = (arg), .help = (h), .set = option_choice, \
	  .target = OPT_TARGET(unsigned, ptr), .choices = (words) }

#define OPT_HEADING(h) { .help = (h) }
#define OPT_END { 0 }
/* clang-format on */

struct error *option_flag(const struct option_spec *spec, const char *text);
struct error *option_string(const struct option_spec *spec, const char *text);
struct error *option_list(const struct option_spec *spec, const char *text);
struct error *option_duration(const struct option_spec *spec, const char *text);
struct error *option_size(const struct option_spec *spec, const char *text);
struct error *option_percent(const struct option_spec *spec, const char *text);
struct error *option_number(const struct option_spec *spec, const char *text);
struct error *option_choice(const struct option_spec *spec, const char *text);

/*
 * Takes the options out of @args, which ends in NULL, and leaves the operands.
 * @tables ends in NULL too; the first match wins. Options may follow operands
 * unless @options_first. "--" ends them in any case.
 */
struct error *options_parse(const struct option_spec *const *tables, char **args,
			    bool options_first);

/* Appends a line for each option. */
void options_help(const struct option_spec *table, struct buf *out);
