#pragma once

/* The Makefile reads this line. */
#define PERFPIPE_VERSION "0.2.0"
