/* Which of the variants of a benchmark is best, and by how much. */
#pragma once

#include "compare/weigh.h"

struct ranked_variant {
	const struct series *series;
	double median;
	size_t rank;		/* from 1, anew for each benchmark and metric */
	struct interval change; /* from the best, in percent */
	enum trend trend;
};

/* All zeroes is empty. */
struct ranking {
	VEC(struct ranked_variant) rows;
	struct arena arena;
};

/* Ranks the configurations of one name that took turns in one batch, by each main metric. */
struct error *ranking_find(struct ranking *r, const struct measured *m);

void ranking_release(struct ranking *r);
