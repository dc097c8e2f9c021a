#include "capture/mapped-files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/strmap.h"
#include "capture/event-fds.h"
#include "capture/walltime.h"
#include "elf/fixed-id.h"
#include "elf/identity.h"
#include "task/machine.h"

#define DELETED " (deleted)"

enum { HELD_MAX = 1024 };

/* No file has this time, so none that gets the inode of one that is gone can pass for it. */
enum { MTIME_OF_GONE = 1 };

/* The ways to a mapped file. The first needs privilege, and the last outlasts the process. */
enum route { BY_ADDRESS, BY_ROOT, BY_EXE, BY_PATH, ROUTES };

/* One for each real file, and the `priv` of its images. */
struct known_file {
	struct image identity;
	bool examined, is_elf, kept;
	int fd;			    /* or -1 */
	struct elf_file *in_memory; /* for a vDSO */
};

/* What we know of a mapping, to find its file by. */
struct map_facts {
	int64_t pid;
	uint64_t start, end, ino;
	struct str path, buildid;
	uint64_t time; /* a file written after this is another one */
};

struct mapped_files {
	struct cache_queue *cache_queue;
	char *cache; /* its path, or NULL */
	struct machine *machine;
	struct strmap files;
	struct buf route;
	size_t held, held_max; /* descriptors of files that are not yet sampled */
	struct known_file vdso, compat_vdso, missing;
	bool keep_all, kernel_sampled;
	bool reached; /* the last search came to the file, if only to find that it is not ELF */
};

struct mapped_files *mapped_files_new(struct cache_queue *cache_queue)
{
	struct mapped_files *m = calloc(1, sizeof(*m));

	if (!m || !(m->machine = machine_new())) {
		free(m);
		return NULL;
	}
	m->cache_queue = cache_queue;
	error_free(dir_of_user(USER_CACHE, &m->cache));
	m->held_max = MIN(descriptor_limit() / 4, HELD_MAX);
	m->missing.kept = true;
	return m;
}

void mapped_files_free(struct mapped_files *m)
{
	if (!m)
		return;
	vec_for_each(entry, &m->files.entries) {
		const struct known_file *file = (*entry)->ptr;

		if (file && file->fd >= 0)
			close(file->fd);
	}
	strmap_release(&m->files);
	machine_free(m->machine);
	elf_file_free(m->vdso.in_memory);
	elf_file_free(m->compat_vdso.in_memory);
	buf_release(&m->route);
	free(m->cache);
	free(m);
}

static const char *spell_route(struct mapped_files *m, const struct map_facts *facts,
			       enum route route)
{
	buf_clear(&m->route);
	if (route != BY_PATH)
		buf_printf(&m->route, "/proc/%" PRId64 "/", facts->pid);
	if (route == BY_ADDRESS)
		buf_printf(&m->route, "map_files/%" PRIx64 "-%" PRIx64, facts->start, facts->end);
	else if (route == BY_EXE)
		buf_puts(&m->route, "exe");
	else
		buf_printf(&m->route, "%s%.*s", route == BY_ROOT ? "root" : "",
			   STR_ARG(facts->path));
	return buf_cstr(&m->route);
}

