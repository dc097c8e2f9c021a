/* A program that is linked with a fixed build ID keeps it when its code changes. */
#pragma once

#include "elf/file.h"

#define FIXED_ID_MESSAGE \
	"it has the build ID of an earlier build with other code; link with --build-id=sha1"

/* Have both a .text, and do those differ? Stripping a file or editing its paths keeps that. */
bool fixed_id_code_differs(const struct elf_file *a, const struct elf_file *b);

/* Is there an older file with the ID of @f and other code in @cache, which may be NULL? */
bool fixed_id_was_rebuilt(const char *cache, const struct elf_file *f);
