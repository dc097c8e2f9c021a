#include "import/order.h"

#include <errno.h>

#include "abi/header.h"
#include "base/heap.h"
#include "base/spill.h"
#include "import/pages.h"

#define BLOCK_SIZE MIB
#define IN_MEMORY_MAX (32 * MIB)

/* What holds the bytes of stretches, and goes with the last of them. */
struct backing {
	enum { BLOCK_WINDOW, BLOCK_HEAP, BLOCK_SPILT } kind;
	size_t users;
	char *data;
	size_t len;	 /* of copies */
	struct str file; /* that a window is in */
	uint64_t offset; /* in the scratch file */
};

/* Records that lie back to back, each no older than the one before. */
struct sorted_span {
	uint64_t time; /* of the record at `at` */
	uint64_t serial;
	struct backing *block;
	size_t at, end;
};

struct order {
	const struct abi_decoder *decoder;
	VEC(struct sorted_span) heap; /* the oldest on top */
	struct backing *block;	      /* where records arrive; counts as one of its users */
	struct sorted_span open;      /* still growing, if it has a block */
	uint64_t open_time;	      /* of its last record */
	uint64_t serial, newest, newest_before;

	size_t in_memory;
	char *spare; /* a heap block's memory, kept to save its page faults */
	struct spill_file scratch;
};

struct order *order_new(const struct abi_decoder *decoder)
{
	struct order *o = calloc(1, sizeof(*o));

	if (o)
		o->decoder = decoder;
	return o;
}

static void release_heap(struct order *o, char *data)
{
	free(o->spare);
	o->spare = data;
	o->in_memory -= BLOCK_SIZE;
}

static void leave_block(struct order *o, struct backing *block)
{
	if (!block || --block->users)
		return;
	if (block->kind == BLOCK_WINDOW) {
		window_drop(block->file, block->data);
	} else if (block->kind == BLOCK_HEAP) {
		release_heap(o, block->data);
	} else {
		munmap(block->data, BLOCK_SIZE);
		spill_file_discard(&o->scratch, block->offset, BLOCK_SIZE);
	}
	free(block);
}

void order_free(struct order *o)
{
	if (!o)
		return;
	vec_for_each(stretch, &o->heap)
		leave_block(o, stretch->block);
	leave_block(o, o->open.block);
	leave_block(o, o->block);
	vec_release(&o->heap);
	free(o->spare);
	spill_file_release(&o->scratch);
	free(o);
}

static inline bool is_before(const struct sorted_span *a, const struct sorted_span *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static struct error *close_stretch(struct order *o)
{
	if (!o->open.block)
		return NULL;
	if (!vec_push(&o->heap, o->open))
		return error_nomem();
	heap_sift_last(&o->heap, is_before);
	o->open.block = NULL;
	return NULL;
}

/* Notes a record that lies at @at in the current block. */
static inline struct error *note(struct order *o, struct str raw, size_t at)
{
	uint64_t time = abi_time(o->decoder, raw);

	if (unlikely(o->open.block != o->block || o->open.end != at || time < o->open_time)) {
		TRY(close_stretch(o));
		o->open = (struct sorted_span){ time, o->serial++, o->block, at, at };
		o->block->users++;
	}
	o->open.end += raw.len;
	o->open_time = time;
	o->newest = MAX(o->newest, time);
	return NULL;
}

static struct error *spill(struct order *o, struct backing *block)
{
	char *data;

	block->offset = o->scratch.size;
	memset(block->data + block->len, 0, BLOCK_SIZE - block->len);
	TRY(spill_file_append(&o->scratch, (struct str){ block->data, BLOCK_SIZE }));
	data = mmap(NULL, BLOCK_SIZE, PROT_READ, MAP_SHARED, o->scratch.fd, (off_t)block->offset);
	if (data == MAP_FAILED)
		return error_os(errno, "cannot map the scratch file for sorting");
	release_heap(o, block->data);
	block->kind = BLOCK_SPILT;
	block->data = data;
	return NULL;
}

static struct error *next_block(struct order *o, struct backing like)
{
	struct backing *old = o->block, *block;

	if (old && old->kind == BLOCK_HEAP && old->users > 1 && o->in_memory > IN_MEMORY_MAX)
		TRY(spill(o, old));
	leave_block(o, old);
	o->block = NULL;

	if (like.kind == BLOCK_HEAP && !o->spare)
		o->spare = malloc(BLOCK_SIZE);
	block = like.kind != BLOCK_HEAP || o->spare ? malloc(sizeof(*block)) : NULL;
	if (!block)
		return error_nomem();
	*block = like;
	block->users = 1;
	if (block->kind == BLOCK_HEAP) {
		block->data = o->spare;
		o->spare = NULL;
		o->in_memory += BLOCK_SIZE;
	}
	o->block = block;
	return NULL;
}

struct error *order_add_mapped(struct order *o, struct str raw, const struct str *file)
{
	if (unlikely(!o->block || o->block->file.ptr != file->ptr ||
		     window_of(o->block->data) != window_of(raw.ptr)))
		TRY(next_block(o, (struct backing){ .kind = BLOCK_WINDOW,
						    .data = (char *)raw.ptr,
						    .file = *file }));
	return note(o, raw, (size_t)(raw.ptr - o->block->data));
}

struct error *order_add_copy(struct order *o, struct str raw)
{
	if (unlikely(!o->block || o->block->kind != BLOCK_HEAP ||
		     raw.len > BLOCK_SIZE - o->block->len))
		TRY(next_block(o, (struct backing){ .kind = BLOCK_HEAP }));
	memcpy(o->block->data + o->block->len, raw.ptr, raw.len);
	o->block->len += raw.len;
	return note(o, raw, o->block->len - raw.len);
}

/* The size was checked on arrival, but a mapped file may be changed under us. */
static inline struct str first_of(const struct sorted_span *stretch)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the stretch is one of its users */
	struct cursor c = cursor_on(stretch->block->data + stretch->at, stretch->end - stretch->at);
	struct str rest = str_span(c.pos, c.end);
	size_t size = take_header(&c).size;

	return (struct str){ rest.ptr, size && size < rest.len ? size : rest.len };
}

static struct error *deliver(struct order *o, uint64_t until, struct raw_sink sink)
{
	TRY(close_stretch(o));
	while (o->heap.len && o->heap.items[0].time <= until) {
		struct sorted_span *top = &o->heap.items[0];
		struct str raw = first_of(top);

		TRY(sink.put(sink.ctx, raw));
		top->at += raw.len;
		if (likely(top->at < top->end)) {
			top->time = abi_time(o->decoder, first_of(top));
		} else {
			leave_block(o, top->block);
			*top = o->heap.items[--o->heap.len];
		}
		heap_sift_top(&o->heap, is_before);
	}
	return NULL;
}

struct error *order_end_round(struct order *o, struct raw_sink sink)
{
	uint64_t until = o->newest_before;

	o->newest_before = o->newest;
	return deliver(o, until, sink);
}

struct error *order_drain(struct order *o, struct raw_sink sink)
{
	return deliver(o, UINT64_MAX, sink);
}
