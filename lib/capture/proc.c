#include "capture/proc.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/number.h"

enum { PROC_PATH_MAX = 64, STAT_MAX = 2048, FIRST_FIELD_AFTER_NAME = 3, SPANS_PER_CALL = 256 };

#define PROC_FILE_MAX GIB

bool proc_read(pid_t pid, const char *name, struct buf *out)
{
	char path[2 * PROC_PATH_MAX];
	struct error *err;
	bool ok;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	buf_clear(out);
	err = file_read(path, PROC_FILE_MAX, out);
	ok = !err;
	error_free(err);
	return ok;
}

int64_t proc_status(pid_t pid, const char *key)
{
	struct buf text = { 0 };
	struct str rest = proc_read(pid, "status", &text) ? buf_str(&text) : STR(""), line, word;
	int64_t value = -1;

	while (str_line(&rest, &line))
		if (str_eat(&line, key) && str_eat(&line, ":"))
			while (str_word(&line, &word))
				parse_i64(word, &value);
	buf_release(&text);
	return value;
}

uint64_t proc_stat_field(struct str stat, unsigned number)
{
	/* The name may hold anything, spaces and parentheses too. */
	const char *name_end = memrchr(stat.ptr, ')', stat.len);
	struct str rest = name_end ? str_span(name_end + 1, stat.ptr + stat.len) : STR(""), word;
	uint64_t value;

	for (unsigned i = FIRST_FIELD_AFTER_NAME; str_word(&rest, &word); i++)
		if (i == number)
			return parse_u64(word, &value) ? value : 0;
	return 0;
}

/* The file of a whole process takes a pass over all of its threads. */
static bool read_thread_stat(pid_t tid, char text[STAT_MAX])
{
	return file_read_value(text, STAT_MAX, "/proc/%d/task/%d/stat", tid, tid);
}

bool proc_is_on_cpu(pid_t tid, int cpu)
{
	enum { STAT_PROCESSOR = 39 };
	char text[STAT_MAX];

	return read_thread_stat(tid, text) &&
	       proc_stat_field(str_from(text), STAT_PROCESSOR) == (uint64_t)cpu;
}

char proc_state(pid_t tid)
{
	char text[STAT_MAX];
	const char *name_end;

	if (!read_thread_stat(tid, text))
		return 0;
	name_end = strrchr(text, ')');
	return (char)(name_end && name_end[1] ? name_end[2] : 0);
}

struct schedstat proc_schedstat(pid_t tid)
{
	struct schedstat stat;
	char text[3 * NUMBER_MAX];
	struct str rest, running, word;

	if (file_read_value(text, sizeof(text), "/proc/%d/schedstat", tid)) {
		rest = str_from(text);
		if (str_word(&rest, &running) && str_word(&rest, &word) &&
		    parse_u64(word, &stat.queued) && str_word(&rest, &word) &&
		    parse_u64(word, &stat.arrivals))
			return stat;
	}
	return (struct schedstat){ 0 };
}

size_t proc_memory(pid_t pid, struct addrs addrs, size_t size, void *to)
{
	struct iovec there[SPANS_PER_CALL];

	for (size_t done = 0, count; done < addrs.len; done += count) {
		struct iovec here = { .iov_base = (char *)to + done * size };
		ssize_t got;

		count = MIN(addrs.len - done, SPANS_PER_CALL);
		for (size_t i = 0; i < count; i++) /* NOLINTNEXTLINE: it is no pointer of ours */
			there[i] = (struct iovec){ (void *)(uintptr_t)addrs.at[done + i], size };
		here.iov_len = count * size;
		got = process_vm_readv(pid, &here, 1, there, count, 0);
		if (got < 0)
			return done * size;
		if ((size_t)got < here.iov_len) {
			errno = EFAULT;
			return done * size + (size_t)got;
		}
	}
	return addrs.len * size;
}

static bool add_pid(struct str word, pidvec *out)
{
	uint64_t pid;

	return !parse_u64(word, &pid) || vec_push(out, (pid_t)pid);
}

static bool list_pids(const char *path, pidvec *out)
{
	DIR *dir = opendir(path);
	bool ok = true;

	if (!dir)
		return true;
	for (const struct dirent *entry; ok && (entry = readdir(dir));)
		ok = add_pid(str_from(entry->d_name), out);
	closedir(dir);
	return ok;
}

bool proc_processes(pidvec *out)
{
	return list_pids("/proc", out);
}

bool proc_threads(pid_t pid, pidvec *out)
{
	char path[PROC_PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_pids(path, out);
}

void proc_children(pid_t pid, pidvec *out)
{
	char name[PROC_PATH_MAX];
	struct buf text = { 0 };
	pidvec threads = { 0 };

	proc_threads(pid, &threads);
	vec_for_each(tid, &threads) {
		snprintf(name, sizeof(name), "task/%d/children", *tid);
		if (!proc_read(pid, name, &text))
			continue;
		for (struct str rest = buf_str(&text), word; str_word(&rest, &word);)
			add_pid(word, out);
	}
	vec_release(&threads);
	buf_release(&text);
}

int64_t kernel_setting(const char *name, int64_t otherwise)
{
	char text[NUMBER_MAX];
	int64_t value;

	if (file_read_value(text, sizeof(text), "/proc/sys/kernel/%s", name) &&
	    parse_i64(str_from(text), &value))
		return value;
	return otherwise;
}
