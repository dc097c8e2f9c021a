/*
 * LLDB trace bundles. An input is a description, a NUL, and the bytes of the one file
 * that it can name, "f", which serves as trace, switches and module alike.
 */
#include "import/bundle/bundle.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "harness/fuzz.h"
#include "stream/text.h"

static char dir[] = "/tmp/perfpipe-fuzz-XXXXXX";

static void remove_dir(void)
{
	error_free(dir_remove(dir));
}

static void write_file(struct str bytes)
{
	static int fd = -1;

	if (fd < 0 && mkdtemp(dir) && !atexit(remove_dir)) {
		char *path = str_printf("%s/f", dir);

		fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
		free(path);
	}
	if (ftruncate(fd, 0) || fd_write_all(fd, "f", bytes))
		abort();
}

static struct error *put_text(void *ctx, struct record *rec)
{
	buf_clear(ctx);
	return text_encode(ctx, rec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bundle_source source = { .name = "fuzz" };
	struct str rest = { (const char *)data, size };
	struct buf text = { 0 }, prefix = { 0 };
	struct error *err;

	/* With no slash, plain or escaped, a path stays inside the directory. */
	if (!size || !str_split(&rest, '\0', &source.json) ||
	    memchr(source.json.ptr, '/', source.json.len) ||
	    memchr(source.json.ptr, '\\', source.json.len))
		return 0;
	write_file(rest.ptr ? rest : STR(""));
	buf_printf(&prefix, "%s/", dir);
	source.dir = buf_str(&prefix);
	err = bundle_import(&source, NULL, (struct sink){ put_text, &text });

	/* A refusal comes before any output, and anything else ends with some. */
	if ((err && !error_is_cut(err)) != !text.len)
		abort();
	error_free(err);
	buf_release(&text);
	buf_release(&prefix);
	return 0;
}
