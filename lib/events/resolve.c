#include "events/resolve.h"

#include "base/number.h"
#include "events/breakpoint.h"
#include "events/generic.h"
#include "events/reverse.h"
#include "events/suggest.h"
#include "events/terms.h"
#include "events/tracefs.h"

struct request {
	struct catalog *c;
	const struct spec *spec;
	const char *head;
	struct str terms;
	struct event base; /* the modifiers and settings; a name only if the user gave one */
	event_vec *out;
	size_t first; /* where its events start in `out` */

	bool by_pmu;		/* the head names PMUs */
	const struct pmu *only; /* while a name is sought on one PMU */
	const char *lacking;	/* a PMU that defines the name, but that the machine has not */
	pmu_vec pmus;		/* for whichever step is at work */
	pmu_vec able;		/* likewise, for those that can count a definition */
};

static bool found(const struct request *r)
{
	return r->out->len > r->first;
}

static struct error *push(struct request *r, const struct event *event)
{
	return vec_push(r->out, *event) ? NULL : error_nomem();
}

/* Copies @text, unless it is empty. */
static struct error *keep(struct request *r, const char **field, const char *text)
{
	if (*text && !(*field = arena_str(&r->c->scratch, str_from(text)).ptr))
		return error_nomem();
	return NULL;
}

static struct error *refuse_code(const struct request *r)
{
	if (terms_count_code(r->terms))
		return error_new("it takes only the terms name, period, freq and call-graph");
	return NULL;
}

static void place_on(struct event *event, const struct pmu *pmu)
{
	event->pmu = pmu->name;
	event->cpus = pmu->cpus;
	event->whole_cpus = pmu->cpus && !pmu_is_core(pmu->name);
}

