#include "events/tables/mapfile.h"

enum { PATTERN, VERSION, PATH, KIND, CORE_TYPE, MODEL, ROLE, COLUMNS };

static const char *pmu_of_role(struct str role)
{
	if (str_is_nocase(role, "Core"))
		return "cpu_core";
	if (str_is_nocase(role, "Atom"))
		return "cpu_atom";
	return str_is_nocase(role, "LowPower_Atom") ? "cpu_lowpower" : NULL;
}

static void split_columns(struct str line, struct str columns[COLUMNS])
{
	for (size_t i = 0; i < COLUMNS; i++) {
		struct str *column = &columns[i];

		*column = str_split(&line, ',', column) ? str_trim(*column) : STR("");
		/* Spreadsheets quote what they save. */
		if (column->len > 1 && str_ends(*column, "\"") && str_eat(column, "\""))
			column->len--;
	}
}

static struct error *parse_row(struct str line, const char *root, struct arena *arena,
			       map_rows *rows)
{
	struct map_row row = { .root = root, .core = "cpu" };
	struct str columns[COLUMNS];

	if (str_count(line, '\r'))
		return error_new("lines end in CR alone; save it with LF or CRLF");
	split_columns(line, columns);
	if (str_is_nocase(columns[PATTERN], "Family-model") || str_starts(columns[PATTERN], "#") ||
	    (!columns[PATTERN].len && !columns[PATH].len))
		return NULL;
	if (str_find(line, "Family-model") || !columns[PATTERN].len || !columns[PATH].len ||
	    !columns[KIND].len || memchr(line.ptr, '\0', line.len))
		return error_new("expected a CPU, a version, a path and a type, between commas");
	if (memmem(columns[PATH].ptr, columns[PATH].len, "..", 2))
		return error_new("the path leaves the tables' directory");

	if (str_is_nocase(columns[KIND], "hybridcore"))
		row.core = pmu_of_role(columns[ROLE]);
	else if (!str_is_nocase(columns[KIND], "core") && !str_starts(columns[KIND], "uncore"))
		return NULL;
	if (!row.core)
		return NULL;
	str_eat(&columns[PATH], "/");
	row.is_file = str_ends(columns[PATH], ".json");
	row.pattern = arena_str(arena, columns[PATTERN]).ptr;
	row.path = arena_str(arena, columns[PATH]).ptr;
	return row.pattern && row.path && vec_push(rows, row) ? NULL : error_nomem();
}

struct error *mapfile_parse(struct str text, const char *root, struct arena *arena, map_rows *rows)
{
	struct str line;

	for (size_t number = 1; str_line(&text, &line); number++)
		TRY(error_at(parse_row(str_trim(line), root, arena, rows), "line %zu", number));
	return NULL;
}
