#include "elf/listings.h"

#include <errno.h>
#include <pthread.h>

#include "base/dir.h"
#include "base/strmap.h"

/* More than a capture of a whole machine asks. */
enum { QUESTIONS_MANY = 10000 };

struct dir_listing {
	struct strmap stems;
	bool tried, whole;
};

struct listings {
	pthread_mutex_t lock;
	size_t questions;
	struct strmap dirs; /* a struct dir_listing each */
};

struct listings *listings_new(void)
{
	struct listings *l = malloc(sizeof(*l));

	if (l)
		*l = (struct listings){ .lock = PTHREAD_MUTEX_INITIALIZER };
	return l;
}

void listings_free(struct listings *l)
{
	if (!l)
		return;
	vec_for_each(entry, &l->dirs.entries)
		if ((*entry)->ptr)
			strmap_release(&((struct dir_listing *)(*entry)->ptr)->stems);
	strmap_release(&l->dirs);
	free(l);
}

/* Its first component, up to any dot. */
static struct str stem_of(struct str path)
{
	struct str first = STR(""), stem = STR("");

	str_eat(&path, "/");
	str_split(&path, '/', &first);
	str_split(&first, '.', &stem);
	return stem;
}

static void read_listing(struct dir_listing *d, struct str dir)
{
	struct arena arena = { 0 };
	const char *path = arena_str(&arena, dir).ptr;
	strvec names = { 0 };
	struct error *err = path ? dir_list(path, &arena, &names) : error_nomem();

	d->tried = true;
	d->whole = !err || err->errnum == ENOENT;
	vec_for_each(name, &names)
		d->whole &= strmap_intern(&d->stems, stem_of(str_from(*name)), NULL) != NULL;
	error_free(err);
	vec_release(&names);
	arena_release(&arena);
}

bool listings_may_hold(struct listings *l, struct str dir, struct str path)
{
	struct str stem = stem_of(path);
	struct dir_listing *d = NULL;
	bool lacks;

	pthread_mutex_lock(&l->lock);
	if (++l->questions > QUESTIONS_MANY && stem.len)
		d = strmap_value(&l->dirs, dir, sizeof(*d));
	if (d && !d->tried)
		read_listing(d, dir);
	lacks = d && d->whole && !strmap_find(&d->stems, stem);
	pthread_mutex_unlock(&l->lock);
	return !lacks;
}
