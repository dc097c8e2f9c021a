/* The command lines of the processes that we watch, which tell apart those of one name. */
#pragma once

#include "stream/record.h"

/*
 * Gives the `comm` record of a process's main thread its masked `cmd`, which then lives
 * in @text. Does nothing if the process has ended, or runs yet another program by now.
 * False if it is too early: exec tells of the name before it has set up the arguments.
 */
bool cmdline_add(struct record *comm, struct buf *text);
