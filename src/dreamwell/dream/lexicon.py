"""The English, Russian and Korean words by which statements are compared."""

import re

LANGUAGES = (None, "english", "russian")
"""Those whose small words `wording` knows. None is Latin text that gives no clue."""

COPULA = "is"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


SYNONYMS = {
    word: first
    for first, *others in _groups(
        """is are am — – =, likes enjoys, like enjoy, favorite favourite, color colour, every each,
        database db, repository repo, configuration config, postgresql postgres, kubernetes k8s,
        production prod, documentation docs, application app, starts begins, minutes mins,
        seconds secs, hours hrs, percent %, and &, 2 two два две, 3 three три, 4 four четыре,
        5 five пять, 6 six шесть, 7 seven семь, 8 eight восемь, 9 nine девять, 10 ten десять,
        нужно надо необходимо, используем применяем, живет проживает, живу проживаю"""
    )
    for word in others
} | {"-": COPULA}

FILLERS = _words("please really actually currently пожалуйста действительно 정말 진짜 현재")
NEGATIONS = _words("not no never не нет никогда нельзя 안 못 않")
PREPOSITIONS = _words(
    """in on at for to from with by before after during every
    в во на по для к с из у перед после до каждый каждую каждое"""
)
OWNERS = _words("my our his her their мой моя мое наш наша наше 내 우리")
NOT_NOUNS = PREPOSITIONS | _words("few little is and or")
CLAUSE_WORDS = NEGATIONS | _words("and or but if when because that which who и или но если ? . ;")
SMALL_WORDS = PREPOSITIONS | _words("is of as 's its it we there has have a an мы")
# With one of these, a sentence does not simply say how things are.
HEDGES = CLAUSE_WORDS | _words(
    """was were had been will would may might could should must used until once also too another
    other first last next sometimes был была было были будет может раньше тоже также еще"""
)
CASED = _words("MB Mb GB Gb KB Kb TB Tb US IT WHO")
DATED = _words(
    """today tomorrow yesterday tonight ago next last this сегодня завтра вчера назад
    오늘 내일 어제 오늘은 내일은 어제는 다음 지난 이번"""
)
REVISING = _words("now anymore instead теперь сейчас больше уже 이제 이제는 지금은")
CALENDAR = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?$|(?:january|february|march|april|may|june|july"
    r"|august|september|october|november|december)$"
    r"|понедельник|вторник|сред[аеуы]|четверг|пятниц|суббот|воскресень|.요일"
)

_OPPOSED = _groups(
    """love hate, loves hates, like hate, likes hates, like dislike, likes dislikes, love dislike,
    loves dislikes, enabled disabled, enable disable, on off, true false, always never,
    allowed forbidden, required optional, public private, open closed, before after, dark light,
    tabs spaces, люблю ненавижу, любит ненавидит, включен выключен, включена выключена,
    включено выключено, включен отключен, разрешен запрещен, разрешено запрещено, всегда никогда,
    좋아하 싫어하, 좋 싫, 있 없, 가능하 불가능하, 켜져 꺼져, 허용하 금지하"""
)
OPPOSITES = frozenset(frozenset(pair) for pair in _OPPOSED)

# What follows these has one value at a time: nobody lives in two cities, but many like two.
SINGLE_VALUED = re.compile(
    r"(?:\b(?:(?:lives?|based|hosted|stored|located|written) (?:in|on)|works? (?:at|for)|runs? on"
    r"|prefers?|(?:set|defaults|reports|moved|switched) to|(?:живу|живет|работаю|работает) в"
    r"|предпочита\w+|зовут)|:)$"
)
KOREAN_SINGLE_VALUED = _words("산 살 삽 살아 다닌 다닙 일하 근무하 선호하")

_SHORT_FORMS = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in {
        r"^(?:note|remember)(?: that|:)\s+|^(?:fyi|запомни|учти)[:,]\s+(?:что )?": "",
        r"\b(?:can't|cannot)\b": "can not",
        r"\bwon't\b": "will not",
        r"n't\b": " not",
        r"\bno longer\b": "not anymore",
        r"'(?:m|re)\b|(?:(?<=\bit)|(?<=\bthat)|(?<=\bthere))'s\b": " is",
        r"'ll\b": " will",
        r"'ve\b": " have",
        r"(?<!not )\b(?:has|have|needs?) to\b": "must",
        r"\b(?:every|each) (\w+day)\b": r"on \1s",
        r"\s[—–-] это\b": " —",
    }.items()
]


def spelled_out(text: str) -> str:
    """The text with contractions and a few set phrases in one spelling."""
    for pattern, full in _SHORT_FORMS:
        text = pattern.sub(full, text)
    return text
