"""Calls that follow each other within microseconds, and must never be mixed up.

usage: pairs.py SECONDS [thread|fork|ready]
"""
import hashlib
import os
import sys
import threading
import time
import zlib
from typing import Iterator

DATA = bytes(range(256)) * 4


def squeeze() -> None:
    zlib.compress(DATA, 1)


def digest() -> None:
    hashlib.pbkdf2_hmac("sha1", DATA, b"salt", 60)


def ask() -> None:
    for _ in range(10):
        os.stat("/")


def squares() -> Iterator[int]:
    for i in range(100):
        yield i**9 % 7 + i**8 % 5 + i**7 % 11 + i**6 % 3  # the hot line


def left() -> None:
    squeeze()


def right() -> None:
    digest()


class Größe:
    def __init__(self) -> None:
        self.total = sum(squares())


def work() -> None:
    while time.thread_time() < float(sys.argv[1]):
        left()
        right()
        Größe()
        ask()


if "thread" in sys.argv:
    threading.Thread(target=work).start()
if "fork" in sys.argv and os.fork():
    os.wait()
    sys.exit()
if "ready" in sys.argv:
    open("ready", "w").close()
work()
