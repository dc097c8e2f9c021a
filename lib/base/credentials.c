#include "base/credentials.h"

#include <ctype.h>
#include <strings.h>

#include "base/words.h"

#define MASK "REDACTED"

enum {
	NESTING_MAX = 8,    /* of scripts within scripts; what is deeper is masked whole */
	KEY_LENGTH_MIN = 16 /* nobody chooses a name or a setting this long, but a machine does */
};

/* What a name says of its value. */
enum secrecy {
	PUBLIC,
	SECRET_IF_LONG, /* --key=2 sorts, --key=4f0c...e1 signs */
	SECRET_IF_WORD, /* --pass=2 counts, PWD=/src is a path */
	SECRET,
};

/* Lists are in lower case, between blanks. */
#define SECRET_ENDINGS                                                                        \
	"password passwd passphrase secret token apikey accesskey secretkey credential "      \
	"credentials creds authorization cookie bearer jwt storepass keypass sshpass passin " \
	"passout"
#define SECRET_WORDS "pass pw pwd passcode auth"
#define KEY_WORDS "key sig signature pat dsn webhook session sessionid"
#define KEY_KINDS                                                                              \
	"api access secret private auth license account encryption signing master client app " \
	"subscription"
#define PLACE_WORDS "file path dir name stdin size length len bytes bits count"
#define NEGATIONS "no ask use with without enable disable skip show prompt"

/* Of GitHub, GitLab, Slack, OpenAI, Stripe, AWS, Google, npm, PyPI, Hugging Face, and any JWT. */
#define TOKEN_PREFIXES                                                                        \
	"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- sk- sk_live_ sk_test_ AKIA " \
	"ASIA AIza npm_ pypi- hf_ eyJ"

/* Programs that take a password after a letter, where others take a port or a path. */
static const struct password_option {
	const char *programs, *option;
	bool attached; /* only as in -pSECRET: alone, it prompts */
} password_options[] = {
	{ "mysql mysqldump mysqladmin mysqlslap mariadb 7z 7za rar unrar", "-p", true },
	{ "sshpass login mongo mongosh mongodump cqlsh", "-p", false },
	{ "redis-cli redis-benchmark valkey-cli valkey-benchmark", "-a", false },
	{ "sqlcmd zip unzip mosquitto_pub mosquitto_sub", "-P", false },
	{ "ldapsearch ldapmodify", "-w", false },
	{ "openssl", "-k", false },
};

/* Programs with a way of their own to take a user and a password in one word. */
static const struct login_option {
	const char *programs, *option; /* NULL: any operand */
	const char *separator;
} login_options[] = {
	{ "curl", "-u", ":" },
	{ "http https xh", "-a", ":" },
	{ "ab", "-A", ":" },
	{ "smbclient rpcclient", "-U", "%" },
	{ "sqlplus sqlldr expdp impdp", NULL, "/" },
};

/* What the words before say of the next one. */
struct preceding {
	const struct password_option *program;
	const struct login_option *login_program;
	enum secrecy secrecy;
	const char *login; /* what is between a user and a password in it; or NULL */
	bool is_script;
	bool is_name; /* as in "config set NAME VALUE" */
};

static bool is_listed(struct str word, const char *list)
{
	for (struct str rest = str_from(list), item; str_word(&rest, &item);)
		if (item.len == word.len && !strncasecmp(item.ptr, word.ptr, word.len))
			return true;
	return false;
}

static bool ends_as_listed(struct str word, const char *list)
{
	for (struct str rest = str_from(list), item; str_word(&rest, &item);)
		if (item.len <= word.len &&
		    !strncasecmp(item.ptr, word.ptr + word.len - item.len, item.len))
			return true;
	return false;
}

static struct str take_name(struct str *rest)
{
	struct str name = { rest->ptr, 0 };

	while (name.len < rest->len &&
	       (isalnum((uint8_t)name.ptr[name.len]) || char_in(name.ptr[name.len], "-_.")))
		name.len++;
	*rest = str_skip(*rest, name.len);
	return name;
}

static struct str take_until(struct str *rest, const char *stops)
{
	struct str piece = { rest->ptr, 0 };

	while (piece.len < rest->len && !char_in(piece.ptr[piece.len], stops))
		piece.len++;
	*rest = str_skip(*rest, piece.len);
	return piece;
}

static bool contains_any(struct str text, const char *set)
{
	take_until(&text, set);
	return text.len;
}

