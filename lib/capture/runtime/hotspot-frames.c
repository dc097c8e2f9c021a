#include "capture/runtime/hotspot-frames.h"

#include "capture/runtime/hotspot-scopes.h"

enum { WORD = sizeof(uint64_t) };

/* In the kernel's numbering for x86-64. The interpreter keeps its place in R13. */
enum { REGISTER_BP = 6, REGISTER_IP = 8, REGISTER_R13 = 21 };

/* In an interpreted frame, so many words below the return address. */
enum { SLOT_FRAME_POINTER = 1, SLOT_CALLER_SP = 2, SLOT_METHOD = 4, SLOT_PLACE = 9 };

/* Between an interpreted frame and its caller's lie at most its local variables. */
#define LOCALS_MAX (512 * KIB)

/* A place where a thread was interrupted has another key than one that a call returns to. */
#define INTERRUPTED (UINT64_C(1) << 63)

struct code_site {
	struct code_blob *blob;
	uint64_t generation; /* of the blob */
	size_t depth;
	uint64_t places[]; /* the innermost first */
};

static uint64_t register_of(const struct record *sample, unsigned number)
{
	uint64_t before = record_u64(sample, F_REGMASK) & ((UINT64_C(1) << number) - 1);

	return field_at(record_str(sample, F_REGS), (size_t)__builtin_popcountll(before) * WORD,
			WORD);
}

static struct error *add_site(struct hotspot_frames *f, uint64_t key, const struct record *sample,
			      struct code_site **out)
{
	uint64_t pc = key & ~INTERRUPTED;
	struct java_scopes scopes = { 0 };
	struct code_blob *blob;

	*out = NULL;
	TRY(hotspot_blob_at(f->blobs, pc, sample, &blob));
	if (!blob)
		return NULL;
	if (key & INTERRUPTED)
		TRY(hotspot_blob_interrupted(f->blobs, blob, pc++, sample));
	if (blob->is_method && (f->all_described || !(key & INTERRUPTED)))
		TRY(hotspot_scopes(f->blobs, blob, pc, f->all_described, sample, &scopes));
	*out = malloc(sizeof(**out) + scopes.len * WORD);
	if (!*out || !idmap_put(&f->sites, key, *out)) {
		free(*out);
		return error_nomem();
	}
	**out = (struct code_site){ blob, blob->generation, scopes.len };
	memcpy((*out)->places, scopes.places, scopes.len * WORD);
	return NULL;
}

static struct error *find_site(struct hotspot_frames *f, uint64_t key, const struct record *sample,
			       struct code_site **out)
{
	*out = idmap_get(&f->sites, key);
	if (*out) {
		TRY(hotspot_blob_check(f->blobs, (*out)->blob, sample));
		if ((*out)->generation == (*out)->blob->generation)
			return NULL;
		free(idmap_remove(&f->sites, key));
	}
	return add_site(f, key, sample, out);
}

static struct error *add_frame(struct hotspot_frames *f, uint64_t place, uint64_t anchor)
{
	return vec_push(&f->places, place) && vec_push(&f->anchors, anchor) ? NULL : error_nomem();
}

static struct error *add_compiled(struct hotspot_frames *f, uint64_t key, uint64_t anchor,
				  const struct record *sample)
{
	struct code_site *site;

	TRY(find_site(f, key, sample, &site));
	for (size_t i = site ? site->depth : 0; i--;)
		TRY(add_frame(f, site->places[i], anchor));
	return NULL;
}

/* @at is the offset in the copy of what may be the return address of an interpreted frame. */
static struct error *add_interpreted(struct hotspot_frames *f, size_t at, uint64_t sp,
				     const struct record *sample)
{
	size_t place_slot = SLOT_PLACE - (f->blobs->methods->layout->version <= 8);
	struct str copy = record_str(sample, F_USTACK);
	uint64_t addr = field_at(copy, at - (size_t)SLOT_METHOD * WORD, WORD), place, live;
	const struct java_method *method;

	if (!addr || addr % WORD ||
	    field_at(copy, at - (size_t)SLOT_CALLER_SP * WORD, WORD) - (sp + at) > LOCALS_MAX)
		return NULL;
	TRY(hotspot_method(f->blobs->methods, addr, sample, &method));
	if (!method)
		return NULL;
	place = field_at(copy, at - place_slot * WORD, WORD);
	live = register_of(sample, REGISTER_R13);
	if (register_of(sample, REGISTER_BP) == sp + at - (size_t)SLOT_FRAME_POINTER * WORD &&
	    live - method->bytecode < method->size)
		place = live;
	return add_frame(f, java_method_place(method, place - method->bytecode),
			 sp + at - (size_t)SLOT_METHOD * WORD);
}

static bool is_in_cache(const struct hotspot_frames *f, uint64_t addr)
{
	return addr - f->blobs->low < f->blobs->high - f->blobs->low;
}

/* The kernel's chain of frame pointers may reach further than the copy, if there is one. */
static struct error *describe_chain(struct hotspot_frames *f, const struct record *sample)
{
	struct addrs stack = record_addrs(sample, F_STACK);
	struct code_site *site;

	for (size_t i = 0; i <= stack.len; i++) {
		uint64_t addr = i < stack.len ? stack.at[i] : record_u64(sample, F_IP);

		if (is_in_cache(f, addr))
			TRY(find_site(f, addr, sample, &site));
	}
	return NULL;
}

struct error *hotspot_frames_add(struct hotspot_frames *f, struct record *sample)
{
	struct str copy = record_str(sample, F_USTACK);
	uint64_t sp = record_stack_pointer(sample), pc = register_of(sample, REGISTER_IP);

	TRY(describe_chain(f, sample));
	f->places.len = f->anchors.len = 0;
	for (size_t at = copy.len / WORD * WORD; at;) {
		uint64_t word = field_at(copy, at -= WORD, WORD);

		if (!is_in_cache(f, word))
			continue;
		TRY(add_compiled(f, word, sp + at, sample));
		TRY(add_interpreted(f, at, sp, sample));
	}
	if (copy.len && is_in_cache(f, pc))
		TRY(add_compiled(f, pc | INTERRUPTED, sp - WORD, sample));
	if (!f->places.len)
		return NULL;
	record_set_text(sample, F_RUNTIME, "java");
	record_set_addrs(sample, F_RTSTACK, f->places.items, f->places.len);
	record_set_addrs(sample, F_RTANCHORS, f->anchors.items, f->anchors.len);
	return NULL;
}

void hotspot_frames_release(struct hotspot_frames *f)
{
	idmap_for_each(slot, &f->sites)
		free(slot->value);
	idmap_release(&f->sites);
	vec_release(&f->places);
	vec_release(&f->anchors);
}
