#include "common/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/util.h"

#define HUGE_PAGE (2 * MIB) /* on most machines */
#define HEAP_START_SIZE (32 * MIB)

/* Larger blocks get maps of their own, which grow without copying. */
#define HEAP_BLOCK_MAX (4 * MIB)

#ifdef M_TOP_PAD
enum { GLIBC_TOP_PAD = 128 * KIB };

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit((unsigned)resource, &limit) || limit.rlim_cur != RLIM_INFINITY;
}

/*
 * Without this, naming and folding takes 10% to 16% more CPU time. glibc has a switch for it, but
 * reads that from the environment alone. Failure only costs time.
 */
void heap_prefer_huge_pages(void)
{
	uintptr_t start = align_up((uintptr_t)sbrk(0), HUGE_PAGE);
	void *volatile spur;

	/* What we set aside would count against these, used or not. */
	if (is_limited(RLIMIT_DATA) || is_limited(RLIMIT_AS))
		return;
	if (!mallopt(M_MMAP_THRESHOLD, HEAP_BLOCK_MAX) || brk((void *)start))
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_START_SIZE);
	mallopt(M_TOP_PAD, HEAP_START_SIZE);
	spur = malloc(MIB);
	mallopt(M_TOP_PAD, GLIBC_TOP_PAD);
	madvise((void *)start, (uintptr_t)sbrk(0) - start, MADV_HUGEPAGE);
	free(spur);
}
#else
void heap_prefer_huge_pages(void)
{
}
#endif
