/* The files in which a function to be timed is looked for, in the dynamic linker's order. */
#pragma once

#include "base/strmap.h"
#include "capture/proc.h"
#include "elf/identity.h"
#include "symbols/object.h"

struct probed_file {
	const char *path;  /* as its processes know it */
	const char *route; /* by which we reach it */
	bool is_program;   /* and no library */

	/* From probed_file_open(). */
	struct object *object; /* NULL if it is no ELF file */
	struct image image;
	char dev[DEV_TEXT_MAX];
};

/* All zeroes is an empty list. */
struct probed_files {
	VEC(struct probed_file *) all;
	struct strmap by_path;
	struct locator *locator;
};

/* The program that @argv runs, any others that it names, and the libraries that they need. */
struct error *files_add_command(struct probed_files *f, const char *const *argv);

/* What these processes have mapped. */
struct error *files_add_processes(struct probed_files *f, const pidvec *pids);

/* @name is a path, or the name of one in the list up to a dot, such as "libc". */
struct error *files_find(struct probed_files *f, const char *name, struct probed_file **out);

/* Harmless if it is open. */
struct error *probed_file_open(struct probed_files *f, struct probed_file *file);

/* Has any process but @pids mapped @file? */
bool probed_file_is_shared(const struct probed_file *file, const pidvec *pids);

void files_release(struct probed_files *f);
