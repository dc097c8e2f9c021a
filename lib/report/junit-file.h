/* presult junit: where its results come from and where its files go, as with resulttool. */
#pragma once

#include "base/error.h"

struct junit_request {
	const char *source, *path; /* either may be NULL, for the default */
	bool attach;		   /* the logs of ptest suites go to files of their own */
	bool partial;
	const struct diag *diag;
};

struct error *junit_convert(struct junit_request r);
