/* OEQA runs go into a store as resulttool would put them there. */
#pragma once

#include "oeqa/document.h"
#include "source/staging.h"

/* They are held in @set meanwhile. */
struct native_format oeqa_native_format(struct oeqa_set *set);
