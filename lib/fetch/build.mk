# FETCH_REMOTE=URL is where `pfetch upgrade` looks by default. Without it, that is where this
# checkout was cloned from, or else the checkout itself. Credentials are never recorded.
FETCH_ORIGIN := $O/lib/fetch/origin

$(FETCH_ORIGIN): export given := $(value FETCH_REMOTE)
$(FETCH_ORIGIN): always
	$Qmkdir -p $(@D)
	$Q{ if [ -n "$$given" ]; then printf '%s\n' "$$given"; \
		elif [ -e .git ]; then git ls-remote --get-url 2>/dev/null || pwd; fi; } | \
		sed -E 's,^((https?|ftps?)://)[^/]*@,\1,I; s,^([^/]*://[^/:]*):[^/]*@,\1@,' >$@.new
	$Qif cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

EMBEDDERS += $O/lib/fetch/recipe.o
$O/lib/fetch/recipe.o: lib/fetch/recipes.conf $(FETCH_ORIGIN)
$O/lib/fetch/recipe.o: private ALL_CPPFLAGS += -DFETCH_ORIGIN='"$(FETCH_ORIGIN)"'

EMBEDDERS += $O/lib/fetch/upgrade.o
$O/lib/fetch/upgrade.o: $(EVENTS_SETTING)
$O/lib/fetch/upgrade.o: private ALL_CPPFLAGS += -DEVENTS_SETTING='"$(EVENTS_SETTING)"'
