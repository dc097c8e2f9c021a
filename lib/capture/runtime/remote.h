/*
 * The memory of another process, which has 64 bits and our byte order. It runs
 * on while we read, so any read may fail and any pointer may be stale.
 */
#pragma once

#include <sys/types.h>

#include "base/vec.h"
#include "elf/file.h"
#include "stream/record.h"

/* False, with errno set, unless all was read. */
bool remote_read(pid_t pid, uint64_t addr, void *to, size_t len);

/* Does nothing unless we may. */
void remote_write(pid_t pid, uint64_t addr, struct str bytes);

/* Are we refused the memory of @pid? And what to tell the user then. */
bool remote_is_forbidden(pid_t pid);

#define REMOTE_FORBIDDEN \
	"we may not read its memory; let pcapture start it, or grant CAP_SYS_PTRACE"

/* The unsigned number of @size bytes, at most 8, at @addr; or 0. */
uint64_t remote_uint(pid_t pid, uint64_t addr, size_t size);

static inline uint64_t remote_word(pid_t pid, uint64_t addr)
{
	return remote_uint(pid, addr, sizeof(uint64_t));
}

/* Replaces @out with the @len bytes at @addr. */
bool remote_bytes(pid_t pid, uint64_t addr, size_t len, struct buf *out);

/* Replaces @out with the @size bytes at each of @addrs, back to back, in few system calls. */
bool remote_gather(pid_t pid, struct addrs addrs, size_t size, struct buf *out);

/* The number of @size bytes at @offset in something that was read; 0 if that is too short. */
static inline uint64_t field_at(struct str object, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset < object.len && size <= object.len - offset)
		memcpy(&value, object.ptr + offset, size);
	return value;
}

enum { REMOTE_PAGE = 4096, REMOTE_PAGES = 16 };

/* The last few pages that were read, to follow pointers with few system calls. */
struct remote_pages {
	pid_t pid;
	size_t count;  /* that have been read */
	unsigned used; /* a bit for each that has been asked for */
	uint64_t addrs[REMOTE_PAGES];
	char bytes[REMOTE_PAGES][REMOTE_PAGE];
};

/* Forgets them all, and turns to @pid. If that is as before, the same pages are read anew. */
void remote_pages_reset(struct remote_pages *pages, pid_t pid);

/* Lends the bytes from @addr to the end of its page until the next call; or none. */
struct str remote_pages_at(struct remote_pages *pages, uint64_t addr);

/* As remote_uint(), for a number that is aligned. */
static inline uint64_t remote_pages_uint(struct remote_pages *pages, uint64_t addr, size_t size)
{
	return field_at(remote_pages_at(pages, addr), 0, size);
}

/* A file that a process has mapped. */
struct remote_file {
	struct elf_file *elf; /* to free */
	uint64_t bias;	      /* from the file's addresses to those of the process */
};

/* False unless the `map` record @map is of a 64-bit ELF file that we can still reach. */
bool remote_file_open(struct remote_file *f, const struct record *map);

/* Where the process has what the file exports as @name; or 0. */
uint64_t remote_file_symbol(const struct remote_file *f, const char *name);

/* What the file holds from the address @addr of the process on. */
struct str remote_file_bytes(const struct remote_file *f, uint64_t addr);
