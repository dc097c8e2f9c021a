#include "fetch/recipe.h"

#include <errno.h>
#include <stdio.h>

#include "base/dir.h"
#include "base/git.h"
#include "stream/input.h"
#include "stream/record.h"

#define CONFIG_FILE "pfetch.conf"

EMBED_FILE(shipped_recipes, "lib/fetch/recipes.conf");
#ifdef FETCH_ORIGIN
EMBED_FILE(built_from, FETCH_ORIGIN);
#else
static const char built_from[] = "";
#endif

enum { KEY_MAX = 256 };

static bool is_known_key(const char *key)
{
	static const char *const keys[] = { "remote",	"follow",      "references", "paths",
					    "programs", "packagefile", "packages",   "unset",
					    "build",	"test",	       "links" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	return false;
}

static struct error *add_value(struct strmap *values, struct str key, struct str value)
{
	struct strmap_entry *entry = strmap_intern(values, key, NULL);

	if (entry)
		entry->ptr = arena_printf(&values->arena, "%s%s%.*s", (char *)entry->ptr ?: "",
					  entry->ptr ? "\n" : "", STR_ARG(value));
	return entry && entry->ptr ? NULL : error_nomem();
}

/* @setting is "TOOL[.CHANNEL].KEY", then a newline and the value. */
static struct error *add_setting(struct strmap *values, const char *tool, struct str setting)
{
	struct str name, section;
	char key[KEY_MAX];

	str_split(&setting, '\n', &name);
	snprintf(key, sizeof(key), "%.*s", STR_ARG(name));
	if (!strchr(key, '.') || !is_known_key(strrchr(key, '.') + 1) || !setting.ptr)
		return error_new("'%s' is no key of a recipe, or has no value; see pfetch(1)", key);
	str_split(&name, '.', &section);
	return str_is(section, tool) ? add_value(values, name, setting) : NULL;
}

static struct error *parse(struct str text, const char *tool, struct strmap *values)
{
	struct buf settings = { 0 };
	struct str rest, setting;
	struct error *err = git_run(&(struct git){ 0 }, GIT_ARGS("config", "--file", "-", "-lz"),
				    text, &settings);

	rest = buf_str(&settings);
	while (!err && list_next(&rest, &setting))
		err = add_setting(values, tool, setting);
	buf_release(&settings);
	return err;
}

static struct error *parse_file(const char *path, const char *tool, struct strmap *values)
{
	struct input *in = NULL;
	struct error *err = input_open(path, &in);
	struct str text;

	if (err && err->errnum == ENOENT) {
		error_free(err);
		return NULL;
	}
	if (!err)
		err = input_slurp(in, MIB, &text);
	if (!err)
		err = error_at(parse(text, tool, values), "%s", path);
	input_free(in);
	return err;
}

static struct error *load_user(struct recipe *r)
{
	char *dir = NULL, *path;
	struct error *err;

	error_free(dir_of_user(USER_CONFIG, &dir));
	if (!dir)
		return NULL;
	path = str_printf("%s/" CONFIG_FILE, dir);
	err = path ? parse_file(path, r->tool, &r->user) : error_nomem();
	free(path);
	free(dir);
	return err;
}

struct error *recipe_load(struct recipe *r, const char *tool, const char *channel)
{
	*r = (struct recipe){ .tool = tool, .channel = channel };
	TRY(parse(str_from(shipped_recipes), tool, &r->shipped));
	if (!strcmp(tool, "perfpipe"))
		TRY(add_value(&r->shipped, STR("remote"), str_trim(str_from(built_from))));
	TRY(load_user(r));
	if (!strmap_len(&r->user) && !strmap_len(&r->shipped))
		return error_new("no recipe is called '%s'; there are perfpipe, perf and those in "
				 "your " CONFIG_FILE,
				 tool);
	return NULL;
}

void recipe_release(struct recipe *r)
{
	strmap_release(&r->user);
	strmap_release(&r->shipped);
}

static const struct strmap_entry *find(const struct strmap *values, const char *channel,
				       const char *key)
{
	char name[KEY_MAX];

	snprintf(name, sizeof(name), "%s.%s", channel ?: "", key);
	return strmap_find(values, str_from(name)) ?: strmap_find(values, str_from(key));
}

struct str recipe_get(const struct recipe *r, const char *key)
{
	const struct strmap_entry *entry =
		find(&r->user, r->channel, key) ?: find(&r->shipped, r->channel, key);

	return str_from(entry ? entry->ptr : NULL);
}
