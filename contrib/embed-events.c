/* A step of `make EVENTS=DIR`: compiles the vendor tables that the executables are to hold. */
#include "base/file.h"
#include "common/tool.h"
#include "events/tables/bundle.h"

int main(int argc, char **argv)
{
	struct buf bundle = { 0 };
	struct error *err;
	size_t cpus;

	if (argc != 3)
		return tool_status(error_new("usage: embed-events DIR OUTPUT"));
	err = bundle_make(argv[1], &bundle, &cpus);
	if (!err)
		err = file_replace(argv[2], buf_str(&bundle), 0644);
	buf_release(&bundle);
	return tool_status(err);
}
