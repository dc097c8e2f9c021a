#!/usr/bin/env python3
"""The gate and the history on real noise: forks of the same JMH code, each as a batch.

usage: gate-forks.py FORKS.TSV 1|5|9|history [ROUNDS]

Prints the percentage of unchanged benchmarks that were called a regression, and that
of the planted slowdowns that were caught; for a history, that of benchmarks with a change.
"""
import collections
import random
import subprocess
import sys
import tempfile

Forks = dict[str, list[list[float]]]


def load(path: str) -> Forks:
    forks: Forks = collections.defaultdict(list)
    with open(path, encoding="utf-8") as rows:
        for row in list(rows)[1:]:
            name, _, values = row.split("\t")
            forks[name].append([float(value) for value in values.split(",")])
    return forks


def stream(forks: Forks, chosen: list[int], slowdown: dict[str, float]) -> str:
    return "".join(f"run\tname={name}\trep={rep}\tbatch={fork}\n"
                   f"metric\tname=time\tunit=ns/op\tvalue={value * slowdown.get(name, 1)}\nend\n"
                   for name in forks for fork in chosen
                   for rep, value in enumerate(forks[name][fork], 1))


def presult(text: str, *args: str) -> list[list[str]]:
    done = subprocess.run(["presult", *args], input=text, stdout=subprocess.PIPE, text=True)
    assert done.returncode in (0, 1)
    return [row.split("\t") for row in done.stdout.splitlines()[1:]]


def store(forks: Forks, chosen: list[int], repo: str) -> str:
    for number, fork in enumerate(chosen, 1):
        presult(stream(forks, [fork], {}), "store", "-q", "-B", "main", "--commit",
                f"{number:07}", "--commit-number", str(number), "-", repo)
    return f"{repo}::main"


def compare(forks: Forks, bases: int, folder: str) -> tuple[float, float]:
    order = random.sample(range(10), 10)
    planted = dict.fromkeys(random.sample(sorted(forks), len(forks) // 3),
                            1.5 if bases == 1 else 1.25)
    if bases == 9:
        base = store(forks, order[:9], f"{folder}/store")
    else:
        base = f"{folder}/base"
        with open(base, "w", encoding="utf-8") as file:
            file.write(stream(forks, order[:bases], {}))
    rows = presult(stream(forks, order[bases:2 * bases], planted),
                   "regression", "-q", "-f", "tsv", base, "-")
    assert len(rows) == len(forks)
    failed = {row[2] for row in rows if row[0] == "regression"}
    return (len(failed - planted.keys()) / (len(forks) - len(planted)),
            len(failed & planted.keys()) / len(planted))


def history(forks: Forks, folder: str) -> tuple[float]:
    branch = store(forks, random.sample(range(10), 10), f"{folder}/store")
    return (len({row[2] for row in presult("", "history", "-f", "tsv", branch)}) / len(forks),)


def main(path: str, design: str, rounds: str = "10") -> None:
    forks = load(path)
    results: list[tuple[float, ...]] = []
    random.seed(1)
    for _ in range(int(rounds)):
        with tempfile.TemporaryDirectory() as folder:
            results.append(history(forks, folder) if design == "history"
                           else compare(forks, int(design), folder))
    print(*(f"{100 * sum(column) / len(column):.1f}" for column in zip(*results)))


if __name__ == "__main__":
    main(*sys.argv[1:])
