"""Works two flame graphs. usage: browse-svg.py PLAIN.svg AWKWARD.svg NAME"""
import sys

from browser import browser, expect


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
    b.resize(2020, 900)
    expect(widths(), [499, 499, 1399])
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


with browser() as chromium:
    chromium.open(sys.argv[1])
    try_plain(chromium)
    chromium.open(sys.argv[2])
    try_awkward(chromium, sys.argv[3])
