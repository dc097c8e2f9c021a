/* A main() for fuzz targets without libFuzzer: runs the files named, as one test. */
#include <stdio.h>

#include "base/file.h"
#include "harness/fuzz.h"

/* An allocation of exactly the input's size lets ASan see a read past its end. */
static bool replay(const char *path)
{
	struct buf file = { 0 };
	struct error *err = file_read(path, GIB, &file);
	uint8_t *exact = err ? NULL : malloc(MAX(file.len, 1));
	bool ran = exact;

	if (err)
		printf("# %s\n", err->message);
	if (exact)
		LLVMFuzzerTestOneInput(memcpy(exact, buf_cstr(&file), file.len), file.len);
	free(exact);
	error_free(err);
	buf_release(&file);
	return ran;
}

int main(int argc, char **argv)
{
	bool ok = argc > 1;

	for (int i = 1; i < argc; i++)
		ok &= replay(argv[i]);
	printf("%s 1 - %d kept inputs\n1..1\n", ok ? "ok" : "not ok", argc - 1);
	return !ok;
}
