"""Works the pages that page.t has made in the current directory. usage: browse-page.py NAME"""
import sys

from browser import browser, expect

ROW = 19


def rows(b, table, *columns):
    cells = b.value(f"[...document.querySelectorAll('{table} tr')].filter(row => row.cells[0]"
                    ".tagName == 'TD').map(row => [...row.cells].map(cell => cell.textContent))")
    return "|".join(" ".join(row[column] for column in columns) for row in cells)


def click_frame(b, x, depth):
    b.click("#flame", x, ROW * depth + ROW / 2)
    return b.text("#frame")


def try_flame_graph(b):
    b.open("plain.html")
    expect(click_frame(b, 0.9, 3), "walk 25 ms · 25.00% · app")
    expect(click_frame(b, 0.1, 4), "memcpy 10 ms · 10.00% · libc.so.6")
    b.click("#reset")
    expect(click_frame(b, 0.1, 3), "parse 70 ms · 70.00% · app")
    b.click("#inverted")
    expect(click_frame(b, 0.6, 1), "memcpy 30 ms · 30.00% · libc.so.6")
    b.press(*"/^wa|memcpy")
    expect(b.text("#matched"), "45.00% match")
    expect(rows(b, "#table", 3), "memcpy|walk")

    link = b.value("location.hash")
    b.open("awkward.html")
    b.open("plain.html", link)
    expect(b.text("#frame") + b.text("#matched"), "memcpy 30 ms · 30.00% · libc.so.645.00% match")
    b.press("Escape")
    b.value("document.getElementById('flame').focus()")
    b.press("ArrowDown", "ArrowRight", "Enter", "ArrowDown")
    expect(b.text("#frame"), "parse 20 ms · 20.00% · app")


def try_table(b):
    b.open("plain.html", "#theme=dark")
    expect(b.value("getComputedStyle(document.body).backgroundColor"), "rgb(20, 23, 28)")
    expect(rows(b, "#table", 3, 0, 1),
           "parse 50.00% 70.00%|memcpy 30.00% 30.00%|walk 15.00% 25.00%|main 5.00% 100.00%")
    expect(rows(b, "#lines", 0, 1, 2), " parse.c:9 line 9|50.00% parse.c:10 line 10")
    b.click("#sort-total")
    expect(rows(b, "#table", 3), "main|parse|memcpy|walk")
    b.click("#table tr:last-child td button")
    expect(rows(b, "#callers", 1, 0), "main 25.00%|walk 15.00%")
    expect(rows(b, "#callees", 1, 0), "walk 15.00%|memcpy 10.00%")
    b.resize(360, 700)
    expect(b.value("document.documentElement.scrollWidth"), 360)
    b.resize(1200, 900)


def try_timeline(b):
    b.open("waits.html")
    b.drag("#lanes", 0.495, 0.745)
    expect(rows(b, "#table", 3, 2), "nap 25 ms|late 15 ms|early 10 ms|main 0 ns")
    b.click(".threads button")
    expect(rows(b, "#table", 3, 0), "late 60.00%|early 40.00%|main 0.00%")
    b.click("#clear")
    expect(rows(b, "#table", 3, 0), "nap 50.00%|early 30.00%|late 20.00%|main 0.00%")


def try_many_stacks(b):
    b.open("many.html")
    expect(click_frame(b, 0.5, 2), "main 50 s · 100.00% · app")
    b.click("#sort-total")
    with open("many.tsv") as exact:
        expect(rows(b, "#table", 3, 1).split("|")[:5], exact.read().split("|"))


def try_awkward(b, name):
    b.open("awkward.html")
    expect(b.text("#table td button"), name.replace("\\t", "\t").replace("\\x1b", "\x1b"))
    expect(b.value("document.querySelectorAll('script').length"), 2)
    expect(b.value("performance.getEntriesByType('resource').length"), 0)


def try_comparison(b):
    b.open("comparison.html")
    expect(b.text("header h2").split(":")[0], "Failed")
    expect(b.value("document.querySelectorAll('figure.regression circle.target').length"), 9)
    base, target = (b.box(f"figure circle.{side}")["x"] for side in ("base", "target"))
    assert base + 200 < target
    assert b.box(".zero")["x"] < b.box(".interval")["x"] < b.box(".estimate")["right"]
    expect(click_frame(b, 0.1, 2), "checksum 40 ms · 57.14% · +300.0% from the base · app")


def try_history(b):
    b.open("history.html")
    expect(b.text("figcaption"), "app: size +50.0% at c000007")
    sixth, seventh = (b.box(f"circle:nth-of-type({n})") for n in (6, 7))
    assert sixth["x"] < b.box(".step")["x"] < seventh["x"] and seventh["y"] < sixth["y"]
    assert "moody" in b.text("main") and "1 flaky" in b.text("header")


with browser() as chromium:
    try_flame_graph(chromium)
    try_table(chromium)
    try_timeline(chromium)
    try_many_stacks(chromium)
    try_awkward(chromium, sys.argv[1])
    try_comparison(chromium)
    try_history(chromium)
