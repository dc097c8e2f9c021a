/* What users type. The first byte picks the machine. Every event must survive its record. */
#include "events/describe.h"
#include "events/parse.h"
#include "harness/fuzz.h"

static void check_round_trip(const struct event *event)
{
	struct record rec;
	struct event back;

	event_to_record(event, &rec);
	if (event_from_record(&rec, &back) || strcmp(back.name, event->name) ||
	    memcmp(&back.attr, &event->attr, sizeof(back.attr)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const cpuids[] = { "GenuineIntel-6-F0-4", "GenuineIntel-6-F1-2",
					      "AuthenticAMD-99-31-0", "0x00000000990fd0c0" };
	static struct catalog *catalogs[ARRAY_SIZE(cpuids)];
	size_t which = size ? *data % ARRAY_SIZE(cpuids) : 0;
	const struct catalog_options options = { .cpuid = cpuids[which],
						 .tables = "tests/events/linux",
						 .name_raw = true };
	struct event_list list = { 0 };
	struct buf text = { 0 };

	/* With no home, no index is left behind. */
	unsetenv("HOME");
	unsetenv("XDG_CACHE_HOME");
	if (!size || (!catalogs[which] && catalog_open(&options, NULL, &catalogs[which])))
		return 0;
	buf_add(&text, data + 1, size - 1);
	error_free(catalog_parse(catalogs[which], buf_cstr(&text), &list));
	vec_for_each(event, &list.events) {
		check_round_trip(event);
		error_free(catalog_describe(catalogs[which], event, &text));
	}
	event_list_release(&list);
	buf_release(&text);
	return 0;
}
