/* Sizes that perfpipe-import(7) promises. */
#pragma once

#include "base/util.h"

#define TRACING_DATA_MAX (64 * MIB) /* of tracepoint formats in a pipe */
#define BUNDLE_MAX (64 * MIB)	    /* of a bundle's JSON */
#define BUNDLE_VALUES_MAX 2000000   /* in it */
