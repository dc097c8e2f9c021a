#include "formats/quota.h"

#include <sys/resource.h>

/* A comparison holds two sides, each as text, as a list and as its model; and buffers double. */
enum { SHARES_IN_MEMORY = 12 };

struct quota quota_of(unsigned shares)
{
	struct rlimit space = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &space);
	return (struct quota){ .limit = shares * MIN(GIB, space.rlim_cur / SHARES_IN_MEMORY) };
}

struct error *quota_exceeded(const struct quota *q)
{
	return error_new("the results are larger than the limit of %zu MiB%s", q->limit / MIB,
			 quota_of(1).limit < GIB ? ", which follows ulimit -v" : "");
}
