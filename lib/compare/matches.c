#include "compare/matches.h"

#include "base/number.h"

/* The runs of a configuration that have one command. */
struct command_runs {
	struct str command;
	runvec runs;
	bool matched;
};

/* A configuration whose name was not chosen, and covers several commands. */
struct command_groups {
	struct strmap commands[SIDES]; /* of struct command_runs */
};

static struct error *add_match(struct matches *m, const runvec *base, const runvec *target,
			       struct str benchmark, struct arena *arena)
{
	struct match *match = vec_add(&m->all);

	if (!match)
		return error_nomem();
	TRY(match_take(match, (const runvec *[]){ base, target }, true));
	match->label =
		benchmark_label(arena, match->config[target ? SIDE_TARGET : SIDE_BASE], benchmark);
	return match->label.ptr ? NULL : error_nomem();
}

static struct command_runs *command_at(const struct command_groups *n, enum side side, size_t index)
{
	return strmap_at(&n->commands[side], index)->ptr;
}

static struct error *sort_by_command(struct command_groups *n, enum side side, const runvec *runs)
{
	vec_for_each(run, runs) {
		struct command_runs *c =
			strmap_value(&n->commands[side], (*run)->command, sizeof(*c));

		if (!c || !vec_push(&c->runs, *run))
			return error_nomem();
		c->command = (*run)->command;
	}
	return NULL;
}

static struct str arguments_of(struct str command)
{
	struct str program;

	str_word(&command, &program);
	return str_trim(command);
}

/* Ways in which the commands of one benchmark may be alike, the surest first. */
enum likeness { SAME_COMMAND, SAME_BATCH, SAME_ARGUMENTS, LIKENESSES };

static bool are_alike(const struct command_runs *a, const struct command_runs *b, enum likeness how)
{
	const struct run *base = a->runs.items[0], *target = b->runs.items[0];

	if (how == SAME_BATCH)
		return base->role == ROLE_BASE && str_eq(base->batch, target->batch);
	if (how == SAME_ARGUMENTS)
		return str_eq(arguments_of(a->command), arguments_of(b->command));
	return str_eq(a->command, b->command);
}

static struct command_runs *find_alike(const struct command_groups *n,
				       const struct command_runs *target, enum likeness how)
{
	for (size_t i = 0; i < strmap_len(&n->commands[SIDE_BASE]); i++) {
		struct command_runs *base = command_at(n, SIDE_BASE, i);

		if (!base->matched && are_alike(base, target, how))
			return base;
	}
	return NULL;
}

static struct error *match_alike(struct matches *m, struct command_groups *n, enum likeness how,
				 struct arena *arena)
{
	for (size_t i = 0; i < strmap_len(&n->commands[SIDE_TARGET]); i++) {
		struct command_runs *target = command_at(n, SIDE_TARGET, i);
		struct command_runs *base = target->matched ? NULL : find_alike(n, target, how);

		if (!base)
			continue;
		base->matched = target->matched = true;
		TRY(add_match(m, &base->runs, &target->runs, target->command, arena));
	}
	return NULL;
}

/* As when each batch of a baseline was built in a temporary folder of its own. */
static bool only_paths_differ(const struct command_groups *n)
{
	if (MIN(strmap_len(&n->commands[SIDE_BASE]), strmap_len(&n->commands[SIDE_TARGET])) != 1)
		return false;
	for (enum side s = 0; s < SIDES; s++)
		for (size_t i = 0; i < strmap_len(&n->commands[s]); i++)
			if (!are_alike(command_at(n, SIDE_TARGET, 0), command_at(n, s, i),
				       SAME_ARGUMENTS) ||
			    (s == SIDE_TARGET && find_alike(n, command_at(n, s, i), SAME_COMMAND)))
				return false;
	return true;
}

static struct error *match_commands(struct matches *m, struct command_groups *n,
				    const struct config *const config[SIDES], struct arena *arena)
{
	for (enum side s = 0; s < SIDES; s++)
		TRY(sort_by_command(n, s, &config[s]->runs));
	if (only_paths_differ(n))
		return add_match(m, &config[SIDE_BASE]->runs, &config[SIDE_TARGET]->runs, STR(""),
				 arena);
	for (enum likeness how = 0; how < LIKENESSES; how++)
		TRY(match_alike(m, n, how, arena));
	for (enum side s = 0; s < SIDES; s++) {
		for (size_t i = 0; i < strmap_len(&n->commands[s]); i++) {
			const struct command_runs *c = command_at(n, s, i);

			if (!c->matched)
				TRY(add_match(m, s == SIDE_BASE ? &c->runs : NULL,
					      s == SIDE_TARGET ? &c->runs : NULL, c->command,
					      arena));
		}
	}
	return NULL;
}

