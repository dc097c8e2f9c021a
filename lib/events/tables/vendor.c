#include "events/tables/vendor.h"

struct error *vendor_open(struct vendor *v, const char *tables UNUSED, const char *cpuid UNUSED)
{
	*v = (struct vendor){ 0 };
	return NULL;
}

void vendor_release(struct vendor *v)
{
	buf_release(&v->bytes);
}
