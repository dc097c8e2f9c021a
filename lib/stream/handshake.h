/*
 * How two of our tools agree on binary across a pipe, which any other program reads as text.
 *
 * The reader locks one particular byte of the pipe, and the writer tests for that lock. Neither
 * waits for the other, since the encoding may change between any two records. A POSIX lock goes
 * with its process, so it cannot linger in a shell that has the pipe open too.
 */
#pragma once

#include <fcntl.h>

#include "base/util.h"

static inline struct flock handshake_lock(short type)
{
	enum { HANDSHAKE_BYTE = 0x70737401 }; /* "pst", and the version */

	return (struct flock){ .l_type = type, .l_start = HANDSHAKE_BYTE, .l_len = 1 };
}

/* A failure only costs time. */
static inline void handshake_offer(int pipe)
{
	struct flock lock = handshake_lock(F_RDLCK);

	fcntl(pipe, F_SETLK, &lock);
}

static inline bool handshake_is_offered(int pipe)
{
	struct flock lock = handshake_lock(F_WRLCK);

	/* Someone else's lock may cover that byte too. */
	return !fcntl(pipe, F_GETLK, &lock) && lock.l_type == F_RDLCK && lock.l_len == 1;
}
