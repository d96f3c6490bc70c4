"""Stored text made safe to print: it is data, never a terminal escape."""

# C0 and C1 controls but tab and newline, and the marks that reorder text on screen.
_UNSAFE = [
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_ESCAPES = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _UNSAFE}


def printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_ESCAPES)


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= width else line[: width - 1].rstrip() + "…")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def memories(count: int) -> str:
    return counted(count, "memory", "memories")
