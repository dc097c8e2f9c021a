"""Chromium with a mouse and a keyboard, over its debugging pipe."""
import contextlib
import json
import os
import pathlib
import subprocess
import sys
import tempfile

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe --hide-scrollbars"""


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
        self.resize(1200, 900)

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

    def settle(self):
        """Waits until what has happened is drawn."""
        frame = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        self.call("Runtime.evaluate", expression=frame, awaitPromise=True)

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.settle()

    def open(self, path, fragment=""):
        url = pathlib.Path(path).resolve().as_uri() + fragment
        self.call("Page.navigate", url=url)
        while not self.value(f"location.href == '{url}' && document.readyState == 'complete'"):
            pass
        self.settle()

    def box(self, selector):
        return self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def text(self, selector):
        return self.value(f"document.querySelector('{selector}').textContent")

    def mouse(self, kind, selector, x, y):
        """X is a share of the element's width. Y is pixels from its top, or None for the middle."""
        self.value(f"document.querySelector('{selector}').scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                  x=box["x"] + x * box["width"], y=box["y"] + (y or box["height"] / 2))

    def click(self, selector, x=0.5, y=None):
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.mouse(kind, selector, x, y)

    def drag(self, selector, start, end):
        for kind, x in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.mouse(kind, selector, x, None)

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key * (len(key) == 1)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def expect(got, want):
    assert got == want, f"got {got!r}, not {want!r}"


@contextlib.contextmanager
def browser():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        with contextlib.closing(Browser(home)) as b:
            yield b