static bool has_any(struct str text, int (*is_of_class)(int c))
{
	for (size_t i = 0; i < text.len; i++)
		if (is_of_class((uint8_t)text.ptr[i]))
			return true;
	return false;
}

/* The words of api-key, API_KEY2 and apiKey. */
static bool next_part(struct str *name, struct str *part)
{
	while (name->len && !isalpha((uint8_t)name->ptr[0]))
		*name = str_skip(*name, 1);
	*part = (struct str){ name->ptr, name->len > 0 };
	while (part->len < name->len && isalpha((uint8_t)name->ptr[part->len]) &&
	       !(isupper((uint8_t)name->ptr[part->len]) &&
		 islower((uint8_t)name->ptr[part->len - 1])))
		part->len++;
	*name = str_skip(*name, part->len);
	return part->len;
}

/* The last word decides: --max-tokens and --password-file hold no secret. */
static enum secrecy secrecy_of(struct str name)
{
	struct str rest = name, part, last = STR(""), before = STR("");
	bool mentions_secret = false;

	while (next_part(&rest, &part)) {
		mentions_secret |= is_listed(part, "secret password");
		if (last.len && is_listed(part, "value"))
			continue;
		before = last;
		last = part;
	}
	if (ends_as_listed(last, SECRET_ENDINGS) ||
	    (is_listed(last, "key") && ends_as_listed(before, KEY_KINDS)))
		return SECRET;
	if (is_listed(last, SECRET_WORDS) || (mentions_secret && !is_listed(last, PLACE_WORDS)) ||
	    (str_ends(name, "_KEY") && before.len))
		return SECRET_IF_WORD;
	return is_listed(last, KEY_WORDS) ? SECRET_IF_LONG : PUBLIC;
}

static bool is_path(struct str value)
{
	return str_starts(value, "/") || str_starts(value, "./");
}

static bool is_setting(struct str value)
{
	return is_path(value) || is_listed(value, "none off on no yes false true") ||
	       (value.len < strlen("1234") && !has_any(value, isalpha));
}

/* It may have been short before. */
static bool is_masked_login(struct str value)
{
	return str_find(value, MASK "@");
}

static bool is_secret(enum secrecy secrecy, struct str value)
{
	if (secrecy == PUBLIC || !value.len)
		return false;
	if (secrecy == SECRET)
		return true;
	if (secrecy == SECRET_IF_LONG && (value.len < KEY_LENGTH_MIN || is_masked_login(value)))
		return false;
	return !is_setting(value);
}

static bool is_token(struct str name)
{
	for (struct str rest = STR(TOKEN_PREFIXES), prefix; str_word(&rest, &prefix);)
		if (name.len >= prefix.len + KEY_LENGTH_MIN &&
		    !memcmp(name.ptr, prefix.ptr, prefix.len))
			return has_any(name, isupper) ||
			       !contains_any(str_skip(name, prefix.len), "-_.");
	return false;
}

/* USER or USER:PASSWORD, where a token may stand for the user. */
static void put_login(struct buf *out, struct str login, const char *separator)
{
	struct str user = take_until(&login, separator);
	bool is_key = user.len >= KEY_LENGTH_MIN && !contains_any(user, "-.@%");

	buf_put_str(out, is_key || is_token(user) ? STR(MASK) : user);
	buf_add(out, login.ptr, MIN(login.len, 1));
	buf_puts(out, login.len > 1 ? MASK : "");
}

/* @rest follows the "://" of a URL. A password should not hold a slash, but many do. */
static void mask_url_login(struct buf *out, struct str *rest)
{
	struct str after = *rest, authority = take_until(&after, "/?#" WORD_BLANKS);
	struct str port = authority;
	const char *at = memrchr(authority.ptr, '@', authority.len);

	take_until(&port, ":[");
	if (!at && str_starts(port, ":") && has_any(port, isalpha)) {
		take_until(&after, "@:" WORD_BLANKS);
		at = str_starts(after, "@") ? after.ptr : NULL;
	}
	if (!at)
		return;
	put_login(out, str_span(rest->ptr, at), ":");
	*rest = str_span(at, rest->ptr + rest->len);
}

static bool is_header(struct str name)
{
	return isupper((uint8_t)name.ptr[0]) || str_starts(name, "x-") || str_starts(name, "-H") ||
	       is_listed(name, "authorization api-key apikey cookie");
}

