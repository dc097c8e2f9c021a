#include "elf/checksum.h"

#include <sys/xattr.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/map.h"

#define ATTRIBUTE "user.perfpipe.xxh3"

void checksum_attach(int fd, struct str bytes)
{
	uint64_t sum = hash_bytes(bytes.ptr, bytes.len);

	fsetxattr(fd, ATTRIBUTE, &sum, sizeof(sum), 0);
}

enum entry_health checksum_verify(const char *path, struct str bytes)
{
	uint64_t sum;

	if (getxattr(path, ATTRIBUTE, &sum, sizeof(sum)) != sizeof(sum))
		return ENTRY_UNCHECKED;
	if (sum == hash_bytes(bytes.ptr, bytes.len))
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
