#!/usr/bin/env python3
"""The gate and the history on series whose truth is known. It prints percentages.

usage: gate-series.py 1|5|9 FORKS.TSV   so many JMH forks as the base: the unchanged benchmarks
                                        called a regression, and the planted slowdowns caught
       gate-series.py history FORKS.TSV the benchmarks whose forks, as commits, get a change
       gate-series.py steps             the 5% steps in 2% of noise placed within two commits
       gate-series.py store DIR         only makes a store of 3,000 revisions of 100 metrics
"""
import collections
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterable

ROUNDS = 10
Forks = dict[str, list[list[float]]]


def load(path: str) -> Forks:
    forks: Forks = collections.defaultdict(list)
    with open(path, encoding="utf-8") as rows:
        for row in list(rows)[1:]:
            name, _, values = row.split("\t")
            forks[name].append([float(value) for value in values.split(",")])
    return forks


def stream(forks: Forks, chosen: Iterable[int], slowdown: dict[str, float]) -> str:
    return "".join(f"run\tname={name}\trep={rep}\tbatch={fork}\n"
                   f"metric\tname=time\tunit=ns/op\tvalue={value * slowdown.get(name, 1):.7g}\n"
                   "end\n"
                   for fork in chosen for name in forks
                   for rep, value in enumerate(forks[name][fork], 1))


def presult(*args: str, text: str = "") -> list[list[str]]:
    done = subprocess.run(["presult", *args, "-q", "-f", "tsv"], input=text,
                          stdout=subprocess.PIPE, text=True)
    assert done.returncode in (0, 1)
    return [row.split("\t") for row in done.stdout.splitlines()[1:]]


def store(forks: Forks, chosen: Iterable[int], repo: str) -> str:
    """Writes what presult-store(5) describes, and leaves every object loose."""
    who = "bench <bench@localhost> 1700000000 +0000"
    script = []
    for number, fork in enumerate(chosen, 1):
        subject = f"Results of main:{number:07}\n"
        data = "pstream\tversion=1\n" + stream(forks, [fork], {})
        script.append(f"commit refs/heads/main\nmark :{number}\ncommitter {who}\n"
                      f"data {len(subject)}\n{subject}"
                      f"M 100644 inline runs/all/results.pstream\ndata {len(data)}\n{data}"
                      f"tag main/{number}-g{number:07}/0\nfrom :{number}\ntagger {who}\ndata 0\n")
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", repo], check=True)
    subprocess.run(["git", "-C", repo, "-c", "fastimport.unpackLimit=1000000", "fast-import",
                    "--quiet"], input="".join(script), text=True, check=True)
    return f"{repo}::main"


def compare(forks: Forks, bases: int, path: str) -> tuple[float, float]:
    order = random.sample(range(10), 10)
    planted = dict.fromkeys(random.sample(sorted(forks), len(forks) // 3),
                            1.5 if bases == 1 else 1.25)
    if bases == 9:
        path = store(forks, order[:9], path)
    else:
        with open(path, "w", encoding="utf-8") as file:
            file.write(stream(forks, order[:bases], {}))
    rows = presult("regression", path, "-", text=stream(forks, order[bases:2 * bases], planted))
    assert len(rows) == len(forks)
    failed = {row[2] for row in rows if row[0] == "regression"}
    return (len(failed - planted.keys()) / (len(forks) - len(planted)),
            len(failed & planted.keys()) / len(planted))


def history(forks: Forks, path: str) -> tuple[float]:
    rows = presult("history", store(forks, random.sample(range(10), 10), path))
    return (len({row[2] for row in rows}) / len(forks),)


def stepped(commits: int) -> tuple[Forks, dict[str, int]]:
    """A hundred benchmarks of one run a commit, and the first commit after each one's step."""
    steps = {f"b{i}": random.randrange(10, commits - 10) for i in range(100)}
    return {name: [[random.gauss(1000, 20) * (1.05 if number >= step else 1)]
                   for number in range(1, commits + 1)] for name, step in steps.items()}, steps


def place(path: str) -> tuple[float]:
    forks, steps = stepped(100)
    rows = presult("history", store(forks, range(100), path))
    return (len({row[2] for row in rows
                 if row[0] == "regression" and abs(int(row[5]) - steps[row[2]]) <= 2}) / 100,)


def main(design: str, path: str = "") -> None:
    random.seed(1)
    if design == "store":
        store(stepped(3000)[0], range(3000), path)
        return
    forks = load(path) if path else {}
    results: list[tuple[float, ...]] = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            base = f"{folder}/base"
            results.append(place(base) if design == "steps"
                           else history(forks, base) if design == "history"
                           else compare(forks, int(design), base))
    print(*(f"{100 * sum(column) / len(column):.1f}" for column in zip(*results)))


if __name__ == "__main__":
    main(*sys.argv[1:])
