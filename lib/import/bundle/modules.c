#include "import/bundle/modules.h"

#include <errno.h>

#include "elf/build-id.h"
#include "elf/identity.h"
#include "task/machine.h"

/* LLDB gives a file without a build ID a CRC for its UUID, which older versions padded. */
static bool is_crc(struct str uuid)
{
	enum { CRC_DIGITS = 8 };

	while (uuid.len > CRC_DIGITS && uuid.ptr[uuid.len - 1] == '0')
		uuid.len--;
	return uuid.len <= CRC_DIGITS;
}

static struct error *check(const struct elf_file *f, struct str uuid)
{
	if (!f->segments.len)
		return error_new("%s: nothing in it is loadable", f->path);
	if (!uuid.len || (f->buildid.len ? build_id_matches(f->buildid, uuid, true) : is_crc(uuid)))
		return NULL;
	return error_new("%s: its build ID is %s, but the bundle's uuid is %.*s", f->path,
			 f->buildid.len ? f->buildid.ptr : "missing", STR_ARG(uuid));
}

/* The stream may be read in another directory, so the file is opened by its full name. */
static struct error *open_checked(const char *path, struct str uuid, struct elf_file **out)
{
	char *full = realpath(path, NULL);
	struct elf_file *f = NULL;
	struct error *err = full ? elf_file_open(full, &f) : error_os(errno, "%s", path);

	free(full);
	if (!err)
		err = check(f, uuid);
	if (err)
		elf_file_free(f);
	else
		*out = f;
	return err;
}

static struct error *open_module(const struct bundle_module *module, struct elf_file **out)
{
	struct error *err;

	if (!module->file)
		return open_checked(module->path, module->buildid, out);
	err = open_checked(module->file, module->buildid, out);
	if (!err || !module->buildid.len)
		return err;

	/* The original will do in place of the copy, since it can be checked. */
	error_free(open_checked(module->path, module->buildid, out));
	if (!*out)
		return err;
	error_free(err);
	return NULL;
}

static void describe_file(struct record *map, const struct elf_file *f, char dev[DEV_TEXT_MAX])
{
	struct image image = { 0 };

	record_set_text(map, F_FILE, f->path);
	image_identify(&image, f, dev);
	if (image.buildid.len) {
		record_set_str(map, F_BUILDID, image.buildid);
		return;
	}
	record_set_str(map, F_DEV, image.dev);
	record_set_u64(map, F_INO, image.ino);
	record_set_u64(map, F_SIZE, image.size);
	record_set_u64(map, F_MTIME, image.mtime);
}

static struct error *put_segments(const struct bundle_module *module, const struct elf_file *f,
				  struct sink sink)
{
	uint64_t bias = module->address - f->segments.items[0].vaddr;

	vec_for_each(segment, &f->segments) {
		uint64_t start = segment->vaddr + bias, end = start + segment->filesz;
		char dev[DEV_TEXT_MAX];
		struct record map;

		/* A kernel's per-CPU data claims to be at address 0. */
		if (end <= start || (module->pid == KERNEL_PID && !segment->executable))
			continue;
		record_init(&map, REC_MAP);
		record_set_i64(&map, F_PID, module->pid);
		record_set_u64(&map, F_START, start);
		record_set_u64(&map, F_END, end);
		record_set_u64(&map, F_OFFSET, segment->offset);
		record_set_text(&map, F_PROT, segment->executable ? "r-x" : "r--");
		record_set_text(&map, F_PATH, module->path);
		describe_file(&map, f, dev);
		TRY(sink_put(sink, &map));
	}
	return NULL;
}

struct error *module_put_maps(const struct bundle_module *module, const struct diag *diag,
			      struct sink sink)
{
	struct elf_file *f = NULL;
	struct error *err = open_module(module, &f);

	if (!f) {
		diag_error(diag,
			   error_remedy(err, "the trace will have gaps where this module ran"));
		return NULL;
	}
	err = put_segments(module, f, sink);
	elf_file_free(f);
	return err;
}
