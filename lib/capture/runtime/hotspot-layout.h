/* Where one HotSpot JVM keeps things, by the tables that it exports for debuggers. */
#pragma once

#include "base/cursor.h"
#include "capture/runtime/remote.h"

/* Members of structures, static variables, and sizes of structures. */
enum hotspot_item {
	VM_VERSION,
	INTERPRETER_CODE,
	CACHE_HEAPS,
	CACHE_ONLY_HEAP,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_SEGMENT_MAP,
	HEAP_SEGMENT_SHIFT,
	SPACE_LOW,
	SPACE_HIGH,
	BLOCK_USED,
	BLOCK_SIZEOF,

	BLOB_NAME,
	BLOB_SIZE,
	BLOB_FRAME_WORDS,
	BLOB_FRAME_COMPLETE,
	BLOB_CODE,
	BLOB_CODE_OFFSET,
	BLOB_DATA_OFFSET,
	BLOB_MUTABLE_DATA,
	BLOB_RELOCATION_SIZE,

	NMETHOD_METHOD,
	NMETHOD_ID,
	NMETHOD_ENTRY,
	NMETHOD_ENTRY_OFFSET,
	NMETHOD_STUBS_OFFSET,
	NMETHOD_METADATA_OFFSET,
	NMETHOD_IMMUTABLE_DATA,
	NMETHOD_SCOPES,
	NMETHOD_SCOPES_OFFSET,
	NMETHOD_PCS_OFFSET,
	NMETHOD_DEPENDENCIES_OFFSET,
	NMETHOD_SIZEOF,
	PC_SIZEOF,

	METHOD_CONST,
	CONST_POOL,
	CONST_FLAGS,
	CONST_SIZE,
	CONST_CODE_SIZE,
	CONST_NAME,
	CONST_SIGNATURE,
	CONST_SIZEOF,
	POOL_HOLDER,
	POOL_SOURCE_FILE,
	POOL_SIZEOF,
	CLASS_NAME,
	CLASS_POOL,
	CLASS_METHODS,
	CLASS_SOURCE_FILE,
	SYMBOL_LENGTH,
	SYMBOL_BODY,

	FLAGS,
	FLAGS_COUNT,
	FLAG_NAME,
	FLAG_ADDRESS,
	FLAG_ORIGIN,
	FLAG_SIZEOF,
	HOTSPOT_ITEMS
};

struct hotspot_layout {
	pid_t pid;
	unsigned version; /* of Java */
	struct {
		uint64_t at;  /* an offset, an address or a size */
		size_t width; /* of a value; 0 if this version has no such item */
	} items[HOTSPOT_ITEMS];
};

/* @f is the libjvm.so of the process @pid. Until the JVM has started, items may be wrong. */
void hotspot_layout_read(struct hotspot_layout *l, const struct remote_file *f, pid_t pid);

/* Has it all that we need? */
bool hotspot_layout_is_known(const struct hotspot_layout *l);

static inline bool hotspot_has(const struct hotspot_layout *l, enum hotspot_item item)
{
	return l->items[item].width;
}

static inline uint64_t hotspot_at(const struct hotspot_layout *l, enum hotspot_item item)
{
	return l->items[item].at;
}

/* The member @item of the structure at @object, which is 0 for a static variable. 0 on failure. */
static inline uint64_t hotspot_read(const struct hotspot_layout *l, uint64_t object,
				    enum hotspot_item item)
{
	return remote_uint(l->pid, object + l->items[item].at, l->items[item].width);
}

/* The same from a copy of the structure. */
static inline uint64_t hotspot_member(const struct hotspot_layout *l, struct str object,
				      enum hotspot_item item)
{
	return field_at(object, l->items[item].at, l->items[item].width);
}

/* A number in the JVM's compressed form. */
uint32_t hotspot_unpack(const struct hotspot_layout *l, struct cursor *c);

/* The address of the variable behind the option -XX:@name, or 0; and whether that was given. */
uint64_t hotspot_flag(const struct hotspot_layout *l, const struct remote_file *f, const char *name,
		      bool *given);
