"""Reading what a failed command printed."""

import re

_ERROR = re.compile(
    r"(?:Error|Exception|\bERROR|\berror|\bFATAL|\bfatal|\bpanic|\bFAILED)"
    r"(?:\[\w+\]| TS\d+)?: +(.+)"
)
_SHORTEST, _LONGEST = 12, 160


def error_messages(text: str) -> list[str]:
    """What follows "TypeError:" and its like, where that is long enough to tell errors apart."""
    found = (match[1].strip()[:_LONGEST] for match in _ERROR.finditer(text))
    return [message for message in found if len(message) >= _SHORTEST]


_READ = 20_000  # characters from the end, where errors stand
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_TELLS_OF_FAILURE = re.compile(
    r"error|exception|fatal|panic|failed|failure|cannot|can't|could not|couldn't|unable|denied"
    r"|refused|not found|no such|no module|not recognized|not installed|missing|invalid|unknown"
    r"|timed out|already in use|unsupported|undefined|out of memory|err!|rejected|requires"
)
_NAMES_AN_ERROR = re.compile(r"^\W*(?:e\s+)?(?:[\w.]*(?:error|exception)|fatal|panic|failed)\b")
# What a tool says of any failure, and the frames of a trace.
_WRAPPER = re.compile(
    r"exit(?:ed)? (?:with )?(?:code|status)|non-zero|elifecycle|^make(?:\[\d+\])?: \*\*\*|^\s*at "
    r"|complete log|^\s*file \"|^traceback|during handling|build failed|command failed|^\s*raise "
    r"|^\W*\d+ (?:errors?|problems?|warnings?)|found \d+ errors?|could not compile|aborting due"
    r"|for more information|originates from|^\W*(?:npm )?(?:error|err!)\W*(?:code|errno|path|$)"
)
_FAILED_TEST = re.compile(
    r"assert|\b\d+ (?:tests? )?fail(?:ed|ing|ures?)\b|failed \((?:failures|errors)=|^\W*fail\b"
    r"|tests? failed|test result: failed|^failed \S+::|\bexpected\b.*\b(?:to|got|but|received)\b",
    re.MULTILINE,
)
_PATH = re.compile(
    r"(?:\b[a-z]:|(?<![\w.~@-]))[\w.~@-]*+(?:[/\\][\w.@+-]++)++[/\\]?"
    r"|(?<![\w-])[\w-]++\.(?:py|[jt]sx?|rs|go|rb|java)\b"
)
_NUMBER = re.compile(r"\b(?:0x)?[a-f]*+\d[0-9a-f]*+\b")
_FEWEST_WORDS = 2


def blanked(text: str) -> str:
    """The words of an error that stay the same from one time and one machine to the next."""
    plain = _PATH.sub(" _ ", _COLOURS.sub("", text[-_READ:]).lower())
    return " ".join(re.findall(r"\w+", _NUMBER.sub(" _ ", plain)))


def is_failed_test(output: str) -> bool:
    """Whether it is a check that did its job. The cure for that lies in the task's own code."""
    text = _COLOURS.sub("", output[-_READ:]).lower()
    return _FAILED_TEST.search(text) is not None and not re.search(
        r"modulenotfound|importerror|cannot find (?:module|package)|econnrefused|connection refused"
        r"|could not connect|no such table|command not found",
        text,
    )


def signature(output: str) -> str | None:
    """The line that names a failure's cause, blanked. None if no line could tell it from others."""
    if is_failed_test(output):
        return None
    lines = _COLOURS.sub("", output[-_READ:]).lower().splitlines()
    lines = [line for line in lines if line.strip() and not _WRAPPER.search(line)]
    causes = [line for line in lines if not _FAILED_TEST.search(line)]
    telling = [line for line in causes if _TELLS_OF_FAILURE.search(line)]
    named = [line for line in telling if _NAMES_AN_ERROR.search(line)]
    for line in reversed(named or telling or causes[-1:]):
        words = blanked(line[: 2 * _LONGEST]).split()[:24]
        if sum(word != "_" for word in words) >= _FEWEST_WORDS:
            return " ".join(words).strip("_ ")
    return None
