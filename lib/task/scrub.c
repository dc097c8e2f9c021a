#include "task/scrub.h"

#include "stream/stack-cut.h"

/* The widest address space, that of five levels of page tables, has this many bits a half. */
enum { ADDRESS_BITS = 56 };

/*
 * The other fields of the schema hold what the kernel or the processor says of the workload, or
 * addresses of its code or data, but not what is at those.
 */
static const struct {
	enum field field;
	enum scrub_keep kept_by;
} private_fields[] = {
	{ F_REGS, KEEP_REGS },	  { F_REGMASK, KEEP_REGS },   { F_ABI, KEEP_REGS },
	{ F_IREGS, KEEP_IREGS },  { F_IREGMASK, KEEP_IREGS }, { F_RAW, KEEP_RAW },
	{ .field = F_USTACK },	  { .field = F_USPLIT },      { .field = F_RTSTACK },
	{ .field = F_RTANCHORS },
};

struct error *scrub_parse_keep(const char *name, unsigned *keep)
{
	enum field field = schema_field(REC_SAMPLE, str_from(name));

	for (size_t i = 0; i < ARRAY_SIZE(private_fields); i++) {
		if (private_fields[i].field == field && private_fields[i].kept_by) {
			*keep |= private_fields[i].kept_by;
			return NULL;
		}
	}
	return error_new("--keep %s: only regs, iregs and raw can be kept", name);
}

/*
 * Who names a tracepoint asks for its fields. But that for all system calls has six registers,
 * however few the call takes, and the rest hold whatever the program last did.
 */
static void drop_syscall_registers(struct record *rec)
{
	const struct extra *args = record_extra(rec, STR("arg.args"));
	size_t at;

	if (!args || !record_extra(rec, STR("arg.id")))
		return;
	at = (size_t)(args - rec->extras);
	memmove(&rec->extras[at], args + 1, (--rec->nextras - at) * sizeof(*args));
}

void scrub_fields(struct record *rec, unsigned keep)
{
	for (size_t i = 0; i < ARRAY_SIZE(private_fields); i++)
		if (!(keep & private_fields[i].kept_by))
			record_unset(rec, private_fields[i].field);
	if (rec->nextras && !(keep & KEEP_RAW))
		drop_syscall_registers(rec);
}

struct callchain callchain_of(const struct record *rec)
{
	struct callchain stack = { .addrs = record_addrs(rec, F_STACK) };

	if (!stack.addrs.len && record_has(rec, F_IP))
		stack.addrs = (struct addrs){ &rec->values[F_IP].u, 1 };
	stack.kdepth = MIN(record_u64(rec, F_KDEPTH), stack.addrs.len);
	if (stack.kdepth || str_is(record_str(rec, F_MODE), "user"))
		stack.nuser = stack.addrs.len - stack.kdepth;
	return stack;
}

static bool is_code(const struct known_code *code, uint64_t addr, bool in_user_mode)
{
	const struct mapping *map = space_find(code->space, addr);

	if (map)
		return map->executable;
	if (code->is_generated && code->is_generated(code->ctx, addr))
		return true;
	if (!in_user_mode && !(~addr >> ADDRESS_BITS))
		return true;

	/* A stream that was typed may have no maps at all. Then any address may be code. */
	if (!machine_image_count(code->machine))
		return !(addr >> ADDRESS_BITS);
	return !in_user_mode && space_find(machine_space(code->machine, KERNEL_PID), addr);
}

size_t scrub_count_strays(struct callchain stack, const struct known_code *code)
{
	/* The kernel knows its own frames, and where the program was. */
	size_t level = stack.addrs.len - MIN(stack.kdepth + 1, stack.addrs.len);

	while (level && is_code(code, stack.addrs.at[level - 1] - 1, stack.nuser))
		level--;
	return level;
}

void scrub_strays(struct record *rec, size_t count)
{
	struct addrs stack = record_addrs(rec, F_STACK);

	if (count)
		record_set_addrs(rec, F_STACK, stack.at + count, stack.len - count);
}

/* To us, generated code is just more that is mapped. */
static struct error *map_generated(struct machine *machine, const struct record *jit)
{
	struct record map;

	record_init(&map, REC_MAP);
	record_copy_field(&map, jit, F_PID);
	record_set_u64(&map, F_START, record_u64(jit, F_ADDR));
	record_set_u64(&map, F_END, record_u64(jit, F_ADDR) + record_u64(jit, F_LEN));
	return machine_apply(machine, &map);
}

static void scrub_stack(const struct machine *machine, struct record *rec)
{
	int64_t pid = record_has(rec, F_PID) ? record_i64(rec, F_PID) :
					       machine_pid_of(machine, record_i64(rec, F_TID));
	struct known_code code = { machine, .space = machine_space(machine, pid) };
	size_t strays = scrub_count_strays(callchain_of(rec), &code);

	scrub_strays(rec, strays);
	if (strays && !record_has(rec, F_FRAMES))
		record_set_cut(rec, CUT_NO_CODE);
}

struct error *scrubber_apply(struct scrubber *s, struct record *rec, unsigned keep)
{
	if (!s->machine)
		s->machine = machine_new();
	if (!s->machine)
		return error_nomem();
	scrub_fields(rec, keep);
	if (record_has(rec, F_STACK))
		scrub_stack(s->machine, rec);
	return rec->type == REC_JIT ? map_generated(s->machine, rec) :
				      machine_apply(s->machine, rec);
}

void scrubber_release(struct scrubber *s)
{
	machine_free(s->machine);
	s->machine = NULL;
}
