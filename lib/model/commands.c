#include "model/commands.h"

static struct error *assign(struct process_commands *c, uint64_t pid, struct strmap_entry *line)
{
	if (line)
		return idmap_put(&c->by_pid, pid, line) ? NULL : error_nomem();
	idmap_remove(&c->by_pid, pid);
	return NULL;
}

struct error *process_commands_apply(struct process_commands *c, const struct record *rec)
{
	uint64_t pid = record_u64(rec, F_PID);
	bool has_line = record_has(rec, F_CMD);
	struct strmap_entry *line;

	if (rec->type == REC_RUN) {
		idmap_release(&c->by_pid);
		c->has_lines = false;
	}
	if (rec->type == REC_FORK)
		return assign(c, pid, idmap_get(&c->by_pid, record_u64(rec, F_PPID)));
	if (rec->type != REC_COMM || !(has_line || record_u64(rec, F_EXEC)))
		return NULL;
	c->has_lines |= has_line;
	line = strmap_intern(&c->lines, record_str(rec, has_line ? F_CMD : F_NAME), NULL);
	return line ? assign(c, pid, line) : error_nomem();
}

bool process_commands_put(const struct process_commands *c, const struct record *rec,
			  struct buf *out)
{
	const struct strmap_entry *line = idmap_get(&c->by_pid, record_u64(rec, F_PID));

	if (!line || !c->has_lines)
		return false;
	buf_put_str(out, line->key);
	return true;
}

void process_commands_release(struct process_commands *c)
{
	idmap_release(&c->by_pid);
	strmap_release(&c->lines);
}
