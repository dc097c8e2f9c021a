#!/usr/bin/env python3
"""Runs the gate on seeded, made-up benchmarks, and prints how often it said what.

usage: simulate.py metrics|functions KEY=VALUE...
"""
import math
import random
import subprocess
import sys

FUNCTIONS = {"parse": 25, "transform": 40, "checksum": 20, "emit": 15}


def gate(lines, *options):
    """The exit status, and the rows."""
    done = subprocess.run(["presult", "regression", "-q", "-f", "tsv", *options],
                          input="\n".join(lines) + "\n", stdout=subprocess.PIPE, text=True)
    assert done.returncode in (0, 1)
    return done.returncode, [row.split("\t") for row in done.stdout.splitlines()[1:]]


def runs(pairs, paired, drift):
    """Each run's record and role, and how slow the machine is then."""
    for rep in range(1, pairs + 1):
        for role in random.sample(["base", "target"], 2):
            number = f"\trep={rep}" if paired else ""
            yield f"run\trole={role}{number}", role, 1 + drift * (rep > pairs / 2)


def noise(size):
    """Skewed, and now and then far out, as timings are."""
    return math.exp(random.gauss(0, size)) * (1 + (random.random() < 0.03) * random.random())


def metrics(trials=1, count=1, pairs=20, paired=1, drift=0, change=0, size=3, confidence=99):
    failures = regressions = covered = 0
    for _ in range(trials):
        lines = []
        for record, role, slowness in runs(pairs, paired, drift):
            mean = slowness * (1 + change / 100 * (role == "target"))
            lines += [record, *(f"metric\tname=m{i}\tunit=ms\tvalue={mean * noise(size / 100)}"
                                for i in range(count)), "end"]
        status, rows = gate(lines, f"--confidence={confidence}")
        assert len(rows) == count
        failures += status
        regressions += sum(row[0] == "regression" for row in rows)
        covered += sum(float(row[7]) <= change <= float(row[8]) for row in rows)
    print(failures, regressions, covered)


def functions(trials=1, pairs=20, change=0):
    """Samples fall at random, which is noisier than a timer's."""
    blamed = first = 0
    for _ in range(trials):
        lines = []
        for record, role, _ in runs(pairs, True, 0):
            lines.append(record)
            for name, share in FUNCTIONS.items():
                share += change * (role == "target" and name == "checksum")
                hits = sum(random.random() < share / 200 for _ in range(200))
                lines += [f"sample\tevent=cpu-clock\tperiod=1000000\tframes=main;{name}"] * hits
            lines.append("end")
        rows = [row for row in gate(lines, "--exit-zero")[1] if row[1] == "function"]
        blamed += any(row[0] == "regression" for row in rows)
        first += rows[0][3] == "checksum"
    print(blamed, first)


if __name__ == "__main__":
    random.seed(1)
    settings = (word.split("=") for word in sys.argv[2:])
    {"metrics": metrics, "functions": functions}[sys.argv[1]](**{k: int(v) for k, v in settings})
