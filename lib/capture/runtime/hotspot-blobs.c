#include "capture/runtime/hotspot-blobs.h"

#include "capture/runtime/java-name.h"

enum { WORD = sizeof(uint64_t), HEAPS_MAX = 8, FREE_SEGMENT = 0xff, HOPS_MAX = 4096 };
enum { BLOB_NAME_MAX = 80, PROLOGUE_MAX = 256 };

static const struct frame_shape opaque = { "opaque", 0 };

static struct error *add_heap(struct hotspot_blobs *b, uint64_t heap)
{
	const struct hotspot_layout *l = b->methods->layout;
	const struct code_heap found = {
		.low = hotspot_read(l, heap + hotspot_at(l, HEAP_MEMORY), SPACE_LOW),
		.high = hotspot_read(l, heap + hotspot_at(l, HEAP_MEMORY), SPACE_HIGH),
		.segment_map = hotspot_read(l, heap + hotspot_at(l, HEAP_SEGMENT_MAP), SPACE_LOW),
		.segment_shift = hotspot_read(l, heap, HEAP_SEGMENT_SHIFT) % 32,
	};

	if (!found.segment_map)
		return NULL;
	b->low = b->heaps.len ? MIN(b->low, found.low) : found.low;
	b->high = MAX(b->high, found.high);
	return vec_push(&b->heaps, found) ? NULL : error_nomem();
}

struct error *hotspot_blobs_find_heaps(struct hotspot_blobs *b)
{
	const struct hotspot_layout *l = b->methods->layout;
	uint64_t array = hotspot_read(l, 0, CACHE_HEAPS), heaps;

	if (!array)
		return add_heap(b, hotspot_read(l, 0, CACHE_ONLY_HEAP));
	heaps = hotspot_read(l, array, ARRAY_DATA);
	for (uint64_t i = MIN(remote_uint(l->pid, array, sizeof(uint32_t)), HEAPS_MAX); i--;)
		TRY(add_heap(b, remote_word(l->pid, heaps + i * WORD)));
	return NULL;
}

