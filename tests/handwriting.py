"""Digits as strokes, and a mouse that draws them on the pad."""

import math


def arc(x, y, across, down, start, end):
    angles = (math.radians(start + (end - start) * step / 12) for step in range(13))
    return [(x + across * math.cos(angle), y + down * math.sin(angle)) for angle in angles]


# In a square from 0 to 1.
DIGITS = {
    "0": [arc(0.5, 0.5, 0.3, 0.5, -90, 270)],
    "1": [[(0.55, 0), (0.45, 1)]],
    "2": [[*arc(0.48, 0.26, 0.28, 0.26, 190, 390), (0.15, 1), (0.9, 0.97)]],
    "3": [[*arc(0.45, 0.24, 0.3, 0.24, 210, 450), *arc(0.45, 0.74, 0.34, 0.26, 270, 510)]],
    "4": [[(0.25, 0), (0.15, 0.55), (0.85, 0.52)], [(0.7, 0), (0.64, 1)]],
    "5": [[(0.3, 0.02), (0.25, 0.44), *arc(0.45, 0.7, 0.32, 0.3, 250, 510)], [(0.3, 0.02), (0.85, 0)]],
    "6": [[(0.66, 0), (0.38, 0.25), *arc(0.5, 0.74, 0.28, 0.26, 190, -170)]],
    "7": [[(0.15, 0.03), (0.82, 0), (0.42, 1)]],
    "8": [arc(0.52, 0.23, 0.25, 0.23, 90, 450), arc(0.48, 0.73, 0.28, 0.27, -90, 270)],
    "9": [[*arc(0.48, 0.25, 0.26, 0.25, 0, -360), (0.62, 1)]],
}


def on_pad(tab, digit, left, top, size):
    """The digit's strokes as places on the screen. `left`, `top` and `size` are shares of the pad."""
    pad = tab.get_by_role("application").bounding_box()
    return [
        [(pad["x"] + pad["width"] * (left + size * x), pad["y"] + pad["height"] * (top + size * y)) for x, y in stroke]
        for stroke in DIGITS[digit]
    ]


def draw(tab, digit, left=0.15, top=0.15, size=0.7):
    for first, *rest in on_pad(tab, digit, left, top, size):
        tab.mouse.move(*first)
        tab.mouse.down()
        for point in rest:
            tab.mouse.move(*point)
        tab.mouse.up()
