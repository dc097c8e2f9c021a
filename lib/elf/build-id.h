/* Build IDs, of any length. Outside of notes they are hex, as streams give them. */
#pragma once

#include "base/buf.h"

/*
 * Appends the GNU build ID among @notes to @hex; false if there is none. The
 * notes are a segment, a section, /sys/kernel/notes or a module's file in sysfs.
 */
bool build_id_from_notes(struct str notes, struct buf *hex);

/* Pairs of hex digits, at least one. */
bool build_id_is_valid(struct str hex);

/*
 * Is @actual the ID that a stream calls @wanted? An @inexact one went through
 * perf's field of 20 bytes, which pads a shorter ID and cuts a longer one.
 */
bool build_id_matches(struct str actual, struct str wanted, bool inexact);
