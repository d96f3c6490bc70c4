"""The README's chart, as plain SVG."""

_ROW, _TOP, _BAR = 30, 62, 210


def chart(rows):
    """From (name, recall, milliseconds), with Dreamwell first."""
    names, recalls, latencies = zip(*rows, strict=True)
    height = _TOP + _ROW * len(rows) + 4
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" width="800"'
        ' font-family="system-ui, sans-serif" font-size="14" fill="#1f2430">',
        f'<rect width="800" height="{height}" rx="8" fill="#fff"/>',
        *(
            _text(196, _TOP + _ROW * i + 14, name, 'text-anchor="end"')
            for i, name in enumerate(names)
        ),
        *_panel(210, "Evidence found", "R@10 on LoCoMo; more is better", recalls, "{:.2f}"),
        *_panel(510, "Search time", "10,000 memories; less is better", latencies, "{:.0f} ms"),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _panel(x, title, subtitle, values, label):
    yield _text(x, 26, title, 'font-weight="600"')
    yield _text(x, 44, subtitle, 'font-size="12" fill="#667085"')
    for row, value in enumerate(values):
        y, width = _TOP + _ROW * row, round(_BAR * value / max(values))
        colour = "#b6bdca" if row else "#3f5bd5"
        yield f'<rect x="{x}" y="{y}" width="{width}" height="18" rx="2" fill="{colour}"/>'
        yield _text(x + width + 6, y + 14, label.format(value))


def _text(x, y, text, attributes=""):
    return f'<text x="{x}" y="{y}" {attributes}>{text}</text>'
