"""Parts of a text: its sentences, its chunks, the passage that fits a query, and its tokens."""

import re

from dreamwell.text.chatter import content_terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", "; ", ", ", " ")
NOTE_LENGTH = 500
_READ = 4000  # characters that are analysed to choose a passage, however long the text
_WORDS_SOUGHT = 8


def chunks(text: str, size: int) -> list[str]:
    """Passages of at most `size` characters, cut at the strongest break in their second half."""
    passages = []
    start = 0
    while len(text) - start > size:
        end = _cut(text, start + size // 2, start + size)
        passages.append(text[start:end])
        start = end
    passages.append(text[start:])
    return [passage.strip() for passage in passages if not passage.isspace()]


def _cut(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest


def tokens_in(text: str) -> int:
    """A safe estimate of its tokens: about right for Korean, and a third over for English."""
    return -(-len(text.encode()) // 3)


def passage(text: str, query: str = "", size: int = NOTE_LENGTH) -> str:
    """The whole of a short text; of a long one, the part that has most of the query's words."""
    if len(text) <= size:
        return text
    start = _likeliest_start(text, query) if len(text) > _READ else 0
    parts = chunks(text[start : start + _READ], size - 2) or [""]
    wanted = content_terms(query[:_READ])
    held = [wanted & content_terms(part) for part in parts] if wanted else [set()]
    holders = {term: sum(term in each for each in held) for term in wanted}
    best = max(range(len(held)), key=lambda i: sum(1 / holders[term] for term in held[i]))
    goes_on = best < len(parts) - 1 or start + _READ < len(text)
    return "…" * (best > 0 or start > 0) + parts[best] + "…" * goes_on


def _likeliest_start(text: str, query: str) -> int:
    """Where to read a long text: before the query's rarest word. Counting words is all but free."""
    words = dict.fromkeys(re.findall(r"\w{3,}", query[:_READ].lower()))
    beginnings = [word[:6] for word in sorted(words, key=len, reverse=True)[:_WORDS_SOUGHT]]
    lowered = text.lower()
    found = [(count, each) for each in beginnings if (count := lowered.count(each))]
    at = lowered.find(min(found)[1]) if found else 0
    return 0 if at < _READ // 2 else _cut(text, at - _READ // 2, at - _READ // 4)


def gist(text: str, query: str = "", size: int = NOTE_LENGTH) -> str:
    """`passage` of an assistant's answer, without its headings and the marks of its Markdown."""
    if len(text) > size:
        start = _likeliest_start(text, query) if len(text) > _READ else 0
        text = "…" * (start > 0) + re.sub(r"(?m)^#+ .*$|^```.*$|\*\*", "", text[start:][:_READ])
        text = re.sub(r"\s*\n\s*", "\n", text)
    return passage(text.strip(), query, size)


def labelled_passage(text: str, query: str, size: int) -> str:
    """`passage`, after the headings that a note begins with. They may say "Never do these"."""
    label = re.match(r"[^\n]{1,200}?: ", text) if len(text) > size else None
    start = label.end() if label else 0
    return text[:start] + passage(text[start:], query, size - start)


def sentences(text: str, most: int = 0) -> list[str]:
    """The text cut at sentence ends and line ends. With `most`, only that many from its start."""
    return _SENTENCE_END.split(text, most)[: most or None]
