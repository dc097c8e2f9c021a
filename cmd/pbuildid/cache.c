#include "pbuildid/cache.h"

#include "base/number.h"
#include "common/tool.h"
#include "elf/cache.h"
#include "elf/pack.h"
#include "symbols/inventory.h"

struct error *list_command(char **paths, const char *output)
{
	struct output *out;
	struct error *err;

	TRY(output_open(output, OUTPUT_SHARED, &out));
	tool_await_input(paths);
	err = inventory_list(paths, out, tool_diag());
	if (!error_is_fatal(err) || !output_is_empty(out))
		err = error_worst(err, output_close(out));
	output_free(out);
	return err;
}

static struct error *gather_paths(char **paths, const struct locate_options *where,
				  struct keeper keeper)
{
	struct locator *locator;
	struct error *err;

	TRY(locator_new(where, &locator));
	tool_await_input(paths);
	err = inventory_gather(paths, &(struct gatherer){ locator, keeper, tool_diag() });
	locator_free(locator);
	return err;
}

struct error *add_command(char **paths, const struct locate_options *where)
{
	struct cache *cache;
	struct error *err;

	TRY(cache_open(&cache));
	if (cache_limit(cache))
		err = gather_paths(paths, where, cache_keeper(cache));
	else
		err = error_new("the cache is turned off; unset " CACHE_LIMIT_VARIABLE);
	return error_worst(err, cache_close(cache));
}

struct error *pack_command(char **paths, const struct locate_options *where, const char *output)
{
	struct pack pack = { 0 };
	struct error *err;

	TRY(output_open(output, OUTPUT_PRIVATE, &pack.out));
	if (output_is_terminal(pack.out))
		err = error_new("will not write an archive to a terminal; use -o FILE.tar.zst");
	else
		err = gather_paths(paths, where, pack_keeper(&pack));
	if (!error_is_fatal(err))
		err = error_worst(err, pack_finish(&pack));
	output_free(pack.out);
	pack_release(&pack);
	return err;
}

struct error *gc_command(char **operands)
{
	struct cache_usage usage;
	struct cache *cache;
	struct error *err;
	uint64_t limit = 0;

	if (*operands && (operands[1] || !parse_size(str_from(*operands), &limit)))
		return error_new(
			"--gc takes at most a size, such as 500M, or 0 to empty the cache");
	TRY(cache_open(&cache));
	err = cache_trim(cache, *operands ? limit : cache_limit(cache), &usage);
	if (!err)
		diag_say(tool_diag(),
			 "%s: removed %" PRIu64 " (%.1f MiB), kept %" PRIu64 " (%.1f MiB)",
			 cache_path(cache), usage.removed, (double)usage.removed_bytes / MIB,
			 usage.kept, (double)usage.kept_bytes / MIB);
	return error_worst(err, cache_close(cache));
}