static int open_file(const char *route)
{
	return open(route, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static void examine(struct mapped_files *m, struct known_file *file, const char *route)
{
	struct image *identity = &file->identity;
	struct elf_file *elf = NULL;
	char dev[DEV_TEXT_MAX];
	int fd = open_file(route);

	if (fd < 0)
		return;
	file->examined = true;
	error_free(elf_file_from_fd(fd, route, &elf));
	if (elf) {
		image_identify(identity, elf, dev);
		if (fixed_id_was_rebuilt(m->cache, elf))
			identity->mtime = stat_mtime(&elf->st);
		identity->buildid = arena_str(&m->files.arena, identity->buildid);
		identity->dev = arena_str(&m->files.arena, identity->dev);
		file->is_elf = identity->buildid.ptr && identity->dev.ptr;
		elf_file_free(elf);
	}
	if (file->is_elf && m->held < m->held_max) {
		file->fd = fd;
		m->held++;
	} else {
		close(fd);
	}
}

/* A file that is rebuilt often gets the number of the inode that it replaces. */
static bool is_mapped_inode(const struct stat *st, const struct map_facts *facts)
{
	return st->st_ino == facts->ino && monotonic_time_of(st->st_mtim) <= facts->time;
}

static struct known_file *try_route(struct mapped_files *m, const struct map_facts *facts,
				    const char *route)
{
	struct known_file *file;
	struct stat st;
	uint64_t key[4];
	size_t before = strmap_len(&m->files);

	if (stat(route, &st) || !S_ISREG(st.st_mode))
		return NULL;
	if (!facts->buildid.len && !is_mapped_inode(&st, facts))
		return NULL;
	m->reached = true;
	key[0] = st.st_dev;
	key[1] = st.st_ino;
	key[2] = (uint64_t)st.st_size;
	key[3] = timespec_nanoseconds(st.st_mtim);
	file = strmap_value(&m->files, STRMAP_KEY(key), sizeof(*file));
	if (!file)
		return NULL;
	if (strmap_len(&m->files) > before)
		file->fd = -1;
	if (!file->examined)
		examine(m, file, route);
	if (facts->buildid.len && !str_eq(facts->buildid, file->identity.buildid))
		return NULL;
	return file->is_elf ? file : NULL;
}

/* On success `route` leads to the file. */
static struct known_file *find_file(struct mapped_files *m, const struct map_facts *facts)
{
	struct known_file *file = NULL;

	m->reached = false;
	if (!str_starts(facts->path, "/") || (!facts->buildid.len && !facts->ino))
		return NULL;
	for (enum route route = 0; !file && route < ROUTES; route++)
		file = try_route(m, facts, spell_route(m, facts, route));
	return file;
}

/* A 32-bit process has another vDSO than ours. */
static struct known_file *find_vdso(struct mapped_files *m, const struct map_facts *facts)
{
	bool compat = facts->start <= UINT32_MAX && sizeof(void *) > sizeof(uint32_t);
	struct known_file *file = compat ? &m->compat_vdso : &m->vdso;

	if (!file->in_memory && compat)
		error_free(elf_file_compat_vdso(facts->pid, facts->start, facts->end,
						&file->in_memory));
	else if (!file->in_memory)
		error_free(elf_file_own_vdso(&file->in_memory));
	if (!file->in_memory || !file->in_memory->buildid.len)
		return NULL;
	file->identity.buildid = file->in_memory->buildid;
	return file;
}

static void write_identity(struct record *rec, const struct image *identity)
{
	if (identity->buildid.len) {
		record_set_str(rec, F_BUILDID, identity->buildid);
		record_unset(rec, F_DEV);
		record_unset(rec, F_INO);
		return;
	}
	record_set_str(rec, F_DEV, identity->dev);
	record_set_u64(rec, F_INO, identity->ino);
	record_set_u64(rec, F_SIZE, identity->size);
	record_set_u64(rec, F_MTIME, identity->mtime);
}

static void keep(struct mapped_files *m, int64_t pid, const struct mapping *map)
{
	struct image *image = map->image;
	struct known_file *file = image->priv;
	const struct map_facts facts = { pid,	      map->start,     map->end,	 image->ino,
					 image->path, image->buildid, UINT64_MAX };

	if (file && file->kept)
		return;
	if (file && file->in_memory) {
		cache_queue_add_vdso(m->cache_queue, file->in_memory);
		file->kept = true;
		return;
	}
	if (!file || file->fd < 0)
		file = find_file(m, &facts);
	image->priv = file ? file : &m->missing;
	if (!file || file->kept)
		return;
	if (file->fd >= 0)
		m->held--;
	else
		file->fd = open_file(buf_cstr(&m->route));
	if (file->fd >= 0)
		cache_queue_add_file(m->cache_queue, file->fd, image->path.ptr,
				     file->identity.buildid);
	file->fd = -1;
	file->kept = true;
}

static struct map_facts facts_of(struct record *map)
{
	struct str path = record_str(map, F_PATH);

	if (str_ends(path, DELETED)) {
		path.len -= strlen(DELETED);
		record_set_str(map, F_PATH, path);
	}
	return (struct map_facts){
		.pid = record_i64(map, F_PID),
		.start = record_u64(map, F_START),
		.end = record_u64(map, F_END),
		.ino = record_u64(map, F_INO),
		.path = path,
		.buildid = record_str(map, F_BUILDID),
		.time = record_u64(map, F_TIME),
	};
}

static struct error *apply_map(struct mapped_files *m, struct record *rec)
{
	const struct map_facts facts = facts_of(rec);
	struct known_file *file = NULL;
	const struct mapping *map;

	if (!facts.buildid.len)
		file = str_is(facts.path, "[vdso]") ? find_vdso(m, &facts) : find_file(m, &facts);
	if (file)
		write_identity(rec, &file->identity);
	else if (!facts.buildid.len && facts.ino && !m->reached)
		record_set_u64(rec, F_MTIME, MTIME_OF_GONE);
	TRY(machine_apply(m->machine, rec));

	map = space_find(machine_space(m->machine, facts.pid), facts.start);
	if (!map)
		return NULL;
	if (!map->image->priv || map->image->priv == &m->missing)
		map->image->priv = facts.buildid.len ? find_file(m, &facts) : file;
	file = map->image->priv;
	if (file && file->identity.buildid.len && file->identity.mtime)
		record_set_u64(rec, F_MTIME, file->identity.mtime);
	if (m->keep_all)
		keep(m, facts.pid, map);
	return NULL;
}

struct sampled_process {
	struct mapped_files *files;
	int64_t pid;
};

static struct error *keep_mapping(void *ctx, const struct mapping *map)
{
	const struct sampled_process *p = ctx;

	keep(p->files, p->pid, map);
	return NULL;
}

static void keep_address(struct mapped_files *m, int64_t pid, const struct space *space,
			 uint64_t addr)
{
	const struct mapping *map = space_find(space, addr);

	if (map)
		keep(m, pid, map);
}

static void apply_sample(struct mapped_files *m, const struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID);
	struct space *space = pid == KERNEL_PID ? NULL : machine_space(m->machine, pid);
	struct addrs stack = record_addrs(rec, F_STACK);

	m->kernel_sampled |= record_u64(rec, F_KDEPTH) || str_is(record_str(rec, F_MODE), "kernel");
	if (!space)
		return;

	/* Until a copied stack is unwound, any file of the process may be on it. */
	if (record_has(rec, F_REGS)) {
		space_visit_new(space, keep_mapping, &(struct sampled_process){ m, pid });
		return;
	}
	keep_address(m, pid, space, record_u64(rec, F_IP));
	for (size_t i = 0; i < stack.len; i++)
		keep_address(m, pid, space, stack.at[i]);
}

struct error *mapped_files_apply(struct mapped_files *m, struct record *rec)
{
	if (rec->type == REC_SAMPLE || rec->type == REC_WAKEUP)
		apply_sample(m, rec);
	else if (rec->type != REC_MAP)
		return machine_apply(m->machine, rec);
	else if (record_i64(rec, F_PID) != KERNEL_PID)
		return apply_map(m, rec);
	return NULL;
}

void mapped_files_keep_all(struct mapped_files *m)
{
	m->keep_all = m->kernel_sampled = true;
}

bool mapped_files_kernel_sampled(const struct mapped_files *m)
{
	return m->kernel_sampled;
}
