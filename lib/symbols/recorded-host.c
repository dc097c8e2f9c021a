#include "symbols/recorded-host.h"

#include <sys/utsname.h>

void recorded_host_from_run(struct recorded_host *host, const struct record *run)
{
	struct str boot = record_str(run, F_BOOT), name = record_str(run, F_HOST);
	char running[BOOT_ID_MAX];
	struct utsname here;

	*host = (struct recorded_host){ 0 };
	memcpy(host->boot, boot.ptr, MIN(boot.len, BOOT_ID_MAX - 1));
	if (boot.len) {
		boot_id_read(running);
		host->this_boot = str_is(boot, running);
		host->elsewhere = !host->this_boot;
	} else {
		host->elsewhere = name.len && !uname(&here) && !str_is(name, here.nodename);
	}
	if (str_is(record_str(run, F_SCOPE), "command"))
		host->born = record_u64(run, F_STARTED);
}
