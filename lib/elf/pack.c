/*
 * The archive is ustar, with a pax header where a name or a size does not fit. Linking libarchive
 * for it would double the start-up of every pbuildid: 3 ms more, for 14 libraries.
 */
#include "elf/pack.h"

#include <stdio.h>
#include <tar.h>
#include <time.h>

#include "base/number.h"
#include "elf/identity.h"

enum { BLOCK = 512, PAX_TYPE = 'x' };

#define USTAR_SIZE_MAX UINT64_C(077777777777)

struct ustar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
	char type, link[100], magic[6], version[2];
	char user[32], group[32], major[8], minor[8], prefix[155], padding[12];
};

_Static_assert(sizeof(struct ustar_header) == BLOCK, "a header is one block");

static void put_octal(char *field, size_t size, uint64_t value)
{
	for (size_t i = size - 1; i--; value >>= 3)
		field[i] = (char)('0' + (value & 7));
}

static void put_header(struct buf *out, char type, struct str name, uint64_t size, mode_t mode)
{
	struct ustar_header h = { .type = type, .magic = TMAGIC };
	unsigned sum = 0;

	memcpy(h.name, name.ptr, MIN(name.len, sizeof(h.name)));
	memcpy(h.version, TVERSION, sizeof(h.version));
	put_octal(h.mode, sizeof(h.mode), mode);
	put_octal(h.uid, sizeof(h.uid), 0);
	put_octal(h.gid, sizeof(h.gid), 0);
	put_octal(h.size, sizeof(h.size), size);
	put_octal(h.mtime, sizeof(h.mtime), (uint64_t)time(NULL));
	memset(h.checksum, ' ', sizeof(h.checksum));
	for (size_t i = 0; i < sizeof(h); i++)
		sum += ((const uint8_t *)&h)[i];
	put_octal(h.checksum, sizeof(h.checksum), sum);
	buf_add(out, &h, sizeof(h));
}

static void pad(struct buf *out, uint64_t size)
{
	buf_repeat(out, '\0', align_up(size, BLOCK) - size);
}

/* "LENGTH KEY=VALUE\n", where the length counts its own digits too. */
static void put_pax_record(struct buf *out, const char *key, struct str value)
{
	size_t rest = strlen(" =\n") + strlen(key) + value.len;
	size_t digits = (size_t)snprintf(NULL, 0, "%zu", rest);

	digits = (size_t)snprintf(NULL, 0, "%zu", rest + digits);
	buf_printf(out, "%zu %s=%.*s\n", rest + digits, key, STR_ARG(value));
}

static struct error *put_pax_header(struct buf *out, struct str name, uint64_t size)
{
	struct buf body = { 0 };
	char digits[NUMBER_MAX];
	struct error *err;

	put_pax_record(&body, "path", name);
	put_pax_record(&body, "size", str_span(digits, format_u64(digits, size)));
	put_header(out, PAX_TYPE, STR("PaxHeader"), body.len, 0600);
	buf_put_str(out, buf_str(&body));
	pad(out, body.len);
	err = buf_error(&body);
	buf_release(&body);
	return err;
}

static struct error *put_member(struct output *out, struct str name, struct str data, mode_t mode)
{
	if (name.len > sizeof((struct ustar_header){ 0 }.name) || data.len > USTAR_SIZE_MAX)
		TRY(put_pax_header(output_buf(out), name, data.len));
	put_header(output_buf(out), REGTYPE, name, data.len, mode);
	for (size_t done = 0; done < data.len; done += MIB) {
		buf_add(output_buf(out), data.ptr + done, MIN(data.len - done, MIB));
		TRY(output_commit(out));
	}
	pad(output_buf(out), data.len);
	return NULL;
}

static struct error *pack_add(struct pack *p, const struct image *image, const char *name,
			      struct str data, mode_t mode)
{
	bool added;

	buf_clear(&p->name);
	if (image && !image_key(image, &p->name))
		return error_new("'%.*s' is not a build ID", STR_ARG(image->buildid));
	buf_printf(&p->name, "%s%s", image ? "/" : "", name);
	if (p->name.failed || !strmap_intern(&p->members, buf_str(&p->name), &added))
		return error_nomem();
	return added ? put_member(p->out, buf_str(&p->name), data, mode) : NULL;
}

static struct error *pack_elf(void *ctx, const struct image *image, const struct elf_file *f,
			      const char *name)
{
	return pack_add(ctx, image, name, f->bytes, 0644);
}

/* Private, since these tell where code is loaded. */
static struct error *pack_text(void *ctx, const struct image *image, const char *name,
			       struct str text)
{
	return pack_add(ctx, image, name, text, 0600);
}

struct keeper pack_keeper(struct pack *p)
{
	return (struct keeper){ pack_elf, pack_text, p };
}

struct error *pack_finish(struct pack *p)
{
	buf_repeat(output_buf(p->out), '\0', 2 * (size_t)BLOCK);
	return output_close(p->out);
}

void pack_release(struct pack *p)
{
	strmap_release(&p->members);
	buf_release(&p->name);
}
