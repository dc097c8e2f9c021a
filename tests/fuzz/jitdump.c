/* Any bytes as a jitdump file that grows, and as a line of perf-PID.map from V8. */
#include "abi/jitdump.h"

#include <sys/mman.h>
#include <unistd.h>

#include "abi/perf-map.h"
#include "abi/v8-name.h"
#include "base/file.h"
#include "harness/fuzz.h"

static struct error *check(void *ctx UNUSED, struct record *rec)
{
	size_t rows = record_addrs(rec, F_LINES).len;

	if (rows != record_addrs(rec, F_LINEADDRS).len ||
	    rows != str_count(record_str(rec, F_FILES), '\0'))
		abort();
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct str bytes = { (const char *)data, size };
	const struct str halves[] = { { bytes.ptr, size / 2 }, str_skip(bytes, size / 2) };
	int fd = memfd_create("dump", 0);
	struct jitdump *dump = fd < 0 ? NULL : jitdump_new(fd);
	struct buf name = { 0 };
	struct record rec;

	for (size_t i = 0; dump && i < ARRAY_SIZE(halves); i++) {
		error_free(fd_write_all(fd, "dump", halves[i]));
		error_free(jitdump_read(dump, UINT64_MAX, true, (struct sink){ check, NULL }));
	}
	jitdump_free(dump);
	if (perf_map_parse_line(bytes, &rec))
		v8_name_apply(&rec, &name);
	buf_release(&name);
	return 0;
}
