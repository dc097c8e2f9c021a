#!/usr/bin/env python3
"""Two builds' worth of OEQA results, with known differences. usage: oeqa-trees.py DIR [TESTS]

DIR/base has a file for each run, as builders leave them. DIR/target has a file for each
machine, as merging leaves them. DIR/expected.tsv has the machine, image, test, both statuses
and the verdict of each difference. Only even-numbered machines name their TESTSERIES.
"""
import base64
import json
import pathlib
import sys
import zlib
from typing import Any, Iterator

MACHINES = ["qemuarm", "qemumips", "qemux86"]
PACKAGES = ["attr", "glib-2.0", "gstreamer1.0", "perl", "util-linux"]

# The type and the image of each run on a machine, and its part of that machine's tests.
RUNS = [("runtime", "ptest-fast", 0.5), ("runtime", "ptest-slow", 0.4), ("runtime", "weston", 0.04),
        ("sdk", "weston", 0.02), ("oeselftest", "-", 0.04)]

# What happens to every 53rd test, in turn; "-" is absence.
FATES = [("PASSED", "FAILED", "regression"), ("FAILED", "PASSED", "improvement"),
         ("PASSED", "-", "missing"), ("-", "PASSED", "new"), ("PASSED", "SKIPPED", "skipped"),
         ("-", "ERROR", "new"), ("SKIPPED", "FAILED", "regression")]
STEADY = ["PASSED"] * 17 + ["SKIPPED", "SKIPPED", "FAILED"]

BUILDS = [("base", 700, "5e1f" * 10, "20250106"), ("target", 731, "7a26" * 10, "20250113")]


def tests(image: str, first: int, count: int) -> Iterator[tuple[str, str, str, str]]:
    """Each one's name, its status in both builds, and the verdict on that."""
    for i in range(first, first + count):
        if image.startswith("ptest"):
            name = f"ptestresult.{PACKAGES[i % len(PACKAGES)]}.t/case-{i * 7919 % 1000003}.sh"
        else:
            name = f"module{i % 9}.Checks.test_{i}"
        status = STEADY[i % len(STEADY)]
        yield (name, *(FATES[i // 53 % len(FATES)] if i % 53 == 0 else (status, status, "")))


def results(statuses: dict[str, str]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    logs: dict[str, list[str]] = {}
    for i, (name, status) in enumerate(statuses.items()):
        result[name] = {"status": status}
        if name.startswith("ptestresult."):
            package, case = name.removeprefix("ptestresult.").split(".t/")
            logs.setdefault(package, []).append(f"{status[:4]}: t/{case}\n")
        else:
            result[name]["duration"] = (i % 89 + 1) / 7
    for package, lines in logs.items():
        packed = base64.b64encode(zlib.compress("".join(lines).encode())).decode()
        result.setdefault("ptestresult.sections", {})[package] = {
            "duration": str(len(lines) // 10), "log": {"compressed": packed}}
    return result


def configuration(kind: str, machine: str, image: str, side: int) -> dict[str, Any]:
    _, count, commit, day = BUILDS[side]
    config = {"TEST_TYPE": kind, "MACHINE": machine, "STARTTIME": day + "093000",
              "DISTRO": "poky", "HOST_DISTRO": "debian-12", "HOST_NAME": f"builder{side}",
              "LAYERS": {"meta": {"branch": "master", "commit": commit, "commit_count": count}}}
    if MACHINES.index(machine) % 2 == 0:
        config["TESTSERIES"] = machine
    if image != "-":
        config.update(IMAGE_BASENAME=image, IMAGE_PKGTYPE="ipk", TCLIBC="glibc", SDKMACHINE="i686")
    return config


def main() -> None:
    top = pathlib.Path(sys.argv[1])
    total = int(sys.argv[2]) if sys.argv[2:] else 3000
    files: dict[pathlib.Path, dict[str, Any]] = {}
    expected = []
    first = 0
    for machine in MACHINES:
        for kind, image, part in RUNS:
            rows = list(tests(image, first, round(total * part / len(MACHINES))))
            first += len(rows)
            expected += ["\t".join((machine, image, *row)) + "\n" for row in rows if row[3]]
            for side, (name, _, _, day) in enumerate(BUILDS):
                folder = top / name / (f"{kind}-{image}" if side == 0 else "") / machine
                statuses = {row[0]: str(row[1 + side]) for row in rows if row[1 + side] != "-"}
                files.setdefault(folder, {})[f"{kind}_{image}_{machine}_{day}"] = {
                    "configuration": configuration(kind, machine, image, side),
                    "result": results(statuses)}
    for folder, runs in files.items():
        folder.mkdir(parents=True)
        (folder / "testresults.json").write_text(json.dumps(runs, sort_keys=True, indent=1))
    (top / "expected.tsv").write_text("".join(expected))


main()