static struct error *match_configs(struct matches *m, const struct config *base,
				   const struct config *target, struct arena *arena)
{
	struct command_groups n = { 0 };
	struct error *err;

	if (!base || !target || !(base->commands_differ || target->commands_differ) ||
	    !(base->named_after_command || target->named_after_command))
		return add_match(m, base ? &base->runs : NULL, target ? &target->runs : NULL,
				 STR(""), arena);
	err = match_commands(m, &n, (const struct config *[]){ base, target }, arena);
	for (enum side s = 0; s < SIDES; s++) {
		for (size_t i = 0; i < strmap_len(&n.commands[s]); i++)
			if (command_at(&n, s, i))
				vec_release(&command_at(&n, s, i)->runs);
		strmap_release(&n.commands[s]);
	}
	return err;
}

/* Go ends every name in "-N" where GOMAXPROCS is N and not 1. Empty unless all have one N. */
static struct str common_suffix(const struct runs *runs)
{
	struct str suffix = { 0 };

	vec_for_each(run, &runs->all) {
		const char *dash = strrchr((*run)->config->name.ptr, '-');

		if (!str_is((*run)->source, "go") || !(*run)->rep)
			continue;
		if (!dash || !parse_u64(str_from(dash + 1), &(uint64_t){ 0 }) ||
		    (suffix.ptr && !str_is(suffix, dash)))
			return STR("");
		suffix = str_from(dash);
	}
	return suffix.ptr ? suffix : STR("");
}

/* What the base would call @config, were its machine's count of CPUs all that differs. */
static const struct config *on_other_machine(struct matches *m, const struct config *config)
{
	size_t stem = config->name.len - m->suffix[SIDE_TARGET].len;

	if (!str_is(config->runs.items[0]->source, "go") || !config->runs.items[0]->rep)
		return NULL;
	buf_clear(&m->key);
	buf_add(&m->key, config->key.ptr, stem);
	buf_put_str(&m->key, m->suffix[SIDE_BASE]);
	buf_put_str(&m->key, str_skip(config->key, config->name.len));
	return runs_find_config(&m->side[SIDE_BASE]->runs, buf_str(&m->key));
}

/* The configuration of the base that @config goes with, unless that is @taken; or NULL. */
static const struct config *find_partner(struct matches *m, const struct config *config,
					 const bool *taken, bool any_config)
{
	const struct runs *base = &m->side[SIDE_BASE]->runs;
	const struct config *same = runs_find_config(base, config->key);
	bool lone =
		runs_config_count(base) == 1 && runs_config_count(&m->side[SIDE_TARGET]->runs) == 1;

	if (!same)
		same = on_other_machine(m, config);
	if (same && !taken[same->index])
		return same;
	for (size_t i = 0; any_config && i < runs_config_count(base); i++)
		if (!taken[i] && (lone || str_eq(runs_config(base, i)->name, config->name)))
			return runs_config(base, i);
	return NULL;
}

struct error *matches_find(struct matches *m, struct measured *const side[SIDES], bool any_config,
			   struct arena *arena)
{
	const struct runs *base = &side[SIDE_BASE]->runs, *target = &side[SIDE_TARGET]->runs;
	bool *taken = arena_calloc(arena, runs_config_count(base) + 1, sizeof(*taken));

	if (!taken)
		return error_nomem();
	memcpy(m->side, side, sizeof(m->side));
	m->suffix[SIDE_BASE] = common_suffix(base);
	m->suffix[SIDE_TARGET] = common_suffix(target);
	for (size_t i = 0; i < runs_config_count(target); i++) {
		const struct config *partner =
			find_partner(m, runs_config(target, i), taken, any_config);

		if (partner)
			taken[partner->index] = true;
		TRY(match_configs(m, partner, runs_config(target, i), arena));
	}
	for (size_t i = 0; i < runs_config_count(base); i++)
		if (!taken[i])
			TRY(match_configs(m, runs_config(base, i), NULL, arena));
	return NULL;
}

void matches_release(struct matches *m)
{
	vec_for_each(match, &m->all)
		match_release(match);
	vec_release(&m->all);
	buf_release(&m->key);
}
