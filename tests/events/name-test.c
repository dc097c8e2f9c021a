#include <linux/perf_event.h>

#include "harness/unit.h"
#include "stream/event-name.h"

TEST(every_spelling_has_its_kind)
{
	static const struct {
		const char *name;
		enum event_kind kind;
	} cases[] = {
		{ "cycles:ppp", EVENT_CYCLES },
		{ "cpu/cpu-cycles/u", EVENT_CYCLES },
		{ "cpu_atom/cycles:P/", EVENT_CYCLES },
		{ "armv8_cortex_a53/instructions,period=9/", EVENT_INSTRUCTIONS },
		{ "task-clock/freq=99/", EVENT_CLOCK },
		{ "cpu-clock#2", EVENT_CLOCK },
		{ "sched:sched_switch", EVENT_SWITCH },
		{ "wall", EVENT_WAIT },
		{ "wall-time", EVENT_WALL_TIME },
		{ "stalled-cycles-frontend", EVENT_OTHER },
		{ "cstate_core/c6-residency/", EVENT_OTHER },
		{ "uncore_imc/cycles/", EVENT_OTHER },
		{ "", EVENT_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (event_kind(str_from(cases[i].name)) != cases[i].kind)
			FAIL("%s", cases[i].name);
}

TEST(the_code_tells_what_a_renamed_event_is)
{
	struct record event;

	record_init(&event, REC_EVENT);
	record_set_text(&event, F_NAME, "mine");
	CHECK_EQ(event_record_kind(&event), EVENT_OTHER);
	record_set_u64(&event, F_TYPE, PERF_TYPE_HARDWARE);
	record_set_u64(&event, F_CONFIG, UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	CHECK_EQ(event_record_kind(&event), EVENT_INSTRUCTIONS);
}

TEST(core_types_share_a_name)
{
	static const char *const cases[][2] = {
		{ "cpu_core/cycles/", "cycles" },
		{ "cpu_atom/cycles/Pu", "cycles:Pu" },
		{ "cpu_atom/cycles:ppp/", "cycles:ppp" },
		{ "cpu_atom/cycles/#2", "cycles#2" },
		{ "apple_icestorm_pmu/cycles,period=9/u", "cycles/period=9/u" },
		{ "cpu_core/event=0x3c,umask=1/k", "cpu/event=0x3c,umask=1/k" },
		{ "cpu_core/cycles", "cycles" },
		{ "msr/tsc/", "msr/tsc/" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf name = { 0 };

		event_put_common_name(&name, str_from(cases[i][0]));
		CHECK_STR(buf_str(&name), cases[i][1]);
		buf_release(&name);
	}
}
