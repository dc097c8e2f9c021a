#include "task/machine.h"

#include "base/idmap.h"
#include "base/strmap.h"

/* A thread runs on in the kernel after its exit record, so the latest dead are kept. */
enum { DEAD_KEPT = 1024 };

#define HUGE_PAGE (2 * MIB)

struct process {
	int64_t pid;
	size_t threads; /* that point here; it goes with the last */
	struct space *space;
};

struct thread {
	int64_t tid;
	struct process *process;
	struct buf comm;
	uint64_t death; /* its number among the dead, from 1; 0 while it lives */
};

struct machine {
	struct idmap processes, threads;
	struct space *kernel;
	struct strmap images;
	struct buf key;
	uint64_t serial; /* the source of space ids */
	uint64_t deaths;
	int64_t dead[DEAD_KEPT];
};

struct machine *machine_new(void)
{
	return calloc(1, sizeof(struct machine));
}

static struct process *find_process(const struct machine *m, int64_t pid)
{
	return idmap_get(&m->processes, (uint64_t)pid);
}

static struct thread *find_thread(const struct machine *m, int64_t tid)
{
	return idmap_get(&m->threads, (uint64_t)tid);
}

static void free_thread(struct machine *m, struct thread *thread)
{
	struct process *process;

	if (!thread)
		return;
	process = thread->process;
	if (process && !--process->threads) {
		if (find_process(m, process->pid) == process)
			idmap_remove(&m->processes, (uint64_t)process->pid);
		space_put(process->space);
		free(process);
	}
	buf_release(&thread->comm);
	free(thread);
}

static void forget_tasks(struct machine *m)
{
	idmap_for_each(slot, &m->threads)
		free_thread(m, slot->value);
	idmap_release(&m->threads);
	idmap_release(&m->processes);
	space_put(m->kernel);
	m->kernel = NULL;
}

void machine_free(struct machine *m)
{
	if (!m)
		return;
	forget_tasks(m);
	strmap_release(&m->images);
	buf_release(&m->key);
	free(m);
}

static struct process *new_process(struct machine *m, int64_t pid)
{
	struct process *process = malloc(sizeof(*process));

	if (process && idmap_put(&m->processes, (uint64_t)pid, process)) {
		*process = (struct process){ .pid = pid };
		return process;
	}
	free(process);
	return NULL;
}

/* Replaces any thread of that id. It joins @process, or if that is NULL starts a new one. */
static struct thread *new_thread(struct machine *m, struct process *process, int64_t pid,
				 int64_t tid)
{
	struct thread *old = find_thread(m, tid), *thread = calloc(1, sizeof(*thread));

	if (!thread)
		return NULL;
	thread->tid = tid;
	thread->process = process ? process : new_process(m, pid);
	if (thread->process)
		thread->process->threads++;
	if (!thread->process || !idmap_put(&m->threads, (uint64_t)tid, thread)) {
		free_thread(m, thread);
		return NULL;
	}
	free_thread(m, old);
	return thread;
}

/* A process that we only hear of is taken to have its leader, which keeps it alive. */
static struct process *get_process(struct machine *m, int64_t pid)
{
	struct process *process = find_process(m, pid);
	const struct thread *leader = process ? NULL : new_thread(m, NULL, pid, pid);

	return leader ? leader->process : process;
}

static struct thread *get_thread(struct machine *m, int64_t pid, int64_t tid)
{
	struct process *process = get_process(m, pid);
	struct thread *thread = find_thread(m, tid);

	if (!process)
		return NULL;
	return thread && thread->process == process ? thread : new_thread(m, process, pid, tid);
}

static int64_t tid_of(const struct record *rec)
{
	return record_i64(rec, record_has(rec, F_TID) ? F_TID : F_PID);
}

static struct error *apply_comm(struct machine *m, const struct record *rec)
{
	struct thread *thread = get_thread(m, record_i64(rec, F_PID), tid_of(rec));

	if (!thread)
		return error_nomem();
	if (record_u64(rec, F_EXEC)) {
		space_put(thread->process->space);
		thread->process->space = NULL;
		thread->death = 0; /* a thread that calls exec takes over its dead leader's id */
	}
	buf_clear(&thread->comm);
	buf_put_str(&thread->comm, record_str(rec, F_NAME));
	buf_str(&thread->comm);
	return buf_error(&thread->comm);
}

static struct error *apply_fork(struct machine *m, const struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID), tid = tid_of(rec), ppid = record_i64(rec, F_PPID);
	struct process *process = pid == tid ? NULL : get_process(m, pid);
	struct thread *thread;

	if (pid == tid && pid == ppid)
		return NULL;
	thread = process || pid == tid ? new_thread(m, process, pid, tid) : NULL;
	if (!thread)
		return error_nomem();
	if (pid == tid)
		thread->process->space = space_get(machine_space(m, ppid));
	buf_put_str(&thread->comm, machine_comm(m, ppid, record_i64(rec, F_PTID)));
	buf_str(&thread->comm);
	return buf_error(&thread->comm);
}

static void apply_exit(struct machine *m, const struct record *rec)
{
	struct thread *thread = find_thread(m, tid_of(rec));
	const struct thread *oldest;
	int64_t *grave;

	if (!thread)
		return;
	thread->death = ++m->deaths;
	grave = &m->dead[m->deaths % DEAD_KEPT];
	oldest = find_thread(m, *grave);
	if (oldest && oldest->death && oldest->death + DEAD_KEPT == m->deaths)
		free_thread(m, idmap_remove(&m->threads, (uint64_t)*grave));
	*grave = thread->tid;
}

