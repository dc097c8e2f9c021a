/* Prints the attr of each event, as `perf stat -vv` names its fields, by way of its record. */
#include <inttypes.h>
#include <stdio.h>

#include "common/tool.h"
#include "events/parse.h"

#define SHOW(field) show(#field, event->attr.field)

static void show(const char *name, uint64_t value)
{
	if (value)
		printf("%s %" PRIu64 "\n", name, value);
}

static void show_attr(const struct event *event)
{
	SHOW(type);
	SHOW(config);
	SHOW(pinned);
	SHOW(exclusive);
	SHOW(exclude_user);
	SHOW(exclude_kernel);
	SHOW(exclude_hv);
	SHOW(exclude_idle);
	SHOW(precise_ip);
	SHOW(exclude_host);
	SHOW(bp_type);
	SHOW(config1);
	SHOW(config2);
}

int main(int argc, char **argv)
{
	struct catalog_options options = { .sysfs = getenv("SYSFS_PATH") };
	struct event_list list = { 0 };
	struct catalog *catalog = NULL;
	struct error *err = catalog_open(&options, NULL, &catalog);

	for (int i = 1; !err && i < argc; i++)
		err = catalog_parse(catalog, argv[i], &list);
	for (size_t i = 0; !err && i < list.events.len; i++) {
		struct record rec;
		struct event back;

		event_to_record(&list.events.items[i], &rec);
		err = event_from_record(&rec, &back);
		if (!err)
			show_attr(&back);
	}
	event_list_release(&list);
	catalog_free(catalog);
	return tool_status(err);
}
