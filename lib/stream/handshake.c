#include "stream/handshake.h"

#include <fcntl.h>
#include <sys/stat.h>

/* "pst", and a number. One process's locks on neighbouring bytes would merge. */
enum { BYTE_BINARY = 0x70737401, BYTE_CLAIM, BYTE_SUMS };

static struct flock lock_on(off_t byte, short type)
{
	return (struct flock){ .l_type = type, .l_start = byte, .l_len = 1 };
}

static void request(int fd, off_t byte)
{
	struct flock lock = lock_on(byte, F_RDLCK);
	struct stat st;

	if (!fstat(fd, &st) && S_ISFIFO(st.st_mode))
		fcntl(fd, F_SETLK, &lock);
}

/* Someone else's lock may cover that byte too. */
static bool is_requested(int pipe, off_t byte)
{
	struct flock lock = lock_on(byte, F_WRLCK);

	return !fcntl(pipe, F_GETLK, &lock) && lock.l_type == F_RDLCK && lock.l_len == 1;
}

void handshake_offer_binary(int fd)
{
	request(fd, BYTE_BINARY);
}

void handshake_ask_for_sums(int fd)
{
	request(fd, BYTE_SUMS);
}

bool handshake_accept_binary(int pipe)
{
	struct flock claim = lock_on(BYTE_CLAIM, F_WRLCK);

	return is_requested(pipe, BYTE_BINARY) && !fcntl(pipe, F_SETLK, &claim);
}

bool handshake_is_asked_for_sums(int pipe)
{
	return is_requested(pipe, BYTE_SUMS);
}
