#include "events/tables/bundle.h"

#include <errno.h>

#include "base/cursor.h"
#include "events/cpuid.h"
#include "events/tables/index.h"
#include "events/tables/tree.h"

struct maker {
	struct tree tree;
	struct strmap patterns; /* those that have a row */
	struct strmap known;	/* from each index to its offset, since many CPUs share one */
	struct buf rows, indexes, index;
};

static struct error *add_row(struct maker *m, const struct map_row *row)
{
	struct strmap_entry *entry;
	struct error *err;
	bool added;

	if (!strmap_intern(&m->patterns, str_from(row->pattern), &added))
		return error_nomem();
	if (!added)
		return NULL;
	buf_clear(&m->index);
	err = tree_compile(&m->tree, row, NULL, &m->index);
	if (err && err->errnum != ENOENT)
		return err;
	error_free(err);

	/* Even a row without tables stays, or a looser pattern after it would take its CPUs. */
	entry = strmap_intern(&m->known, buf_str(&m->index), &added);
	if (!entry)
		return error_nomem();
	if (added && m->index.len) {
		entry->number = m->indexes.len;
		buf_put_str(&m->indexes, entry->key);
	}
	buf_add(&m->rows, row->pattern, strlen(row->pattern) + 1);
	index_put_uint(&m->rows, entry->number, sizeof(uint32_t));
	index_put_uint(&m->rows, m->index.len, sizeof(uint32_t));
	return NULL;
}

static struct error *make(struct maker *m, const char *dir, struct buf *out)
{
	TRY(tree_open(&m->tree, dir));
	vec_for_each(row, &m->tree.rows)
		TRY(add_row(m, row));
	buf_putc(&m->rows, '\0');
	TRY(buf_error(&m->rows) ?: buf_error(&m->indexes));
	if (!m->indexes.len)
		return error_new("%s: none of the tables that the mapfile names is there", dir);
	index_put_uint(out, m->rows.len + m->indexes.len, sizeof(uint64_t));
	buf_put_str(out, buf_str(&m->rows));
	buf_put_str(out, buf_str(&m->indexes));
	return buf_error(out);
}

struct error *bundle_make(const char *dir, struct buf *out, size_t *cpus)
{
	struct maker m = { 0 };
	struct error *err = make(&m, dir, out);

	*cpus = strmap_len(&m.known) - !!strmap_find(&m.known, STR(""));
	tree_release(&m.tree);
	strmap_release(&m.patterns);
	strmap_release(&m.known);
	buf_release(&m.rows);
	buf_release(&m.indexes);
	buf_release(&m.index);
	return err;
}

struct str bundle_find(const char *bundle, const char *cpuid)
{
	struct cursor header = cursor_on(bundle, sizeof(uint64_t));
	struct cursor c = cursor_on(header.end, cursor_u64(&header));
	struct cursor place = cursor_on(NULL, 0);
	struct str pattern;

	while ((pattern = cursor_cstring(&c)).len) {
		struct cursor its = cursor_split(&c, 2 * sizeof(uint32_t));

		if (!cursor_left(&place) && cpuid_matches(pattern.ptr, cpuid))
			place = its;
	}
	cursor_skip(&c, cursor_u32(&place));
	return cursor_bytes(&c, cursor_u32(&place));
}
