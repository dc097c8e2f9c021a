#include "capture/runtime/hotspot-scopes.h"

/* A PcDesc starts with an offset in the code and one in the scopes. A scope has three numbers. */
enum { WORD = sizeof(uint64_t), OFFSET = sizeof(uint32_t), SCOPE_HEAD_MAX = 15 };

#define PCS_MAX (4 * MIB)

/* Where a compiled method has its tables. They moved out of the blob in Java 23 and 25. */
struct scope_tables {
	uint64_t pcs, pcs_end, scopes, methods;
};

static struct scope_tables find_tables(const struct hotspot_layout *l, struct code_blob *blob)
{
	struct str h = buf_str(&blob->header);
	bool apart = hotspot_has(l, NMETHOD_IMMUTABLE_DATA);
	uint64_t base = apart ? hotspot_member(l, h, NMETHOD_IMMUTABLE_DATA) : blob->addr;
	struct scope_tables t = {
		.pcs = base + hotspot_member(l, h, NMETHOD_PCS_OFFSET),
		.scopes = base + hotspot_member(l, h, NMETHOD_SCOPES_OFFSET),
		.methods = blob->addr + hotspot_member(l, h, NMETHOD_METADATA_OFFSET),
	};

	t.pcs_end = apart ? t.scopes : base + hotspot_member(l, h, NMETHOD_DEPENDENCIES_OFFSET);
	if (hotspot_has(l, NMETHOD_SCOPES))
		t.scopes = hotspot_member(l, h, NMETHOD_SCOPES);
	if (hotspot_has(l, BLOB_MUTABLE_DATA))
		t.methods = hotspot_member(l, h, BLOB_MUTABLE_DATA) +
			    hotspot_member(l, h, BLOB_RELOCATION_SIZE);
	else if (apart)
		t.methods += hotspot_member(l, h, BLOB_DATA_OFFSET);
	return t;
}

/* Each entry describes the instructions since the last. Returns the offset of a scope, or 0. */
static uint64_t find_scope(struct str pcs, size_t size, int64_t offset, bool all_described)
{
	for (size_t at = 0; at < pcs.len; at += size) {
		int64_t end = (int32_t)field_at(pcs, at, OFFSET);

		if (end >= offset)
			return end == offset || all_described ? field_at(pcs, at + OFFSET, OFFSET) :
								0;
	}
	return 0;
}

struct error *hotspot_scopes(struct hotspot_blobs *b, struct code_blob *blob, uint64_t pc,
			     bool all_described, const struct record *sample,
			     struct java_scopes *out)
{
	const struct hotspot_layout *l = b->methods->layout;
	const struct scope_tables t = find_tables(l, blob);
	uint64_t scope, addr = 0;

	out->len = 0;
	remote_bytes(l->pid, t.pcs, MIN(t.pcs_end - t.pcs, PCS_MAX), &b->bytes);
	scope = find_scope(buf_str(&b->bytes), hotspot_at(l, PC_SIZEOF),
			   (int64_t)(pc - hotspot_blob_code(l, blob)), all_described);
	while (scope && out->len < SCOPES_MAX &&
	       remote_bytes(l->pid, t.scopes + scope, SCOPE_HEAD_MAX, &b->bytes)) {
		struct cursor c = cursor_on(b->bytes.data, b->bytes.len);
		const struct java_method *method;

		scope = hotspot_unpack(l, &c); /* that of the caller */
		addr = remote_word(l->pid,
				   t.methods + (uint64_t)(hotspot_unpack(l, &c) - 1) * WORD);
		TRY(hotspot_method(b->methods, addr, sample, &method));
		if (!method) {
			addr = 0;
			break;
		}
		out->places[out->len++] = java_method_place(method, hotspot_unpack(l, &c) - 1);
	}

	/* They must end in the method that was compiled. */
	if (scope || addr != hotspot_member(l, buf_str(&blob->header), NMETHOD_METHOD))
		out->len = 0;
	return NULL;
}
