#include "source/save.h"

#include "base/dir.h"
#include "stream/output.h"

struct error *save_file(const char *path, struct str content)
{
	struct output *out;
	struct error *err;

	TRY(dir_make_parents(path, ACCESSPERMS));
	TRY(output_open(path, OUTPUT_SHARED, &out));
	buf_put_str(output_buf(out), content);
	err = output_close(out);
	output_free(out);
	return err;
}
