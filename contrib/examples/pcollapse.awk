#!/usr/bin/awk -f
# An eighth filter in awk: folds direct recursion, so that walk;walk;walk is one frame.
#
#	pcapture -- ./app | pbuildid | ./pcollapse.awk | presult report -o flame.svg
#
# A semicolon inside a name is escaped, so splitting on them is safe.

BEGIN { FS = OFS = "\t" }

function column(key,    i) {
	for (i = 2; i <= NF; i++)
		if (index($i, key "=") == 1)
			return i
	return 0
}

$1 == "sample" && (f = column("frames")) && (d = column("dsos")) {
	n = split(substr($f, length("frames=") + 1), frame, ";")
	split(substr($d, length("dsos=") + 1), dso, ";")
	frames = "frames=" frame[1]
	dsos = "dsos=" dso[1]
	for (i = 2; i <= n; i++) {
		if (frame[i] "" == frame[i - 1] "" && dso[i] "" == dso[i - 1] "")
			continue
		frames = frames ";" frame[i]
		dsos = dsos ";" dso[i]
	}
	$f = frames
	$d = dsos
}

{ print }