/* @pmu is NULL unless the user chose one, or the CPU is a hybrid. */
static struct error *add_generic(struct request *r, const struct generic_event *generic,
				 const struct pmu *pmu)
{
	struct event event = r->base;

	event.pmu = generic_pmu(generic->type);
	event.attr.type = generic->type;
	event.attr.config = generic->config;
	event.summary = generic->description;
	if (generic->type == PERF_TYPE_SOFTWARE && generic->config <= PERF_COUNT_SW_TASK_CLOCK)
		event.unit = "ns";
	if (pmu)
		place_on(&event, pmu);
	if (pmu && pmu->hybrid) {
		if (pmu->type == EVENT_TYPE_UNKNOWN)
			return error_new(
				"the code holds the number of %s, which only its sysfs knows",
				pmu->name);
		event.attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	return push(r, &event);
}

static struct error *describe(struct request *r, struct event *event, const struct definition *def)
{
	if (*def->scale && !parse_real(str_from(def->scale), &event->scale))
		return error_new("its scale '%s' is not a number", def->scale);
	TRY(keep(r, &event->unit, def->unit));
	TRY(keep(r, &event->terms, def->terms));
	TRY(keep(r, &event->summary, def->summary));
	return keep(r, &event->details, def->details);
}

/* @def is NULL for a bare code, which @code then gives along with the user's terms. */
static struct error *add_code(struct request *r, const struct pmu *pmu,
			      const struct definition *def, struct str code)
{
	struct event event = r->base;
	struct definition match = DEFINITION_EMPTY;
	uint64_t config[PMU_CONFIGS];

	if (def && !*def->terms)
		return error_new(
			"its table gives no code that the kernel takes; try Linux's tables");
	TRY(terms_encode(pmu, def ? str_from(def->terms) : code, r->terms, config));
	place_on(&event, pmu);
	event.attr.type = pmu->type;
	event.attr.config = config[0];
	event.attr.config1 = config[1];
	event.attr.config2 = config[2];
	event.config3 = config[3];
	event.cpuid = r->c->foreign ? r->c->pmus.cpuid : NULL;
	if (!def && r->c->options.name_raw) {
		TRY(reverse_lookup(r->c, pmu, config, &match));
		TRY(keep(r, &event.alias, match.name));
	}
	TRY(describe(r, &event, def ?: &match));
	return push(r, &event);
}

static struct error *add_definition(void *ctx, const struct definition *def)
{
	struct request *r = ctx;
	struct str second_name;

	r->able.len = 0;
	TRY(pmu_set_for(&r->c->pmus, def, &r->able));
	if (!r->able.len && !r->only)
		return keep(r, &r->lacking, def->pmu);
	if (r->only) {
		/* Without sysfs there are no boxes, and the user may name any. */
		bool meant = r->c->pmus.elsewhere && pmu_in_family(r->only->name, def->pmu);

		vec_for_each(pmu, &r->able)
			meant |= *pmu == r->only;
		return meant ? add_code(r, r->only, def, STR("")) : NULL;
	}
	vec_for_each(pmu, &r->able) {
		second_name = terms_find_name(r->terms, *pmu);
		if (second_name.ptr)
			return error_new("%s has no term '%.*s'", (*pmu)->name,
					 STR_ARG(second_name));
		TRY(add_code(r, *pmu, def, STR("")));
	}
	return NULL;
}

/* The kernel's own names come first, so that they need no table. */
static struct error *add_named(struct request *r, const char *name)
{
	size_t before = r->out->len;
	const struct vendor_table *vendor;

	TRY(pmu_set_aliases(&r->c->pmus, r->only, name, add_definition, r));
	if (r->out->len > before)
		return NULL;
	TRY(catalog_vendor(r->c, &vendor));
	return index_visit(&vendor->index, name, add_definition, r);
}

static struct error *add_named_on(struct request *r, const struct pmu *pmu, const char *name)
{
	size_t before = r->out->len;
	struct generic_event generic;
	bool is_generic = terms_count_code(r->terms) == 1 &&
			  generic_find(str_from(name), &generic) &&
			  (generic.type == PERF_TYPE_SOFTWARE ? pmu->type == PERF_TYPE_SOFTWARE :
								pmu_is_core(pmu->name));

	r->only = pmu;
	if (!is_generic)
		return add_named(r, name);
	/* As in perf, cpu/cycles/ is the code in sysfs, but cpu_core/cycles/ is generic. */
	if (!pmu->hybrid)
		TRY(pmu_set_aliases(&r->c->pmus, pmu, name, add_definition, r));
	return r->out->len > before ? NULL : add_generic(r, &generic, pmu);
}

/* PMU/TERMS/ */
static struct error *resolve_on_pmus(struct request *r)
{
	const char *name = "";

	r->by_pmu = true;
	vec_for_each(pmu, &r->pmus) {
		struct str term = terms_find_name(r->terms, *pmu);

		if (!term.ptr) {
			TRY(add_code(r, *pmu, NULL, STR("")));
			continue;
		}
		name = arena_str(&r->c->scratch, term).ptr;
		TRY(name ? add_named_on(r, *pmu, name) : error_nomem());
	}
	if (found(r))
		return NULL;
	return suggest_names(r->c, r->spec->body, name, r->pmus.items[0]);
}

static struct error *resolve_generic(struct request *r, const struct generic_event *generic)
{
	TRY(refuse_code(r));
	if (generic->type != PERF_TYPE_SOFTWARE)
		TRY(pmu_set_hybrids(&r->c->pmus, &r->pmus));
	vec_for_each(pmu, &r->pmus)
		TRY(add_generic(r, generic, *pmu));
	return found(r) ? NULL : add_generic(r, generic, NULL);
}

static struct error *resolve_raw(struct request *r)
{
	struct pmu any = { .name = "cpu", .type = PERF_TYPE_RAW };

	TRY(pmu_set_match(&r->c->pmus, "cpu", &r->pmus));
	vec_for_each(pmu, &r->pmus) {
		if (terms_find_name(r->terms, *pmu).ptr)
			return error_new("a raw code takes no name among its terms");
		TRY(add_code(r, *pmu, NULL, r->spec->head));
	}
	return found(r) ? NULL : refuse_code(r) ?: add_code(r, &any, NULL, r->spec->head);
}

static struct error *resolve_breakpoint(struct request *r, struct str text)
{
	struct event event = r->base;

	TRY(refuse_code(r));
	TRY(breakpoint_parse(text, &event.attr));
	event.pmu = generic_pmu(PERF_TYPE_BREAKPOINT);
	return push(r, &event);
}

static struct error *add_tracepoint(struct request *r, int tracefs, const char *name)
{
	struct event event = r->base;
	uint64_t id;

	TRY(refuse_code(r));
	TRY(tracefs_id(tracefs, name, &id));
	event.pmu = generic_pmu(PERF_TYPE_TRACEPOINT);
	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = id;
	event.terms = name;
	return push(r, &event);
}

static struct error *add_tracepoints(struct request *r, const char *system, const char *name)
{
	strvec names = { 0 };
	struct error *err;
	int tracefs;

	TRY(catalog_tracefs(r->c, &tracefs));
	err = tracefs_match(tracefs, system, name, &r->c->scratch, &names);
	for (size_t i = 0; !err && i < names.len; i++)
		err = add_tracepoint(r, tracefs, names.items[i]);
	vec_release(&names);
	return err;
}

/* A vendor's name with a colon in it, or with one for its dot, or before bad modifiers. */
static struct error *resolve_other_colon(struct request *r, char *copy, size_t colon)
{
	TRY(add_named(r, r->head));
	copy[colon] = '.';
	if (!found(r))
		TRY(add_named(r, copy));
	if (found(r))
		return NULL;
	copy[colon] = '\0';
	TRY(add_named(r, copy));
	return found(r) ? event_apply_modifiers(&r->base, str_from(copy + colon + 1)) : NULL;
}

static struct error *resolve_colon(struct request *r)
{
	char *copy = arena_copy(&r->c->scratch, r->head, strlen(r->head));
	size_t colon = strcspn(r->head, ":");
	struct generic_event generic;
	struct error *err, *other;

	if (!copy)
		return error_nomem();
	copy[colon] = '\0';
	if (!copy[colon + 1])
		return error_new("nothing follows the colon");
	err = add_tracepoints(r, copy, copy + colon + 1);
	if (found(r))
		return err;
	if (generic_find(str_from(copy), &generic) ||
	    terms_parse_raw(str_from(copy), &generic.config))
		other = event_apply_modifiers(&r->base, str_from(copy + colon + 1));
	else
		other = resolve_other_colon(r, copy, colon);
	if (!other && !found(r))
		return err;
	error_free(err);
	return other;
}

static struct error *resolve_any(struct request *r)
{
	struct str head = r->spec->head;
	struct generic_event generic;
	uint64_t code;

	if (str_eat(&head, BREAKPOINT_PREFIX))
		return resolve_breakpoint(r, head);
	if (generic_find(head, &generic))
		return resolve_generic(r, &generic);
	if (terms_parse_raw(head, &code))
		return resolve_raw(r);
	if (r->spec->terms.ptr)
		TRY(pmu_set_match(&r->c->pmus, r->head, &r->pmus));
	if (r->pmus.len)
		return resolve_on_pmus(r);

	TRY(strchr(r->head, ':') ? resolve_colon(r) : add_named(r, r->head));
	if (found(r))
		return NULL;
	if (r->lacking)
		return error_of(ERROR_NEGATIVE,
				"%s: this machine cannot count it: it has no PMU '%s'", r->head,
				r->lacking);
	if (terms_count_code(r->terms) || (r->spec->terms.ptr && !r->terms.len))
		return suggest_pmus(r->c, r->spec->body, r->head);
	return suggest_names(r->c, r->spec->body, r->head, NULL);
}

/* As it was typed; or, where that gave several events, with what tells this one apart. */
static const char *name_of(const struct request *r, const struct event *event, bool several)
{
	struct arena *arena = &r->c->scratch;
	const struct spec *spec = r->spec;
	const char *letters = event->modifiers ?: "";
	const char *colon = *letters && !spec->terms.ptr ? ":" : "";
	struct str terms = str_skip(spec->body, spec->head.len);

	if (event->attr.type == PERF_TYPE_TRACEPOINT && event->terms && (several || !event->name))
		return arena_printf(arena, "%s%.*s%s%s", event->terms, STR_ARG(terms), colon,
				    letters);
	if (event->name)
		return several ? arena_printf(arena, "%s/%s/", event->pmu, event->name) :
				 event->name;
	if (!several)
		return arena_printf(arena, "%.*s%s%s", STR_ARG(spec->body), colon, letters);
	if (r->by_pmu)
		return arena_printf(arena, "%s%.*s%s", event->pmu, STR_ARG(terms), letters);
	return arena_printf(arena, "%s/%s%s%.*s/%s", event->pmu, r->head, r->terms.len ? "," : "",
			    STR_ARG(r->terms), letters);
}

static struct error *run(struct request *r)
{
	TRY(event_apply_modifiers(&r->base, r->spec->modifiers));
	TRY(terms_apply_settings(r->terms, &r->c->scratch, &r->base));
	TRY(resolve_any(r));
	for (size_t i = r->first; i < r->out->len; i++) {
		struct event *event = &r->out->items[i];

		event->name = name_of(r, event, r->out->len - r->first > 1);
		if (!event->name)
			return error_nomem();
	}
	return NULL;
}

struct error *resolve(struct catalog *c, const struct spec *spec, event_vec *out)
{
	struct request r = {
		.c = c,
		.spec = spec,
		.head = arena_str(&c->scratch, spec->head).ptr,
		.terms = spec->terms.ptr ? spec->terms : STR(""),
		.base = { .attr.size = sizeof(r.base.attr),
			  .modifiers = spec->modifiers.len ? spec->modifiers.ptr : NULL },
		.out = out,
		.first = out->len,
	};
	struct error *err = r.head ? run(&r) : error_nomem();

	vec_release(&r.pmus);
	vec_release(&r.able);
	return err;
}
