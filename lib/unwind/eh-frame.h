/* Where an ELF file keeps the call frame information that it is loaded with. */
#pragma once

#include "elf/file.h"
#include "unwind/cfi.h"

/* For cfi_release(). It points into @f, and finds nothing if that has none. */
struct cfi cfi_of_eh_frame(const struct elf_file *f);
