/*
 * HotSpot's attach mechanism, by which jcmd talks to a JVM. The JVM starts to listen when it
 * gets SIGQUIT and finds a certain file. The same signal kills a process that is not
 * ready for it, and makes a JVM that will not listen print all its threads.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

struct jvm_attachment {
	pid_t pid, own_pid;
	int tmp;      /* its /tmp, or -1 */
	bool knocked; /* the file is there */
};

/*
 * Gets the JVM @pid to listen, if it does not already. False, with nothing done, unless
 * it surely is able to. Call jvm_attach_close() in either case.
 */
bool jvm_attach_open(struct jvm_attachment *a, pid_t pid, struct buf *scratch);

/* Sends the jcmd @command, and returns a socket to read without waiting; or -1 if it is early. */
int jvm_attach_ask(struct jvm_attachment *a, const char *command);

void jvm_attach_close(struct jvm_attachment *a);
