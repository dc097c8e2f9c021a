#include "capture/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <unistd.h>

#include "abi/bpf.h"

/* A subprogram's symbol is this, its tag in hex, and "_NAME" if it has a name. */
#define KSYM_PREFIX "bpf_prog_"

/* As libbpf's calls do, the functions that return int give 0 or a negative errno. */

static uint64_t scratch_array(struct bpf_programs *p, uint32_t count, size_t size, bool *ok)
{
	void *items = count ? arena_calloc(&p->scratch, count, size) : NULL;

	*ok &= items || !count;
	return (uintptr_t)items;
}

static int get_info(int fd, void *info, uint32_t size)
{
	return bpf_obj_get_info_by_fd(fd, info, &size) ? -errno : 0;
}

/* The first call gives the sizes of the arrays, and the second fills them. */
static int read_info(struct bpf_programs *p, int fd, struct bpf_prog_info *info)
{
	struct bpf_prog_info n;
	bool ok = true;
	int result;

	/* The kernel refuses padding that is not zero. */
	memset(&n, 0, sizeof(n));
	memset(info, 0, sizeof(*info));
	result = get_info(fd, &n, sizeof(n));
	if (result)
		return result;
	info->jited_prog_len = n.jited_prog_len;
	info->jited_prog_insns = scratch_array(p, n.jited_prog_len, 1, &ok);
	info->nr_jited_ksyms = n.nr_jited_ksyms;
	info->jited_ksyms = scratch_array(p, n.nr_jited_ksyms, sizeof(uint64_t), &ok);
	info->nr_jited_func_lens = n.nr_jited_func_lens;
	info->jited_func_lens = scratch_array(p, n.nr_jited_func_lens, sizeof(uint32_t), &ok);
	info->nr_prog_tags = n.nr_prog_tags;
	info->prog_tags = scratch_array(p, n.nr_prog_tags, BPF_TAG_SIZE, &ok);
	info->nr_func_info = n.nr_func_info;
	info->func_info_rec_size = n.func_info_rec_size;
	info->func_info = scratch_array(p, n.nr_func_info, n.func_info_rec_size, &ok);
	info->nr_line_info = n.nr_line_info;
	info->line_info_rec_size = n.line_info_rec_size;
	info->line_info = scratch_array(p, n.nr_line_info, n.line_info_rec_size, &ok);
	info->nr_jited_line_info = n.nr_jited_line_info;
	info->jited_line_info_rec_size = n.jited_line_info_rec_size;
	info->jited_line_info =
		scratch_array(p, n.nr_jited_line_info, n.jited_line_info_rec_size, &ok);
	return ok ? get_info(fd, info, sizeof(*info)) : -ENOMEM;
}

/* Takes the bytes as they are: libbpf may be too old to parse them, and a reader may not. */
static int read_btf(struct bpf_programs *p, uint32_t id, struct str *data)
{
	struct bpf_btf_info size, info;
	int fd = bpf_btf_get_fd_by_id(id), result;
	bool ok = true;

	if (fd < 0)
		return -errno;
	memset(&size, 0, sizeof(size));
	memset(&info, 0, sizeof(info));
	result = get_info(fd, &size, sizeof(size));
	info.btf_size = size.btf_size;
	info.btf = scratch_array(p, size.btf_size, 1, &ok);
	if (!result)
		result = ok ? get_info(fd, &info, sizeof(info)) : -ENOMEM;
	close(fd);
	*data = (struct str){ (const char *)(uintptr_t)info.btf, size.btf_size };
	return result;
}

/* Makes `btf` that of @id, or NULL, and writes it if it is new. */
static struct error *use_btf(struct bpf_programs *p, uint32_t id)
{
	struct record rec;
	struct str data = { 0 };

	if (id == p->btf_id)
		return NULL;
	btf__free(p->btf);
	p->btf = NULL;
	p->btf_id = 0;
	if (!id || read_btf(p, id, &data))
		return NULL;
	p->btf = btf__new(data.ptr, (uint32_t)data.len);
	p->btf_id = id;
	if (idmap_get(&p->written_btfs, id))
		return NULL;
	if (!idmap_put(&p->written_btfs, id, p))
		return error_nomem();
	record_init(&rec, REC_BTF);
	record_set_u64(&rec, F_ID, id);
	record_set_str(&rec, F_DATA, data);
	return sink_put(p->out, &rec);
}

/* Gives @rec all that the program has. *@result tells whether it could be read. */
static struct error *describe(struct bpf_programs *p, uint32_t id, struct bpf_prog_info *info,
			      struct record *rec, int *result)
{
	int fd = bpf_prog_get_fd_by_id(id);
	struct error *err = NULL;

