"""Ratios as bars, with a line where the peer is and a tick at each target."""

from html import escape

from loadtest.bench.settings import Bar

WIDTH, LABEL_WIDTH, BARS_WIDTH, ROW_HEIGHT = 860, 350, 440, 22
MET, MISSED, LOST, INK = "#2a7f62", "#d9a23a", "#c0392b", "#222"


def _text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 15:.0f}" fill="{INK}" {style}>{escape(content)}</text>'


def _rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" fill="{colour}"/>'


def _bar(bar: Bar, y: float, scale: float) -> list[str]:
    colour = MET if bar.ratio >= bar.target else MISSED if bar.ratio >= 1 else LOST
    return [
        _text(LABEL_WIDTH - 8, y, bar.label, 'text-anchor="end"'),
        _rectangle(LABEL_WIDTH, y + 3, bar.ratio * scale, ROW_HEIGHT - 6, colour),
        _rectangle(LABEL_WIDTH + scale, y, 1, ROW_HEIGHT, "#999"),
        _rectangle(LABEL_WIDTH + bar.target * scale - 1, y + 1, 2, ROW_HEIGHT - 2, INK),
        _text(LABEL_WIDTH + max(bar.ratio, bar.target) * scale + 6, y, f"{bar.ratio:.1f}×"),
    ]


def draw(panels: dict[str, list[Bar]]) -> str:
    shapes, y = [], 8
    for title, bars in panels.items():
        shapes.append(_text(LABEL_WIDTH, y, title, 'font-weight="bold"'))
        scale = BARS_WIDTH / max(max(bar.ratio, bar.target) for bar in bars)
        for bar in bars:
            y += ROW_HEIGHT
            shapes += _bar(bar, y, scale)
        y += ROW_HEIGHT * 3 // 2
    shapes.append(_text(LABEL_WIDTH, y, "Grey line: the peer. Black tick: the target. Amber misses it; red is a loss."))
    height = y + ROW_HEIGHT + 8
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, _rectangle(0, 0, WIDTH, height, "#fff"), *shapes, "</svg>\n"])
