/* The FIFO on which a capture takes the lines `enable`, `disable` and `mark NAME`. */
#pragma once

#include "base/buf.h"

enum control_command { CONTROL_NONE, CONTROL_ENABLE, CONTROL_DISABLE, CONTROL_MARK };

/* All zeroes is none. */
struct control {
	const char *path;
	int fd;
	bool created;
	struct buf text;
	size_t used;
};

/* Makes the FIFO if there is none, and then removes it on closing. @path must outlive @c. */
struct error *control_open(struct control *c, const char *path);
void control_close(struct control *c);

/* The next order, without waiting. Lends a mark's @name until the next call. */
enum control_command control_next(struct control *c, struct str *name, const struct diag *diag);
