"""Masking of well-known secret shapes. Every pattern takes linear time."""

import re
from functools import cache
from typing import Any

# A token starts at a boundary, so that each run of characters is tried only once.
_START = r"(?<![A-Za-z0-9])"
_RUN_START = r"(?<![A-Za-z0-9_-])"
_KEY_LABEL = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_SECRET_NAME = r"(?i:password|passwd|secret|api[_-]?key|access[_-]?key|secret[_-]?key|token)"
# Letters with digits, and no sign of code: `token = read_token()` and `$TOKEN` are not secrets.
_SECRET_VALUE = (
    r"(?![$<{\[%])(?=[^\s\"']{0,64}\d)(?=[^\s\"']{0,64}[A-Za-z])"
    r"[^\s\"'`,;()\[\]]{8,512}+(?![(\[])"
)

# Kind: (strings of which one must be present in lower case, pattern). Where a pattern has a
# group, that is the context before the secret, and is kept.
_SHAPES = {
    "private key": (
        ("private key",),
        rf"-----BEGIN {_KEY_LABEL}(?:(?s:(?!-----).)*+-----END {_KEY_LABEL}"
        r"|(?:\s{1,16}[A-Za-z0-9+/=]{20,}+)++)",
    ),
    "GitHub token": (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_[A-Za-z0-9_]{22,}+",
    ),
    "GitLab token": (("glpat-",), r"glpat-[A-Za-z0-9_-]{20,}+"),
    "API key": (
        ("sk-",),
        _RUN_START + r"sk-(?=[\w-]{0,80}[A-Za-z0-9]{16}|ant-|proj-)[A-Za-z0-9_-]{20,}+",
    ),
    "AWS access key": (("akia", "asia"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    "Google API key": (("aiza",), r"AIza[A-Za-z0-9_-]{35,}+"),
    "Slack token": (("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}+"),
    "Slack webhook": (("hooks.slack",), r"(hooks\.slack\.com/services/)[A-Za-z0-9/]{20,}+"),
    "Stripe key": (("k_live_", "k_test_"), _START + r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+"),
    "Hugging Face token": (("hf_",), _START + r"hf_[A-Za-z0-9]{30,}+"),
    "npm token": (("npm_",), _START + r"npm_[A-Za-z0-9]{36,}+"),
    "PyPI token": (("pypi-",), r"pypi-AgE[A-Za-z0-9_-]{50,}+"),
    "JWT": (("eyj",), _RUN_START + r"eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*+"),
    "bearer token": (("bearer",), r"((?i:bearer) )(?=[\w.~+/-]{0,64}\d)[\w.~+/=-]{20,}+"),
    "password": (("://",), r"(://[^\s:/@]{0,128}+:)(?![$<{\[])[^\s/@]{1,256}+(?=@)"),
    "credential": (
        ("passw", "secret", "key", "token"),
        rf"({_SECRET_NAME}[\"']? ?[=:] ?[\"']?){_SECRET_VALUE}",
    ),
}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def mask(text: str, found: set[str]) -> str:
    """The text with each secret replaced by `[masked KIND]`. The kinds are added to `found`."""
    lowered = text.lower()
    for kind, (cues, source) in _SHAPES.items():
        for cue in cues:
            if cue in lowered:
                pattern = _compiled(source)
                context = r"\1" if pattern.groups else ""
                text, count = pattern.subn(f"{context}[masked {kind}]", text)
                if count:
                    found.add(kind)
                break
    return text


def mask_json(value: Any, found: set[str], name: str = "") -> Any:
    """`mask` over every string in JSON data, keys included."""
    if isinstance(value, dict):
        return {mask(key, found): mask_json(item, found, key) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_json(item, found) for item in value]
    if not isinstance(value, str):
        return value
    value = mask(value, found)
    if _compiled(_SECRET_NAME + "$").search(name) and _compiled(_SECRET_VALUE).fullmatch(value):
        found.add("credential")
        return "[masked credential]"
    return value
