#include "capture/proc.h"

#include <dirent.h>
#include <stdio.h>

#include "base/file.h"
#include "base/number.h"

enum { PROC_PATH_MAX = 64, FIRST_FIELD_AFTER_NAME = 3 };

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

char proc_state(pid_t tid)
{
	struct buf stat = { 0 };
	const char *name_end = proc_read(tid, "stat", &stat) ? strrchr(buf_cstr(&stat), ')') : NULL;
	char state = (char)(name_end && name_end[1] ? name_end[2] : 0);

	buf_release(&stat);
	return state;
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