/* A byte for each segment of the heap says how far to go back towards the start of its block. */
static uint64_t find_in_heap(const struct hotspot_layout *l, const struct code_heap *heap,
			     uint64_t pc)
{
	uint64_t segment = (pc - heap->low) >> heap->segment_shift, block;
	uint8_t back = 1;

	for (size_t hops = 0; back; hops++, segment -= back)
		if (hops == HOPS_MAX ||
		    !remote_read(l->pid, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			return 0;
	block = heap->low + (segment << heap->segment_shift);
	return hotspot_read(l, block, BLOCK_USED) ? block + hotspot_at(l, BLOCK_SIZEOF) : 0;
}

static uint64_t member(const struct hotspot_layout *l, struct code_blob *blob,
		       enum hotspot_item item)
{
	return hotspot_member(l, buf_str(&blob->header), item);
}

uint64_t hotspot_blob_code(const struct hotspot_layout *l, struct code_blob *blob)
{
	return hotspot_has(l, BLOB_CODE) ? member(l, blob, BLOB_CODE) :
					   blob->addr + member(l, blob, BLOB_CODE_OFFSET);
}

/* Adapters move the stack pointer about, and a continuation's callers are on the heap. */
static struct frame_shape shape_of(struct str name, uint64_t words)
{
	if (str_is(name, "Interpreter"))
		return (struct frame_shape){ "interpreter", 0 };
	if (str_is(name, "vtable chunks") || str_is(name, "InlineCacheBuffer"))
		return (struct frame_shape){ "bare", WORD };
	if (strstr(name.ptr, "adapters") || strstr(name.ptr, "ontinuation"))
		return opaque;
	if (words < 2 || words > INT32_MAX)
		return (struct frame_shape){ 0 };
	return (struct frame_shape){ "fixed", words * WORD };
}

static struct error *put_code(const struct hotspot_blobs *b, struct code_blob *blob,
			      struct record *rec, struct frame_shape shape)
{
	record_set_str(rec, F_NAME, buf_str(&blob->name));
	record_set_text(rec, F_DSO, JAVA_DSO);
	record_set_text(rec, F_KIND, shape.kind);
	if (shape.size)
		record_set_u64(rec, F_FRAME, shape.size);
	TRY(buf_error(&blob->name));
	return sink_put(b->methods->context->out, rec);
}

static void read_name(const struct hotspot_layout *l, struct code_blob *blob)
{
	uint64_t addr = member(l, blob, BLOB_NAME);

	if (!remote_bytes(l->pid, addr, BLOB_NAME_MAX, &blob->name))
		remote_bytes(l->pid, addr, REMOTE_PAGE - addr % REMOTE_PAGE, &blob->name);
	blob->name.len = strlen(buf_cstr(&blob->name));
}

static struct error *describe(struct hotspot_blobs *b, struct code_blob *blob,
			      const struct record *sample)
{
	const struct hotspot_layout *l = b->methods->layout;
	const struct java_method *method = NULL;
	struct record rec;

	read_name(l, blob);
	blob->shape = shape_of(buf_str(&blob->name), member(l, blob, BLOB_FRAME_WORDS));
	blob->is_interpreter = str_is(buf_str(&blob->name), "Interpreter");
	blob->is_method = str_ends(buf_str(&blob->name), "nmethod");
	if (blob->is_method)
		TRY(hotspot_method(b->methods, member(l, blob, NMETHOD_METHOD), sample, &method));
	if (method) {
		buf_clear(&blob->name);
		buf_puts(&blob->name, method->name);
	}
	if (blob->is_method && !blob->shape.size)
		blob->shape = opaque;
	jit_record_init(&rec, sample, blob->addr, member(l, blob, BLOB_SIZE), STR(""));
	return put_code(b, blob, &rec, blob->shape);
}

static uint64_t identity_of(const struct hotspot_layout *l, struct code_blob *blob)
{
	uint64_t id = blob->is_method ? member(l, blob, NMETHOD_ID) : 0;

	return member(l, blob, BLOB_NAME) + hash_u64(member(l, blob, BLOB_SIZE) << 32 | id);
}

/* If we cannot read, the process has ended, and we keep what we know. */
struct error *hotspot_blob_check(struct hotspot_blobs *b, struct code_blob *blob,
				 const struct record *sample)
{
	const struct hotspot_layout *l = b->methods->layout;
	struct error *err;

	if (blob->generation && blob->turn == b->methods->context->turn)
		return NULL;
	blob->turn = b->methods->context->turn;
	if (!remote_bytes(l->pid, blob->addr, hotspot_at(l, NMETHOD_SIZEOF), &b->bytes))
		return buf_error(&b->bytes);
	buf_clear(&blob->header);
	buf_put_str(&blob->header, buf_str(&b->bytes));
	if (blob->generation && identity_of(l, blob) == blob->identity)
		return NULL;
	blob->generation++;
	err = describe(b, blob, sample);
	blob->identity = identity_of(l, blob);
	return err;
}

struct error *hotspot_blob_at(struct hotspot_blobs *b, uint64_t pc, const struct record *sample,
			      struct code_blob **out)
{
	const struct hotspot_layout *l = b->methods->layout;
	struct code_blob *blob;
	uint64_t addr = 0;

	*out = NULL;
	vec_for_each(heap, &b->heaps)
		if (pc >= heap->low && pc < heap->high)
			addr = find_in_heap(l, heap, pc);
	if (!addr)
		return NULL;
	blob = idmap_value(&b->known, addr, sizeof(*blob));
	if (!blob)
		return error_nomem();
	blob->addr = addr;
	TRY(hotspot_blob_check(b, blob, sample));
	if (pc - addr < member(l, blob, BLOB_SIZE))
		*out = blob;
	return NULL;
}

/* The check of the receiver's class comes before the entry, and makes no frame. */
static struct frame_shape shape_in_prologue(struct hotspot_blobs *b, struct code_blob *blob,
					    uint64_t pc)
{
	const struct hotspot_layout *l = b->methods->layout;
	uint64_t entry = hotspot_has(l, NMETHOD_ENTRY) ?
				 member(l, blob, NMETHOD_ENTRY) :
				 hotspot_blob_code(l, blob) + member(l, blob, NMETHOD_ENTRY_OFFSET);
	uint64_t len = pc - MIN(pc, entry);

	if (!blob->is_method || len > PROLOGUE_MAX || !remote_bytes(l->pid, entry, len, &b->bytes))
		return opaque;
	return x86_shape_in_prologue(buf_str(&b->bytes));
}

/* Where a frame is never whole, its offset says -1. */
static struct frame_shape shape_at(struct hotspot_blobs *b, struct code_blob *blob, uint64_t pc)
{
	const struct hotspot_layout *l = b->methods->layout;
	uint64_t whole_from = hotspot_blob_code(l, blob) + member(l, blob, BLOB_FRAME_COMPLETE);

	if (blob->is_method && pc >= blob->addr + member(l, blob, NMETHOD_STUBS_OFFSET))
		return opaque;
	if (blob->shape.size > WORD && pc < whole_from)
		return shape_in_prologue(b, blob, pc);
	if (!remote_bytes(l->pid, pc - X86_CONTEXT, 2 * (size_t)X86_CONTEXT, &b->bytes))
		return opaque;
	return x86_shape_at(buf_str(&b->bytes), X86_CONTEXT, blob->shape);
}

struct error *hotspot_blob_interrupted(struct hotspot_blobs *b, struct code_blob *blob, uint64_t pc,
				       const struct record *sample)
{
	struct frame_shape shape = blob->is_interpreter ? blob->shape : shape_at(b, blob, pc);
	struct record rec;

	if (shape.size == blob->shape.size &&
	    str_eq(str_from(shape.kind), str_from(blob->shape.kind)))
		return NULL;
	jit_record_init(&rec, sample, pc, 1, STR(""));
	return put_code(b, blob, &rec, shape);
}

void hotspot_blobs_release(struct hotspot_blobs *b)
{
	idmap_for_each(slot, &b->known) {
		struct code_blob *blob = slot->value;

		buf_release(&blob->header);
		buf_release(&blob->name);
		free(blob);
	}
	idmap_release(&b->known);
	vec_release(&b->heaps);
	buf_release(&b->bytes);
}
