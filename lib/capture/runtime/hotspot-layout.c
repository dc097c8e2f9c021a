#include "capture/runtime/hotspot-layout.h"

enum { WORD = sizeof(uint64_t), ENTRIES_MAX = 10000 };

/* An item may have had several names. One without a member is the size of the type. */
static const struct {
	const char *type, *member;
	enum hotspot_item item;
	bool optional;
} names[] = {
	{ "Abstract_VM_Version", "_vm_major_version", VM_VERSION, false },
	{ "AbstractInterpreter", "_code", INTERPRETER_CODE, false },
	{ "CodeCache", "_heaps", CACHE_HEAPS, true },
	{ "CodeCache", "_heap", CACHE_ONLY_HEAP, true },
	{ "GrowableArray<int>", "_data", ARRAY_DATA, false },
	{ "CodeHeap", "_memory", HEAP_MEMORY, false },
	{ "CodeHeap", "_segmap", HEAP_SEGMENT_MAP, false },
	{ "CodeHeap", "_log2_segment_size", HEAP_SEGMENT_SHIFT, false },
	{ "VirtualSpace", "_low_boundary", SPACE_LOW, false },
	{ "VirtualSpace", "_high_boundary", SPACE_HIGH, false },
	{ "HeapBlock::Header", "_used", BLOCK_USED, false },
	{ "HeapBlock", NULL, BLOCK_SIZEOF, false },

	{ "CodeBlob", "_name", BLOB_NAME, false },
	{ "CodeBlob", "_size", BLOB_SIZE, false },
	{ "CodeBlob", "_frame_size", BLOB_FRAME_WORDS, false },
	{ "CodeBlob", "_frame_complete_offset", BLOB_FRAME_COMPLETE, false },
	{ "CodeBlob", "_code_begin", BLOB_CODE, true },
	{ "CodeBlob", "_code_offset", BLOB_CODE_OFFSET, true },
	{ "CodeBlob", "_data_offset", BLOB_DATA_OFFSET, false },
	{ "CodeBlob", "_mutable_data", BLOB_MUTABLE_DATA, true },
	{ "CodeBlob", "_relocation_size", BLOB_RELOCATION_SIZE, true },

	{ "nmethod", "_method", NMETHOD_METHOD, false },
	{ "CompiledMethod", "_method", NMETHOD_METHOD, false },
	{ "nmethod", "_compile_id", NMETHOD_ID, false },
	{ "nmethod", "_verified_entry_point", NMETHOD_ENTRY, true },
	{ "nmethod", "_verified_entry_offset", NMETHOD_ENTRY_OFFSET, true },
	{ "nmethod", "_stub_offset", NMETHOD_STUBS_OFFSET, false },
	{ "nmethod", "_metadata_offset", NMETHOD_METADATA_OFFSET, true },
	{ "nmethod", "_immutable_data", NMETHOD_IMMUTABLE_DATA, true },
	{ "CompiledMethod", "_scopes_data_begin", NMETHOD_SCOPES, true },
	{ "nmethod", "_scopes_data_offset", NMETHOD_SCOPES_OFFSET, true },
	{ "nmethod", "_scopes_pcs_offset", NMETHOD_PCS_OFFSET, false },
	{ "nmethod", "_dependencies_offset", NMETHOD_DEPENDENCIES_OFFSET, true },
	{ "nmethod", NULL, NMETHOD_SIZEOF, false },
	{ "PcDesc", NULL, PC_SIZEOF, false },

	{ "Method", "_constMethod", METHOD_CONST, false },
	{ "ConstMethod", "_constants", CONST_POOL, false },
	{ "ConstMethod", "_flags", CONST_FLAGS, false },
	{ "ConstMethod", "_flags._flags", CONST_FLAGS, false },
	{ "ConstMethod", "_constMethod_size", CONST_SIZE, false },
	{ "ConstMethod", "_code_size", CONST_CODE_SIZE, false },
	{ "ConstMethod", "_name_index", CONST_NAME, false },
	{ "ConstMethod", "_signature_index", CONST_SIGNATURE, false },
	{ "ConstMethod", NULL, CONST_SIZEOF, false },
	{ "ConstantPool", "_pool_holder", POOL_HOLDER, false },
	{ "ConstantPool", "_source_file_name_index", POOL_SOURCE_FILE, true },
	{ "ConstantPool", NULL, POOL_SIZEOF, false },
	{ "Klass", "_name", CLASS_NAME, false },
	{ "InstanceKlass", "_constants", CLASS_POOL, false },
	{ "InstanceKlass", "_methods", CLASS_METHODS, false },
	{ "InstanceKlass", "_source_file_name_index", CLASS_SOURCE_FILE, true },
	{ "Symbol", "_length", SYMBOL_LENGTH, false },
	{ "Symbol", "_body", SYMBOL_BODY, false },

	{ "JVMFlag", "flags", FLAGS, true },
	{ "JVMFlag", "numFlags", FLAGS_COUNT, true },
	{ "JVMFlag", "_name", FLAG_NAME, true },
	{ "JVMFlag", "_addr", FLAG_ADDRESS, true },
	{ "JVMFlag", "_flags", FLAG_ORIGIN, true },
	{ "JVMFlag", NULL, FLAG_SIZEOF, true },
};

