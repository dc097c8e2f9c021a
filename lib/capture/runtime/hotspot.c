/*
 * The HotSpot JVM. It has all its frames on the native stack, and tables that say what
 * each piece of its code is. We read those from outside as samples need them, so it needs no
 * option, agent or file, and a running one is as good as one that we start.
 */
#include "capture/runtime/hotspot-frames.h"

/* Each is a turn in which the JVM used a CPU. It starts within a few. */
enum { TRIES_MAX = 1000 };

struct jvm {
	struct guest *guest;
	struct remote_file file; /* until the JVM has started */
	uint64_t turn;		 /* in which we last asked whether it has */
	unsigned tries;

	struct hotspot_layout layout;
	struct hotspot_methods methods;
	struct hotspot_blobs blobs;
	struct hotspot_frames frames;
};

/*
 * Only with this flag do the compilers note which inlined method each instruction is from.
 * It changes no code. We set it in memory, as an agent would, because the JVM
 * announces on standard error every option that comes from the environment.
 */
static bool describes_all_code(const struct jvm *h)
{
	bool given = false;
	uint64_t flag = hotspot_flag(&h->layout, &h->file, "DebugNonSafepoints", &given);

	if (flag && !given && h->guest->context->started)
		remote_write(h->guest->pid, flag, STR("\1"));
	return remote_uint(h->guest->pid, flag, 1);
}

/* The tables are filled in as the library is loaded, so only a second reading is surely whole. */
static bool has_started(struct jvm *h)
{
	hotspot_layout_read(&h->layout, &h->file, h->guest->pid);
	if (!hotspot_read(&h->layout, 0, INTERPRETER_CODE))
		return false;
	hotspot_layout_read(&h->layout, &h->file, h->guest->pid);
	return h->layout.version; /* unless it has ended meanwhile */
}

static struct error *try_start(struct jvm *h)
{
	struct error *err;

	h->turn = h->guest->context->turn;
	if (!has_started(h) && ++h->tries < TRIES_MAX)
		return NULL;
	if (hotspot_layout_is_known(&h->layout)) {
		err = hotspot_blobs_find_heaps(&h->blobs);
		h->frames.all_described = describes_all_code(h);
	} else {
		h->guest->claimed = false;
		err = runtime_say(h->guest, "Java's methods stay unseen: this JVM is new to us");
	}
	elf_file_free(h->file.elf);
	h->file.elf = NULL;
	return err;
}

static struct error *hotspot_sample(void *state, struct record *sample)
{
	struct jvm *h = state;

	if (h->file.elf && h->turn != h->guest->context->turn)
		TRY(try_start(h));
	return h->blobs.heaps.len ? hotspot_frames_add(&h->frames, sample) : NULL;
}

static void hotspot_free(void *state)
{
	struct jvm *h = state;

	elf_file_free(h->file.elf);
	hotspot_frames_release(&h->frames);
	hotspot_blobs_release(&h->blobs);
	hotspot_methods_release(&h->methods);
	free(h);
}

static struct error *hotspot_detect(struct guest *guest, const struct record *map, void **state)
{
	struct remote_file file;
	struct jvm *h;

	if (!str_is(mapped_name(map), "libjvm.so") || remote_is_forbidden(guest->pid) ||
	    !remote_file_open(&file, map))
		return NULL;
	if (file.elf->machine != EM_X86_64 || !remote_file_symbol(&file, "gHotSpotVMStructs")) {
		elf_file_free(file.elf);
		return NULL;
	}
	*state = h = calloc(1, sizeof(*h));
	if (!h) {
		elf_file_free(file.elf);
		return error_nomem();
	}
	guest->claimed = true;
	*h = (struct jvm){
		.guest = guest,
		.file = file,
		.turn = UINT64_MAX,
		.methods = { .layout = &h->layout, .context = guest->context },
		.blobs.methods = &h->methods,
		.frames.blobs = &h->blobs,
	};
	return NULL;
}

const struct runtime hotspot_runtime = {
	.detect = hotspot_detect,
	.sample = hotspot_sample,
	.free = hotspot_free,
};
