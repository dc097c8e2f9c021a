#include "symbols/link-register.h"

#include "symbols/addr-location.h"
#include "unwind/rules.h"

struct error *link_is_missing_caller(struct process_view *view, const struct arch *arch,
				     struct addrs chain, uint64_t link, bool *missing)
{
	struct addr_location *leaf, *caller;
	const struct frame_rules *rules;

	*missing = false;
	TRY(view_locate(view, chain.at[chain.len - 1], &leaf));
	TRY(view_locate(view, link - 1, &caller));
	TRY(location_need_rules(leaf, arch, false));
	rules = leaf->rules[false];
	if (!rules || rules->outermost || !caller->executable || caller->kernel)
		return NULL;
	*missing = !rules_find(rules, rules->return_reg);
	if (*missing || (chain.len > 1 && chain.at[chain.len - 2] == link))
		return NULL;

	/*
	 * The register has been saved, but the frame pointer may not have moved yet, or no CFI
	 * tells. Once the leaf has made a call, the register points into the leaf itself.
	 */
	TRY(location_need_function(leaf));
	TRY(location_need_function(caller));
	*missing = leaf->module != caller->module || (!leaf->unnamed && !caller->unnamed &&
						      !str_eq(leaf->function, caller->function));
	return NULL;
}
