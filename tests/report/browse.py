#!/usr/bin/env python3
"""Works two flame graphs with Chromium's mouse and keyboard, over its debugging pipe.

usage: browse.py PLAIN.svg AWKWARD.svg NAME
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1300,900"""


class Browser:
    def __init__(self, home):
        flags = FLAGS.split() + [f"--user-data-dir={home}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pending, self.session = b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def receive(self):
        while b"\0" not in self.pending:
            self.pending += self.process.stdout.read1() or sys.exit("chromium has gone")
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        return message

    def call(self, method, **params):
        request = dict(id=1, method=method, params=params, **self.session)
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def value(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def open(self, path):
        url = pathlib.Path(path).resolve().as_uri()
        self.call("Page.navigate", url=url)
        while not self.value(f"location.href == '{url}' && document.readyState == 'complete'"):
            pass

    def box(self, selector):
        return self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def text(self, selector):
        return self.value(f"document.querySelector('{selector}').textContent")

    def click(self, selector):
        box = self.box(selector)
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                      x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key * (len(key) == 1))

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def expect(got, want):
    assert got == want, f"got {got!r}, not {want!r}"


def try_plain(b):
    def widths():
        return [round(b.box(f'[data-name="{name}"] rect')["width"])
                for name in ("worker", "walk", "parse")]

    expect(widths(), [294, 294, 825])
    b.click('[data-name="walk"]')
    expect(widths(), [1179, 1179, 0])
    expect(b.text("#details"), "walk (app, 25 ms, 25.00%)")
    b.click("#reset")
    expect(widths(), [294, 294, 825])
    b.press(*"/memcpy")
    expect(b.text("#matched"), "Matched: 30.00%")
    b.press(*"|^wa")
    expect(b.text("#matched"), "Matched: 45.00%")
    b.press("Escape")
    expect(b.value("document.querySelectorAll('.match').length"), 0)


def try_awkward(b, name):
    b.click("#frames g:last-child")
    expect(b.text("#frames g:last-child text"), name.replace("\\t", "\t"))
    b.press(*"/[2J")
    expect(b.text("#matched"), "Matched: 100.00%")
    expect(b.value("document.querySelectorAll('script').length"), 1)


def main(plain, awkward, name):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        browser = Browser(home)
        try:
            browser.open(plain)
            try_plain(browser)
            browser.open(awkward)
            try_awkward(browser, name)
        finally:
            browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
