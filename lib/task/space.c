#include "task/space.h"

enum side { BELOW, ABOVE };

struct space *space_get(struct space *space)
{
	if (space)
		space->refs++;
	return space;
}

void space_put(struct space *space)
{
	if (!space || --space->refs)
		return;
	space_put(space->sides[BELOW]);
	space_put(space->sides[ABOVE]);
	free(space);
}

const struct mapping *space_find(const struct space *space, uint64_t addr)
{
	while (space && (addr < space->map.start || addr >= space->map.end))
		space = space->sides[addr >= space->map.end];
	return space ? &space->map : NULL;
}

const struct mapping *space_next(const struct space *space, uint64_t addr)
{
	const struct mapping *found = NULL;

	for (; space; space = space->sides[space->map.end <= addr])
		if (space->map.end > addr)
			found = &space->map;
	return found;
}

const struct mapping *space_previous(const struct space *space, uint64_t addr)
{
	const struct mapping *found = NULL;

	for (; space; space = space->sides[space->map.start < addr])
		if (space->map.start < addr)
			found = &space->map;
	return found;
}

struct error *space_visit_new(struct space *space,
			      struct error *(*visit)(void *ctx, const struct mapping *map),
			      void *ctx)
{
	if (!space || space->visited)
		return NULL;
	space->visited = true;
	TRY(space_visit_new(space->sides[BELOW], visit, ctx));
	TRY(visit(ctx, &space->map));
	return space_visit_new(space->sides[ABOVE], visit, ctx);
}

/*
 * A tree is changed by taking nodes apart and making new ones. Each function below consumes the
 * references that it is given. When memory runs out it sets *@failed and returns a smaller tree.
 * The analyzer follows neither reference counts nor heights.
 */
/* NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference) */
struct parts {
	struct mapping map;
	struct space *sides[2];
};

static int height(const struct space *tree)
{
	return tree ? tree->height : 0;
}

static struct parts take_apart(struct space *tree)
{
	struct parts p = { tree->map,
			   { space_get(tree->sides[BELOW]), space_get(tree->sides[ABOVE]) } };

	space_put(tree);
	return p;
}

static struct space *make_node(struct parts p, bool *failed)
{
	struct space *node = malloc(sizeof(*node));

	if (!node) {
		*failed = true;
		space_put(p.sides[BELOW]);
		return p.sides[ABOVE];
	}
	*node = (struct space){
		.sides = { p.sides[BELOW], p.sides[ABOVE] },
		.map = p.map,
		.refs = 1,
		.height = (uint8_t)(1 + MAX(height(p.sides[BELOW]), height(p.sides[ABOVE]))),
	};
	return node;
}

/* Lifts the root of the side @up. */
static struct space *rotate(struct parts p, enum side up, bool *failed)
{
	struct parts top = take_apart(p.sides[up]);

	p.sides[up] = top.sides[!up];
	top.sides[!up] = make_node(p, failed);
	return make_node(top, failed);
}

static enum side taller_side(struct space *const sides[2])
{
	return height(sides[ABOVE]) > height(sides[BELOW]);
}

static int lean(struct space *const sides[2], enum side to)
{
	return height(sides[to]) - height(sides[!to]);
}

/* A balanced tree of @p, whatever the heights of its sides. */
static struct space *join(struct parts p, bool *failed)
{
	enum side tall = taller_side(p.sides);
	struct parts top;

	if (lean(p.sides, tall) <= 1)
		return make_node(p, failed);
	top = take_apart(p.sides[tall]);
	p.sides[tall] = top.sides[!tall];
	top.sides[!tall] = join(p, failed);
	if (lean(top.sides, !tall) <= 1)
		return make_node(top, failed);
	if (lean(top.sides[!tall]->sides, tall) > 0)
		top.sides[!tall] = rotate(take_apart(top.sides[!tall]), tall, failed);
	return top.sides[!tall] ? rotate(top, !tall, failed) : make_node(top, failed);
}

/* What lies on the side @kept of @addr. */
static struct space *cut(struct space *tree, uint64_t addr, enum side kept, bool *failed)
{
	struct parts p;

	if (!tree)
		return NULL;
	p = take_apart(tree);
	if (kept == BELOW ? p.map.start >= addr : p.map.end <= addr) {
		space_put(p.sides[!kept]);
		return cut(p.sides[kept], addr, kept, failed);
	}
	if (kept == BELOW) {
		p.map.end = MIN(p.map.end, addr);
	} else if (p.map.start < addr) {
		p.map.offset = mapping_file_offset(&p.map, addr);
		p.map.start = addr;
	}
	p.sides[!kept] = cut(p.sides[!kept], addr, kept, failed);
	return join(p, failed);
}

static struct space *insert(struct space *tree, const struct mapping *map, bool *failed)
{
	struct parts p = { .map = *map };

	if (tree && (map->end <= tree->map.start || map->start >= tree->map.end)) {
		enum side side = map->start >= tree->map.end;

		p = take_apart(tree);
		p.sides[side] = insert(p.sides[side], map, failed);
	} else {
		p.sides[BELOW] = cut(space_get(tree), map->start, BELOW, failed);
		p.sides[ABOVE] = cut(tree, map->end, ABOVE, failed);
	}
	return join(p, failed);
}
/* NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference) */

struct error *space_map(struct space **space, const struct mapping *map, uint64_t id)
{
	bool failed = false;

	if (map->start >= map->end)
		return NULL;
	*space = insert(*space, map, &failed);
	if (failed)
		return error_nomem();
	(*space)->id = id;
	return NULL;
}