	arena_clear(&p->scratch);
	*result = MIN(fd, 0);
	if (fd < 0)
		return NULL;
	*result = read_info(p, fd, info);
	if (!*result)
		err = use_btf(p, info->btf_id);
	close(fd);
	if (err || *result)
		return err;
	TRY(abi_bpfprog(info, p->btf, &p->scratch, rec));
	if (!info->jited_prog_len)
		record_set_text(rec, F_REASON, "not compiled by the JIT");
	else if (!info->jited_ksyms)
		record_set_text(rec, F_REASON, "the kernel hides its addresses");
	return idmap_put(&p->loaded, id, p) ? NULL : error_nomem();
}

bool bpf_programs_next(uint32_t *id)
{
	return !bpf_prog_get_next_id(*id, id);
}

static struct error *write_ksym(struct bpf_programs *p, uint64_t addr, uint64_t len,
				struct str name)
{
	struct record rec;

	record_init(&rec, REC_KSYM);
	record_set_text(&rec, F_OP, "load");
	record_set_u64(&rec, F_ADDR, addr);
	record_set_u64(&rec, F_LEN, len);
	record_set_str(&rec, F_NAME, name);
	record_set_text(&rec, F_KIND, "bpf");
	return sink_put(p->out, &rec);
}

/* Under the names that the kernel gave them when the program was loaded. */
static struct error *write_ksyms(struct bpf_programs *p, const struct bpf_prog_info *info,
				 const struct record *prog)
{
	struct addrs addrs = record_addrs(prog, F_ADDRS), lens = record_addrs(prog, F_LENS);
	const uint8_t *tags = (const uint8_t *)(uintptr_t)info->prog_tags;
	struct str funcs = record_str(prog, F_FUNCS), func;
	struct error *err = NULL;
	struct buf name = { 0 };

	for (size_t i = 0; !err && i < MIN(addrs.len, lens.len); i++) {
		bool own_tag = i && i < info->nr_prog_tags;

		if (!list_next(&funcs, &func))
			func = i ? STR("F") : record_str(prog, F_NAME);
		buf_clear(&name);
		buf_puts(&name, KSYM_PREFIX);
		buf_put_hex_bytes(&name, own_tag ? tags + i * BPF_TAG_SIZE : info->tag,
				  BPF_TAG_SIZE);
		if (func.len)
			buf_printf(&name, "_%.*s", STR_ARG(func));
		err = name.failed ? error_nomem() :
				    write_ksym(p, addrs.at[i], lens.at[i], buf_str(&name));
	}
	buf_release(&name);
	return err;
}

static bool needs_trampoline(uint32_t type)
{
	return type == BPF_PROG_TYPE_TRACING || type == BPF_PROG_TYPE_LSM ||
	       type == BPF_PROG_TYPE_STRUCT_OPS || type == BPF_PROG_TYPE_XDP;
}

struct error *bpf_programs_synthesize(struct bpf_programs *p, uint32_t id)
{
	struct bpf_prog_info info;
	struct record rec;
	int result;

	if (idmap_get(&p->loaded, id))
		return NULL;
	record_init(&rec, REC_BPFPROG);
	record_set_text(&rec, F_OP, "load");
	TRY(describe(p, id, &info, &rec, &result));
	if (result)
		return NULL;
	p->has_trampolines |= needs_trampoline(info.type);
	TRY(write_ksyms(p, &info, &rec));
	return sink_put(p->out, &rec);
}

static void explain_failure(struct bpf_programs *p, struct record *rec, int errnum, struct str ksym)
{
	size_t before_name = strlen(KSYM_PREFIX) + 2 * (size_t)BPF_TAG_SIZE + 1;

	if (str_starts(ksym, KSYM_PREFIX) && ksym.len > before_name)
		record_set_str(rec, F_NAME, str_skip(ksym, before_name));
	p->vanished += errnum == ENOENT;
	p->forbidden += errnum == EPERM || errnum == EACCES;
	record_set_text(rec, F_REASON,
			errnum == ENOENT ? "unloaded before it could be read" : strerror(errnum));
}

struct error *bpf_programs_follow(struct bpf_programs *p, struct record *event, struct str ksym)
{
	uint32_t id = (uint32_t)record_u64(event, F_ID);
	struct bpf_prog_info info;
	int result;

	if (!str_is(record_str(event, F_OP), "load")) {
		idmap_remove(&p->loaded, id);
		return sink_put(p->out, event);
	}
	TRY(describe(p, id, &info, event, &result));
	if (result)
		explain_failure(p, event, -result, ksym);
	return sink_put(p->out, event);
}

void bpf_programs_release(struct bpf_programs *p)
{
	idmap_release(&p->loaded);
	idmap_release(&p->written_btfs);
	btf__free(p->btf);
	arena_release(&p->scratch);
}
