#include "symbols/origin.h"

#include <sys/utsname.h>

#include "base/file.h"

void origin_running_boot(char boot[BOOT_ID_MAX])
{
	if (!file_read_value(boot, BOOT_ID_MAX, "/proc/sys/kernel/random/boot_id"))
		boot[0] = '\0';
}

void origin_from_run(struct origin *origin, const struct record *run)
{
	struct str boot = record_str(run, F_BOOT), host = record_str(run, F_HOST);
	char running[BOOT_ID_MAX];
	struct utsname here;

	*origin = (struct origin){ 0 };
	memcpy(origin->boot, boot.ptr, MIN(boot.len, BOOT_ID_MAX - 1));
	if (boot.len) {
		origin_running_boot(running);
		origin->this_boot = str_is(boot, running);
		origin->elsewhere = !origin->this_boot;
	} else {
		origin->elsewhere = host.len && !uname(&here) && !str_is(host, here.nodename);
	}
	if (str_is(record_str(run, F_SCOPE), "command"))
		origin->born = record_u64(run, F_STARTED);
}
