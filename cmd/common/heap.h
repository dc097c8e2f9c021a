/* How a tool gets its memory. */
#pragma once

/*
 * Asks for the start of the heap in huge pages. Call it first, in a tool that fills megabytes
 * with tables and visits them at random: page faults and TLB misses would be a seventh of its time.
 */
void heap_prefer_huge_pages(void);
