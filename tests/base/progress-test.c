#include <stdio.h>
#include <time.h>

#include "base/progress.h"
#include "harness/unit.h"

enum { SCREEN = 80 };

static void show(void *screen, const char *message)
{
	snprintf(screen, SCREEN, "%s", message ? message : "cleared");
}

TEST(only_a_long_job_shows_progress)
{
	char screen[SCREEN] = "";
	const struct diag diag = { .progress = show, .ctx = screen };
	struct progress p = { &diag, "importing", .total = 8 * MIB };

	progress_add(&p, MIB);
	progress_end(&p);
	CHECK_STR(str_from(screen), "");
	while (clock() <= CLOCKS_PER_SEC / 2)
		;
	progress_add(&p, MIB);
	CHECK_STR(str_from(screen), "importing: 25% of 8.0 MiB");
	progress_end(&p);
	CHECK_STR(str_from(screen), "cleared");
}
