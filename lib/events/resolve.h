/* One event as it was typed, to an attr for each PMU that can count it. */
#pragma once

#include "events/catalog.h"
#include "events/event.h"
#include "events/syntax.h"

/*
 * Appends the events of @spec, whose modifiers are final and have a NUL after them.
 * Their strings are in the scratch arena, or last longer.
 */
struct error *resolve(struct catalog *c, const struct spec *spec, event_vec *out);