static const enum field image_texts[] = { F_PATH, F_BUILDID, F_DEV, F_FILE, F_ANCHOR };

/* Borrows its strings from @list. */
static struct image *new_image(struct arena *arena, const struct record *rec, const char *list)
{
	struct image image = {
		.ino = record_u64(rec, F_INO),
		.size = record_u64(rec, F_SIZE),
		.mtime = record_u64(rec, F_MTIME),
		.inexact = record_u64(rec, F_INEXACT),
		.kernel = record_i64(rec, F_PID) == KERNEL_PID,
	};
	struct str *texts[] = { &image.path, &image.buildid, &image.dev, &image.file,
				&image.anchor };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		*texts[i] = (struct str){ list, record_str(rec, image_texts[i]).len };
		list += texts[i]->len + 1;
	}
	return arena_copy(arena, &image, sizeof(image));
}

static struct image *intern_image(struct machine *m, const struct record *rec)
{
	static const enum field numbers[] = { F_INO, F_SIZE, F_MTIME, F_INEXACT };
	struct strmap_entry *entry;
	struct image *image;
	size_t texts_at;

	buf_clear(&m->key);
	buf_put_varint(&m->key, record_i64(rec, F_PID) == KERNEL_PID);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		buf_put_varint(&m->key, record_u64(rec, numbers[i]));
	for (size_t i = 0; i < ARRAY_SIZE(image_texts); i++)
		buf_put_varint(&m->key, record_str(rec, image_texts[i]).len);
	texts_at = m->key.len;
	for (size_t i = 0; i < ARRAY_SIZE(image_texts); i++)
		list_add(&m->key, record_str(rec, image_texts[i]));
	entry = m->key.failed ? NULL : strmap_intern(&m->images, buf_str(&m->key), NULL);
	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	image = new_image(&m->images.arena, rec, entry->key.ptr + texts_at);
	if (image)
		image->index = entry->index;
	return entry->ptr = image;
}

/*
 * A program may copy its text to anonymous huge pages at the same addresses, as Node and MySQL
 * can. A snapshot of it then shows the rest of that text just before them.
 */
static void see_through_huge_pages(const struct space *space, struct mapping *map)
{
	const struct mapping *text;

	if (!map->executable || (map->start | map->end) % HUGE_PAGE ||
	    !(str_is(map->image->path, "//anon") || str_starts(map->image->path, "/anon_hugepage")))
		return;
	text = space_find(space, map->start);
	if (!text || text->end < map->end)
		text = text ? NULL : space_find(space, map->start - 1);
	if (text && text->executable && (text->image->buildid.len || text->image->ino)) {
		map->image = text->image;
		map->offset = mapping_file_offset(text, map->start);
	}
}

static struct error *apply_map(struct machine *m, const struct record *rec)
{
	struct str prot = record_str(rec, F_PROT);
	int64_t pid = record_i64(rec, F_PID);
	struct process *process;
	struct mapping map = {
		.start = record_u64(rec, F_START),
		.end = record_u64(rec, F_END),
		.offset = record_u64(rec, F_OFFSET),
		.image = intern_image(m, rec),
		.executable = !prot.len || memchr(prot.ptr, 'x', prot.len),
	};

	if (!map.image)
		return error_nomem();
	if (pid == KERNEL_PID)
		return space_map(&m->kernel, &map, ++m->serial);
	process = get_process(m, pid);
	if (!process)
		return error_nomem();
	see_through_huge_pages(process->space, &map);
	return space_map(&process->space, &map, ++m->serial);
}

struct error *machine_apply(struct machine *m, const struct record *rec)
{
	switch (rec->type) {
	case REC_RUN:
		forget_tasks(m);
		return NULL;
	case REC_COMM:
		return apply_comm(m, rec);
	case REC_FORK:
		return apply_fork(m, rec);
	case REC_EXIT:
		apply_exit(m, rec);
		return NULL;
	case REC_MAP:
		return apply_map(m, rec);
	default:
		return NULL;
	}
}

struct space *machine_space(const struct machine *m, int64_t pid)
{
	const struct process *process;

	if (pid == KERNEL_PID)
		return m->kernel;
	process = find_process(m, pid);
	return process ? process->space : NULL;
}

const struct mapping *machine_find(const struct machine *m, int64_t pid, uint64_t addr)
{
	const struct mapping *map = space_find(machine_space(m, pid), addr);

	return map ? map : space_find(m->kernel, addr);
}

struct str machine_comm(const struct machine *m, int64_t pid, int64_t tid)
{
	const struct thread *thread = find_thread(m, tid);

	if (!thread || !thread->comm.len || thread->process->pid != pid)
		thread = find_thread(m, pid);
	if (!thread || !thread->comm.len)
		return STR("");
	return (struct str){ thread->comm.data, thread->comm.len };
}

int64_t machine_pid_of(const struct machine *m, int64_t tid)
{
	const struct thread *thread = find_thread(m, tid);

	return thread ? thread->process->pid : -1;
}

size_t machine_image_count(const struct machine *m)
{
	return strmap_len(&m->images);
}

struct image *machine_image(const struct machine *m, size_t index)
{
	return strmap_at(&m->images, index)->ptr;
}
