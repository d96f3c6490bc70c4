"""What model families expect before a text. They rank worse without it, and give no sign."""

import re
from typing import NamedTuple


class Prompts(NamedTuple):
    query: str = ""
    document: str = ""


GEMMA = Prompts("task: search result | query: ", "title: none | text: ")

_FAMILIES = {
    r"\be5-(small|base|large)(?!-instruct)": Prompts("query: ", "passage: "),
    r"nomic-embed-text": Prompts("search_query: ", "search_document: "),
}


def is_gemma(name: str) -> bool:
    return "embeddinggemma" in _telling_part(name)


def prompts_for(name: str) -> Prompts:
    if is_gemma(name):
        return GEMMA
    part = _telling_part(name)
    found = (each for pattern, each in _FAMILIES.items() if re.search(pattern, part))
    return next(found, Prompts())


def _telling_part(name: str) -> str:
    """The end of a path, as in REPOSITORY/onnx/FILE: a folder above may be called anything."""
    return "/".join(re.split(r"[/\\]", name.lower().replace("/onnx/", "/"))[-2:])
