/* The kernel's records other than samples. */
#pragma once

#include "abi/state.h"

struct error *abi_decode_sideband(struct abi_decoder *d, struct raw_record *raw, struct sink sink);
