"""A memory's type: how it is guessed, and the importance and tier that it starts with."""

import re

from dreamwell.records import Memory

FIRST_STANDING = {
    "user_profile": (0.95, "hot"),
    "preference": (0.9, "hot"),
    "decision": (0.8, "hot"),
    "knowledge": (0.75, "warm"),
    "skill": (0.75, "warm"),
    "fact": (0.6, "hot"),
    "episode": (0.5, "warm"),
    "session": (0.4, "warm"),
    "conversation": (0.35, "warm"),
    "lesson": (0.5, "warm"),
    "attempt": (0.5, "warm"),
}

# The first type with a cue wins. `conversation` is never guessed: it would turn off deduplication.
_CUES = {
    "user_profile": (
        r"\bmy (?:name|role|job|background|birthday) is\b|\bi (?:work (?:at|as)|live in)\b"
        r"|\bi(?:'m| am) an? (?!bit\b|little\b|lot\b|fan\b)"
        r"|(?:내|제) (?:이름|직업)은|일하고 있"
        r"|\bменя зовут\b|\bя (?:работаю|живу)\b|\bмоя должность\b"
    ),
    "preference": (
        r"\bprefer(?:s|ence)?\b|\bfavou?rite\b|\bi(?:'d| would) rather\b"
        r"|\b(?:i|user) (?:really |don't |do not )?(?:like|love|hate|dislike)s?\b"
        r"|\b(?:always|never|please) use\b"
        r"|선호|좋아[하해한합]|싫어|취향|항상 써|절대 쓰지"
        r"|\bпредпочита|\bмне (?:не )?нрав|\bя (?:не )?люблю\b"
    ),
    "decision": (
        r"\bdecided\b|\bdecision\b|\bwe(?:'ll| will) use\b|\bwe (?:chose|agreed)\b"
        r"|\b(?:let's go|going) with\b"
        r"|결정했|기로 [했함]|선택했"
        r"|\bрешил[аи]?\b|\bвыбрали\b|\bдоговорились\b"
    ),
    "skill": (
        r"^how to\b|\balways run\b|\bbefore (?:each |every )?commit|\bstep by step\b"
        r"|\bevery time\b|\bmake sure to\b|\b(?:workflow|procedure) is\b"
        r"|는 방법|항상 실행|커밋하기 전|순서대로|절차"
        r"|\bвсегда запуска|\bперед коммитом\b|\bпошагов|\bпорядок действий\b"
    ),
    "episode": (
        r"\b(?<!is )(?<!are )(?:deployed|released|launched|shipped|finished|completed)\b"
        r"|\byesterday\b"
        r"|배포했|출시했|완료했|어제"
        r"|\b(?:выпустили|запустили|выкатили|закончили|вчера)\b"
    ),
}
_OPENING = 400  # a cue deep in a long text says little about the whole


def guess_type(text: str) -> str:
    opening = text[:_OPENING].lower().replace("’", "'")
    return next((type for type, cues in _CUES.items() if re.search(cues, opening)), "fact")


_COMMAND = re.compile(
    r"(?:\$ |\.{0,2}/|~/|(?:sudo|cd|ls|cat|rm|cp|mv|mkdir|echo|grep|find|curl|ssh|git|npm|npx|pnpm"
    r"|yarn|pip|uv|python3?|pytest|node|cargo|go|make|docker|kubectl|export|chmod|tail|sed) )"
)
_PROSE = re.compile(r" (?:is|are|was|has|the|must|should|needs|sure|before|after|when|because) ")


def is_scrap(text: str) -> bool:
    """A bare command, path or word: findable, but it tells a reader nothing unasked."""
    line = text.strip().strip("`")
    if not line.isascii():
        return False
    return len(line.split(maxsplit=1)) < 2 or bool(_COMMAND.match(line) and not _PROSE.search(line))


def is_summary(memory: Memory) -> bool:
    """Whether Dream made it from other memories."""
    return memory.type == "session" and memory.source == "dream"
