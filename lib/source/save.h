#pragma once

#include "base/error.h"
#include "base/str.h"

/* Writes a whole file, compressed if its suffix says so, and makes the directories above it. */
struct error *save_file(const char *path, struct str content);
