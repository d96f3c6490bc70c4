"""Korean statements, in which particles give the roles and endings only the politeness."""

import re

from dreamwell.dream.lexicon import COPULA

SUBJECT = "+가"

_ROLES = {
    "에서는": "+에서",
    "에서": "+에서",
    "에게": "+에게",
    "한테": "+에게",
    "으로": "+로",
    "에는": "+에",
    "로": "+로",
    "에": "+에",
    "을": "+를",
    "를": "+를",
} | dict.fromkeys("은는이가", SUBJECT)
_PLAIN_PRONOUNS = {
    "저": "나",
    "제": "내",
    "나의": "내",
    "저의": "내",
    "저희": "우리",
    "우리의": "우리",
}

# The first that fits the last word gives its stem. Tense stays: 했다 is not 한다.
_ENDINGS = [
    (re.compile(pattern), stem)
    for pattern, stem in {
        r"(.*)(?:합니다|해요|한다|하다|해|함)$": r"\1하",
        r"(.*)(?:됩니다|돼요|된다|돼|됨)$": r"\1되",
        r"(.+?)(?:입니다|이에요|예요|이다|이야|임)$": rf"\1 {COPULA}",
        r"([^가-힣]+)다$": rf"\1 {COPULA}",
        r"(.+?)(?:습니다|는다|어요|아요|다)$": r"\1",
    }.items()
]
_LONGEST_REORDERED = 6


def is_hangul(word: str) -> bool:
    return "가" <= word[-1] <= "힣"


def form_of(words: list[str]) -> tuple[str, ...]:
    """Stems and role marks. The phrases of a short sentence are sorted if no role comes twice."""
    *body, last = words or [""]
    predicate = _predicate(last)
    if predicate == ["않"] and body and body[-1].endswith("지"):
        predicate = ["안", body.pop()[:-1]]
    phrases: list[list[str]] = [[]]
    for word in body:
        stem, role = _split(word)
        phrases[-1].append(_PLAIN_PRONOUNS.get(stem, stem))
        if role:
            phrases[-1].append(role)
            phrases.append([])
    *marked, rest = phrases
    if len(words) <= _LONGEST_REORDERED and len({each[-1] for each in marked}) == len(marked):
        marked.sort(key=lambda phrase: phrase[-1])
    return (*(word for phrase in marked for word in phrase), *rest, *predicate)


def _split(word: str) -> tuple[str, str | None]:
    for particle, role in _ROLES.items():
        if word.endswith(particle) and word != particle:
            return word.removesuffix(particle).lower(), role
    return word, None


def _predicate(word: str) -> list[str]:
    for ending, stem in _ENDINGS:
        if match := ending.match(word):
            return match.expand(stem).lower().split()
    return [word]
