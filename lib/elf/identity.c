#include "elf/identity.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "elf/build-id.h"

#define FILE_KEY_PREFIX "file-"

/* A name has at most 255 bytes. A longer ID is cut; whoever finds the file checks it all. */
enum { KEY_DIGITS_MAX = 254 };

static struct str format_dev(dev_t dev, char text[DEV_TEXT_MAX])
{
	snprintf(text, DEV_TEXT_MAX, "%u:%u", major(dev), minor(dev));
	return str_from(text);
}

void image_identify(struct image *image, const struct elf_file *f, char dev[DEV_TEXT_MAX])
{
	bool by_inode = !f->buildid.len && f->st.st_ino;

	image->buildid = f->buildid;
	image->inexact = false;
	image->dev = by_inode ? format_dev(f->st.st_dev, dev) : STR("");
	image->ino = by_inode ? f->st.st_ino : 0;
	image->size = by_inode ? (uint64_t)f->st.st_size : 0;
	image->mtime = by_inode ? stat_mtime(&f->st) : 0;
}

/* On these, stat() gives another device than the kernel's mmap records do. */
static bool has_two_device_numbers(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) &&
	       ((uint32_t)fs.f_type == BTRFS_SUPER_MAGIC || fs.f_type == OVERLAYFS_SUPER_MAGIC);
}

static bool is_on_device(const struct elf_file *f, struct str dev)
{
	char text[DEV_TEXT_MAX];

	return str_eq(dev, format_dev(f->st.st_dev, text)) || has_two_device_numbers(f->path);
}

bool image_is_file(const struct image *image, const struct elf_file *f)
{
	if (image->buildid.len)
		return build_id_matches(f->buildid, image->buildid, image->inexact);
	if (image->size && image->size != f->bytes.len)
		return false;
	if (image->mtime && image->mtime != stat_mtime(&f->st))
		return false;
	if (!image->ino)
		return true;
	return image->ino == f->st.st_ino && (!image->dev.len || is_on_device(f, image->dev));
}

bool image_key(const struct image *image, struct buf *key)
{
	if (image->buildid.len) {
		if (!build_id_is_valid(image->buildid))
			return false;
		/* Hex digits differ from their lower case in this bit alone. */
		for (size_t i = 0; i < MIN(image->buildid.len, KEY_DIGITS_MAX); i++)
			buf_putc(key, (char)(image->buildid.ptr[i] | 0x20));
		return true;
	}
	if (!image->ino || !image->mtime || image->dev.len >= DEV_TEXT_MAX)
		return false;
	buf_puts(key, FILE_KEY_PREFIX);
	for (size_t i = 0; i < image->dev.len; i++) {
		char c = image->dev.ptr[i];

		buf_putc(key, (char)(c >= '0' && c <= '9' ? c : '.'));
	}
	buf_printf(key, "-%" PRIu64 "-%" PRIu64 "-%" PRIu64, image->ino, image->size, image->mtime);
	return true;
}

bool is_image_key(struct str name)
{
	return build_id_is_valid(name) || str_starts(name, FILE_KEY_PREFIX);
}
