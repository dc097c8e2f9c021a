#pragma once

#include <stdint.h>

struct abi_totals {
	uint64_t samples;
	uint64_t lost;	    /* the sum of the `lost` records */
	uint64_t throttled; /* how often throttling began */
	uint64_t strays;    /* samples left out because no event has their ID */
};