/* An entry of gHotSpotVMStructs, and one of gHotSpotVMTypes. */
struct vm_member {
	uint64_t type, name, member_type;
	uint32_t is_static, padding;
	uint64_t offset, address;
};

struct vm_type {
	uint64_t name, base;
	uint32_t properties[4];
	uint64_t size;
};

static struct str string_at(const struct remote_file *f, uint64_t addr)
{
	struct str bytes = remote_file_bytes(f, addr);

	return (struct str){ bytes.ptr, strnlen(bytes.ptr, bytes.len) };
}

static size_t width_of(struct str type)
{
	static const struct {
		const char *ending;
		size_t width;
	} types[] = { { "bool", 1 }, { "u2", 2 }, { "short", 2 },   { "int16_t", 2 },
		      { "int", 4 },  { "u4", 4 }, { "int32_t", 4 }, { "Flags", 4 } };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (str_ends(type, types[i].ending))
			return types[i].width;
	return WORD;
}

/* Java 8 calls it Flag. */
static void note_item(struct hotspot_layout *l, struct str type, struct str member, uint64_t at,
		      size_t width)
{
	if (str_is(type, "Flag"))
		type = STR("JVMFlag");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!str_is(type, names[i].type) || !str_is(member, names[i].member))
			continue;
		l->items[names[i].item].at = at;
		l->items[names[i].item].width = width;
	}
}

/* The tables end with an entry that has no name. The process has them relocated. */
static bool read_entry(pid_t pid, uint64_t table, size_t index, void *entry, size_t size)
{
	return index < ENTRIES_MAX && remote_read(pid, table + index * size, entry, size) &&
	       *(const uint64_t *)entry;
}

void hotspot_layout_read(struct hotspot_layout *l, const struct remote_file *f, pid_t pid)
{
	uint64_t members = remote_word(pid, remote_file_symbol(f, "gHotSpotVMStructs"));
	uint64_t types = remote_word(pid, remote_file_symbol(f, "gHotSpotVMTypes"));
	struct vm_member m;
	struct vm_type t;

	*l = (struct hotspot_layout){ .pid = pid };
	for (size_t i = 0; read_entry(pid, members, i, &m, sizeof(m)); i++)
		note_item(l, string_at(f, m.type), string_at(f, m.name),
			  m.is_static ? m.address : m.offset,
			  width_of(string_at(f, m.member_type)));
	for (size_t i = 0; read_entry(pid, types, i, &t, sizeof(t)); i++)
		note_item(l, string_at(f, t.name), STR(""), t.size, WORD);

	/* Up to Java 8, HotSpot had version numbers of its own. */
	l->version = (unsigned)hotspot_read(l, 0, VM_VERSION);
	if (l->version && hotspot_has(l, CACHE_ONLY_HEAP))
		l->version = 8;
}

bool hotspot_layout_is_known(const struct hotspot_layout *l)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!names[i].optional && !hotspot_has(l, names[i].item))
			return false;
	return hotspot_at(l, PC_SIZEOF) && hotspot_at(l, NMETHOD_SIZEOF) < KIB &&
	       hotspot_at(l, CONST_SIZEOF) < KIB;
}

/* The UNSIGNED5 of Pack200. Since Java 20 no byte of it is zero. */
uint32_t hotspot_unpack(const struct hotspot_layout *l, struct cursor *c)
{
	enum { LAST_BELOW = 192, BITS = 6, BYTES_MAX = 5 };
	uint32_t sum = 0, byte = LAST_BELOW;

	for (unsigned i = 0; byte >= LAST_BELOW && i < BYTES_MAX; i++) {
		byte = cursor_u8(c);
		sum += (byte - (l->version >= 20)) << BITS * i;
	}
	return sum;
}

uint64_t hotspot_flag(const struct hotspot_layout *l, const struct remote_file *f, const char *name,
		      bool *given)
{
	enum { ORIGIN_BITS = 15 };
	uint64_t count = MIN(hotspot_read(l, 0, FLAGS_COUNT), ENTRIES_MAX);
	uint64_t size = MIN(hotspot_at(l, FLAG_SIZEOF), KIB), addr = 0;
	struct buf flags = { 0 };

	remote_bytes(l->pid, hotspot_read(l, 0, FLAGS), count * size, &flags);
	for (size_t at = 0; at < flags.len && !addr; at += size) {
		struct str flag = { flags.data + at, size };

		if (!str_is(string_at(f, hotspot_member(l, flag, FLAG_NAME)), name))
			continue;
		addr = hotspot_member(l, flag, FLAG_ADDRESS);
		*given = hotspot_member(l, flag, FLAG_ORIGIN) & ORIGIN_BITS;
	}
	buf_release(&flags);
	return addr;
}