/* NAME=, "NAME": and Header-Name: introduce a value; the colon of host:port does not. */
static bool take_separator(struct str name, struct str *rest)
{
	bool quoted = str_eat(rest, "\"") || str_eat(rest, "'");

	if (str_eat(rest, "=") || str_eat(rest, " = "))
		return true;
	if (!str_eat(rest, ":") || str_starts(*rest, ":") || str_starts(*rest, "//"))
		return false;
	if (!quoted && !str_starts(*rest, " ") && !is_header(name))
		return false;
	while (str_eat(rest, " "))
		;
	return true;
}

/* Is it the "&next=" of a query, or its like in a connection string? */
static bool starts_next_pair(struct str rest)
{
	if (!char_in(rest.ptr[0], "&;,"))
		return false;
	rest = str_skip(rest, 1);
	return take_name(&rest).len && str_starts(rest, "=");
}

static struct str take_listed_value(struct str *rest)
{
	struct str value = { rest->ptr, 0 };

	while (value.len < rest->len && !starts_next_pair(str_skip(*rest, value.len)))
		value.len++;
	*rest = str_skip(*rest, value.len);
	return value;
}

static struct str take_quoted_value(struct str *rest)
{
	char quote = rest->ptr[0];
	struct str value = { rest->ptr + 1, 0 };

	for (*rest = str_skip(*rest, 1); rest->len && rest->ptr[0] != quote;)
		*rest = str_skip(*rest, rest->ptr[0] == '\\' && rest->len > 1 ? 2 : 1);
	return str_span(value.ptr, rest->ptr);
}

/* The value of an option or a variable that is @first in its word is all of the rest. */
static struct str take_value(struct str name, bool first, struct str *rest)
{
	if (first && (str_starts(name, "-") || !has_any(name, islower)))
		return take_until(rest, "");
	if (rest->len && char_in(rest->ptr[0], "\"'"))
		return take_quoted_value(rest);
	return take_listed_value(rest);
}

/* @rest follows @name, which has been written. */
static void mask_value(struct buf *out, struct str name, bool first, struct str *rest)
{
	enum secrecy secrecy = secrecy_of(name);
	struct str after = *rest, value;

	if (secrecy == PUBLIC || !take_separator(name, &after))
		return;

	/* All other long values are masked, so nothing is scanned twice. */
	if (secrecy != SECRET && is_path(after))
		return;
	value = take_value(name, first, &after);
	if (!is_secret(secrecy, value))
		return;
	buf_put_str(out, str_span(rest->ptr, value.ptr));
	buf_puts(out, MASK);
	*rest = after;
}

/* Go's "USER:PASSWORD@tcp(HOST)" and Oracle's "jdbc:oracle:thin:USER/PASSWORD@HOST". */
static void mask_database_login(struct buf *out, struct str *word)
{
	const char *oracle = str_find(*word, "jdbc:oracle:");
	const char *at = str_find(*word, "@tcp(") ?: str_find(*word, "@unix(");
	struct str login;

	if (oracle)
		at = memrchr(oracle, '@', (size_t)(word->ptr + word->len - oracle));
	if (!at || contains_any(*word, WORD_BLANKS) || str_find(str_span(word->ptr, at), "://"))
		return;
	login = str_span(word->ptr, at);
	buf_put_str(out, take_until(&login, oracle ? "/" : ":"));
	put_login(out, login, oracle ? "/" : ":");
	*word = str_span(at, word->ptr + word->len);
}

/* Finds the URLs, tokens and NAME=VALUE pairs anywhere in @word. */
static void mask_within(struct buf *out, struct str word)
{
	struct str rest = word;

	mask_database_login(out, &rest);
	while (rest.len) {
		struct str name = take_name(&rest);

		if (name.len) {
			buf_put_str(out, is_token(name) ? STR(MASK) : name);
			mask_value(out, name, name.ptr == word.ptr, &rest);
		} else if (str_eat(&rest, "://")) {
			buf_puts(out, "://");
			mask_url_login(out, &rest);
		} else {
			buf_putc(out, rest.ptr[0]);
			rest = str_skip(rest, 1);
		}
	}
}

/* The 1000:1000 of a container is none. */
static bool is_login(struct str text, const char *separator)
{
	struct str user = take_until(&text, separator);

	return text.len && has_any(user, isalpha) && !contains_any(user, "=") &&
	       !str_starts(user, "@") && !str_starts(text, "://");
}

