#include "stream/system-frame.h"

static bool starts_with_any(struct str name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (str_starts(name, *prefixes))
			return true;
	return false;
}

bool frame_is_system(struct str name, struct str dso)
{
	static const char *const files[] = { "libc.so",	  "libc-",   "libpthread",
					     "libstdc++", "libc++.", "libgcc",
					     "ld-",	  "[vdso]",  NULL };
	static const char *const prefixes[] = { "__",	    "pthread_", "sem_post",  "futex_",
						"std::",    "<std::",	"core::",    "runtime.",
						"runtime/", "sync.",	"internal/", "syscall.",
						NULL };

	return starts_with_any(dso, files) || starts_with_any(name, prefixes) ||
	       str_is(name, "write") || str_is(name, "syscall");
}
