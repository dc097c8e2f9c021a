#include "events/tables/vendor.h"

#include <errno.h>

#include "base/dir.h"
#include "base/file.h"
#include "events/tables/bundle.h"

#ifdef EVENT_BUNDLE
EMBED_FILE(built_in, EVENT_BUNDLE);
#else
static const char built_in[sizeof(uint64_t)];
#endif

/* Tables that lack the CPU are passed over, but broken ones are not. */
static struct error *try_fetched(struct vendor_table *v, struct str data, const char *below,
				 const char *cpuid)
{
	char *dir = str_printf("%.*s%s/" VENDOR_FETCHED, STR_ARG(data), below);
	struct error *err = dir ? NULL : error_nomem();

	if (dir && dir_exists(dir))
		err = cached_open(v, dir, cpuid);
	free(dir);
	if (!err || (err->errnum != ENOENT && err->kind != ERROR_NEGATIVE))
		return error_remedy(err, "'pfetch events' replaces these tables");
	error_free(err);
	vendor_table_release(v);
	return NULL;
}

static struct error *open_fetched(struct vendor_table *v, const char *cpuid)
{
	struct str shared = str_from(getenv("XDG_DATA_DIRS")), data;
	struct error *err = NULL;
	char *own = NULL;

	error_free(dir_of_user(USER_DATA, &own));
	if (own)
		err = try_fetched(v, str_from(own), "", cpuid);
	free(own);
	if (!shared.len)
		shared = STR("/usr/local/share:/usr/share");
	while (!err && !v->dir && str_split(&shared, ':', &data))
		if (str_starts(data, "/"))
			err = try_fetched(v, data, "/perfpipe", cpuid);
	return err;
}

struct error *vendor_open(struct vendor_table *v, const char *tables, const char *cpuid)
{
	*v = (struct vendor_table){ 0 };
	tables = tables ?: getenv("PERFPIPE_EVENTS");
	if (tables && *tables)
		return cached_open(v, tables, cpuid);
	TRY(open_fetched(v, cpuid));
	if (v->dir || index_open(bundle_find(built_in, cpuid), &v->index))
		return NULL;
	return cached_open(v, NULL, cpuid);
}