/* Moves the option of "-pSECRET" or "--user=NAME:SECRET" to @out, and says what follows. */
static void split_off_option(struct buf *out, struct str *word, struct preceding *before)
{
	const struct login_option *own = before->login_program;
	const char *start = word->ptr;

	if (before->program && word->len > strlen("-p") && str_eat(word, before->program->option))
		before->secrecy = SECRET;
	else if (str_eat(word, "--user=") || str_eat(word, "--proxy-user="))
		before->login = ":";
	else if (own && (own->option ? str_eat(word, own->option) : str_find(*word, "@") != NULL))
		before->login = own->separator;
	buf_put_str(out, str_span(start, word->ptr));
}

/* The last of several letters may take the next word, as in "curl -su". */
static const char *login_after(const struct login_option *own, struct str word)
{
	if (own && own->option && str_starts(word, "-") && !str_starts(word, "--") &&
	    str_ends(word, own->option + 1))
		return own->separator;
	return is_listed(word, "-u --user --proxy-user") ? ":" : NULL;
}

static void note_word(struct preceding *p, struct str word)
{
	struct str rest = word, name = take_name(&rest), first;
	bool is_option = str_starts(word, "-") && !rest.len && next_part(&name, &first);

	if (p->program && !p->program->attached && str_is(word, p->program->option))
		*p = (struct preceding){ .secrecy = SECRET };
	else if (is_option ? !is_listed(first, NEGATIONS) :
			     (p->is_name && !rest.len) || is_listed(word, "bearer"))
		p->secrecy = secrecy_of(word);
	else
		p->secrecy = PUBLIC;
	p->login = login_after(p->login_program, word);
	p->is_name = str_is(word, "set");
	p->is_script = is_option && !str_starts(word, "--") && str_ends(word, "c");
	for (size_t i = 0; i < ARRAY_SIZE(password_options); i++)
		if (is_listed(str_basename(word), password_options[i].programs))
			p->program = &password_options[i];
	for (size_t i = 0; i < ARRAY_SIZE(login_options); i++)
		if (is_listed(str_basename(word), login_options[i].programs))
			p->login_program = &login_options[i];
}

/* What follows git's -c is no script. */
static bool starts_with_header(struct str text)
{
	return str_ends(take_until(&text, WORD_BLANKS), ":");
}

static void mask_line(struct buf *out, struct str line, unsigned depth);

/* A word with blanks may be a command line itself, for a shell, ssh or the like. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void mask_word(struct buf *out, struct str word, struct preceding before, unsigned depth)
{
	if (str_starts(word, "--") || (str_starts(word, "-") && word.len == strlen("-x")))
		before.secrecy = PUBLIC;
	split_off_option(out, &word, &before);
	if (is_secret(before.secrecy, word) || depth == NESTING_MAX) {
		buf_puts(out, MASK);
	} else if (before.login && is_login(word, before.login)) {
		put_login(out, word, before.login);
	} else if (!contains_any(word, WORD_BLANKS)) {
		mask_within(out, word);
	} else if (before.is_script && !starts_with_header(word)) {
		mask_line(out, word, depth + 1);
	} else {
		struct buf masked = { 0 };

		mask_within(&masked, word);
		mask_line(out, buf_str(&masked), depth + 1);
		out->failed |= masked.failed;
		buf_release(&masked);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void mask_line(struct buf *out, struct str line, unsigned depth)
{
	struct buf word = { 0 }, masked = { 0 };
	struct preceding before = { 0 };

	while (line.len) {
		struct str spelt = line;

		buf_clear(&word);
		buf_clear(&masked);
		word_unquote(&line, &word);
		spelt.len -= line.len;
		mask_word(&masked, buf_str(&word), before, depth);
		note_word(&before, buf_str(&word));
		if (str_eq(buf_str(&masked), buf_str(&word)))
			buf_put_str(out, spelt);
		else if (spelt.len == word.len)
			buf_put_str(out, buf_str(&masked));
		else
			word_quote(out, buf_str(&masked));
		for (; line.len && char_in(line.ptr[0], WORD_BLANKS); line = str_skip(line, 1))
			buf_putc(out, line.ptr[0]);
	}
	out->failed |= word.failed || masked.failed;
	buf_release(&word);
	buf_release(&masked);
}

void mask_credentials(struct buf *out, struct str command)
{
	mask_line(out, command, 0);
}

void mask_arguments(struct buf *out, const char *const *argv)
{
	struct buf line = { 0 };

	words_join(argv, &line);
	mask_credentials(out, buf_str(&line));
	out->failed |= line.failed;
	buf_release(&line);
}
