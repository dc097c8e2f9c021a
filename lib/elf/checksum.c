#include "elf/checksum.h"

#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/map.h"

#define ATTRIBUTE "user.perfpipe.xxh3"

#define CHUNK (16 * MIB)

/* If @bytes are @mapped from a file, it keeps only the last chunk in memory. */
static uint64_t checksum_of(struct str bytes, bool mapped)
{
	uint64_t sum = 0;

	for (; bytes.len > CHUNK; bytes = str_skip(bytes, CHUNK)) {
		sum = hash_u64(sum ^ hash_bytes(bytes.ptr, CHUNK));
		if (mapped)
			madvise((void *)bytes.ptr, CHUNK, MADV_DONTNEED);
	}
	return sum ^ hash_bytes(bytes.ptr, bytes.len);
}

void checksum_attach(int fd, struct str bytes)
{
	uint64_t sum = checksum_of(bytes, false);

	fsetxattr(fd, ATTRIBUTE, &sum, sizeof(sum), 0);
}

enum entry_health checksum_verify(const char *path, struct str bytes)
{
	uint64_t sum;

	if (getxattr(path, ATTRIBUTE, &sum, sizeof(sum)) != sizeof(sum))
		return ENTRY_UNCHECKED;
	if (sum == checksum_of(bytes, true))
		return ENTRY_SOUND;
	unlink(path);
	return ENTRY_DAMAGED;
}

enum entry_health checksum_verify_file(const char *path)
{
	struct str bytes = { 0 };
	enum entry_health health;

	error_free(file_map(path, &bytes));
	health = bytes.len ? checksum_verify(path, bytes) : ENTRY_DAMAGED;
	file_unmap(&bytes);
	return health;
}
