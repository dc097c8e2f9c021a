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

enum { HANDSHAKE_OFFER = 0x70737401, HANDSHAKE_CLAIM }; /* "pst", and a number */

static inline struct flock handshake_lock(short type, off_t byte)
{
	return (struct flock){ .l_type = type, .l_start = byte, .l_len = 1 };
}

/* A failure only costs time. */
static inline void handshake_offer(int pipe)
{
	struct flock offer = handshake_lock(F_RDLCK, HANDSHAKE_OFFER);

	fcntl(pipe, F_SETLK, &offer);
}

/* Of several writers at once only one may accept, since a reader has one set of tables. */
static inline bool handshake_accept(int pipe)
{
	struct flock offer = handshake_lock(F_WRLCK, HANDSHAKE_OFFER);
	struct flock claim = handshake_lock(F_WRLCK, HANDSHAKE_CLAIM);

	/* Someone else's lock may cover that byte too. */
	return !fcntl(pipe, F_GETLK, &offer) && offer.l_type == F_RDLCK && offer.l_len == 1 &&
	       !fcntl(pipe, F_SETLK, &claim);
}
