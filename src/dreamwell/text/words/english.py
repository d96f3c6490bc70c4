"""English words. `text.words` says what each list is for."""

from collections.abc import Iterator

from dreamwell.text.periods import (
    Rule,
    ago,
    calendar,
    coming,
    dated,
    season,
    trailing,
    weekday,
    weekend,
)

STOP_WORDS = """a about after again all also am an and any are as at be because been before being
    both but by can could did do does doing during each for from had has have having he her here
    hers herself him himself his how i if in into is it its itself just me more most my myself of on
    or other our ours she should so some such than that the their theirs them themselves then there
    these they this those through to too until us very was we were what when where which while who
    whom whose why will with would you your yours yourself"""
CHATTER = """ok okay k yes yeah yep yup no nope not sure right fine good great nice cool perfect
    awesome excellent thanks thank thx please sorry hi hello hey bye morning lol hmm oh ah well wow
    alright go going ahead continue proceed keep carry next now done stop wait hold try retry redo
    undo revert look looks sound sounds seem seems work works worked working fix test error bug fail
    broken wrong issue problem run rerun check make let get got give show tell say see think know
    want need like use add change update remove write explain help start finish thing things stuff
    something anything everything nothing one first second last rest step way time back still up out
    off over same else instead actually really much lot bit little better quick quickly maybe never
    mind sense mean understand understood exactly correct agree lgtm job code file line happen shall
    don't doesn't didn't isn't can't won't wasn't aren't welcome ready later today"""
CHORES = """commit push pull pr open merge rebase squash stash branch main master diff review lint
    linter format type typecheck build compile warning failing pass green ci changes clean up"""
VAGUE = """not no yes one two also like get got use uses used really much many thanks thank great
    good sure new make way well even ever every always never now up out over own lot know think"""
CLITICS = "s t d m re ve ll"

TYPE_CUES = {
    "user_profile": (
        r"\bmy (?:name|role|job|background|birthday) is\b|\bi (?:work (?:at|as)|live in)\b"
        r"|\b(?:i'm|i am|user is) (?:an? (?!bit\b|little\b|lot\b|fan\b)|allergic\b|diabetic\b"
        r"|pregnant\b|married\b|divorced\b|veg(?:etari)?an\b|\d+ years old\b)"
        r"|\buser(?:'s (?:name|role|job|birthday|allergy) is| (?:works (?:at|as)|lives in))\b"
        r"|\b(?:i have|user has) an? \w+ allergy\b"
    ),
    "preference": (
        r"\bprefer(?:s|ence)?\b|\bfavou?rite\b|\bi(?:'d| would) rather\b"
        r"|\b(?:i|user) (?:really |don't |do not )?(?:like|love|hate|dislike)s?\b"
        r"|\b(?:always|never|please) use\b"
    ),
    "decision": (
        r"\bdecided\b|\bdecision\b|\bwe(?:'ll| will) use\b|\bwe (?:chose|agreed)\b"
        r"|\b(?:let's go|going) with\b"
    ),
    "skill": (
        r"^how to\b|\balways run\b|\bbefore (?:each |every )?commit|\bstep by step\b"
        r"|\bevery time\b|\bmake sure to\b|\b(?:workflow|procedure) is\b"
    ),
    "episode": (
        r"\b(?<!is )(?<!are )(?:deployed|released|launched|shipped|finished|completed)\b"
        r"|\byesterday\b"
    ),
}
PROSE_CUE = r" (?:is|are|was|has|the|must|should|needs|sure|before|after|when|because) "
THE_USER = "user"
FIRST_PERSON = r"\b(?:I|[Mm]y|[Ww]e)\b"
SECOND_PERSON = r"\byour?\b"
SAYS_WHEN = (
    r"\b(?:yesterday|today|tomorrow|tonight|ago|since|recently|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:night|morning|week|weekend|month|year|[a-z]{3,6}day"
    r"|spring|summer|autumn|fall|winter)|for (?:\w{1,12} ){1,2}(?:years|months|weeks))\b"
)
RELATIVE = r"\b(?:today|tonight|tomorrow|yesterday|ago|(?:next|coming|this|(?<!the )last) \w)"
ORDERS = (
    r"\b(?:don't|do not|never|avoid|please|must|hold off|stay (?:out|away)|leave|skip|frozen|freeze"
    r"|until|only|for (?:today|tonight|this))\b|^(?:no|use|keep|run|send|ask)\b"
)
LASTS = r"\b(?:from|since|starting|as of|onwards?|again|any ?more|decided|agreed|always|ever)\b"
LOOKS_BACK = r"\b(?:before(?: that| this)?\W*$|used? to\b(?<!is used to)|previous(?:ly)?\b|former)"
CORRECTS = (
    r"^\W*(?:no(?:pe)?\b(?! (?:problem|worries|rush|idea|way)\b)|wrong\b|actually\b|wait\b|stop\b"
    r"|not (?:that|like|quite)\b|that'?s (?:not|wrong)\b|(?:please )?(?:don't|do not|never)\b"
    r"(?! (?:worry|mind|forget|give up)\b)|undo\b|revert\b|i (?:said|meant)\b|correction\b)"
)
_STEP = (
    r"(?:(?:also|now|just|first|quickly|then) )*(?:check|look|take a|start|begin|read|run|re-?run"
    r"|search|find|explore|examine|inspect|investigate|try|verify|test|see|help|open|review)\b"
)
ANNOUNCES = rf"\blet me (?!know\b)|\b(?:let's|i'll|i will|i'm going to|i need to) {_STEP}"
ASKS_ADVICE = (
    r"\b(?:(?:can|could|would|will|do) you (?!remember|recall|remind)|you(?:'d| would)|should|some"
    r"|(?:how|where|what) (?:can|could|to)|can (?:i|we)|how do (?:i|we)|recommend"
    r"|suggest(?:ions?)?|advice|tips|best|good|ideas?|ways?)\b"
)
STILL_FAILS = (
    r"\b(?:still|same (?:error|thing|problem)|(?:did|does)(?: not|n't) (?:work|help|fix)|no luck"
    r"|now (?:it|i get|i'm getting)|try again|continue|go on|keep going)\b"
)
RESUMES = (
    r"\bwhere (?:did|were|was|had|have|are) (?:we|i|you)\b(?: (?:leave|left|get to|stop|at)\b|\W*$)"
    r"|\bwhere (?:we|i|you) (?:left off|stopped|were)\b|\bcatch me up\b"
    r"|\bwhat (?:(?:did|have) (?:we|i|you) (?:do|done|get done|work on|been (?:doing|working on))"
    r"|(?:were|was) (?:we|i|you) (?:doing|working on))\b(?! (?:to|about|with|for|wrong)\b)"
    r"|\bwhat(?:'s| is| was) (?:left|remaining|still to do|next)(?: to do)?\W*$"
    r"|\b(?:continue|pick up|resume|recap|summari[sz]e)\b.{0,20}\b(?:yesterday|last (?:time"
    r"|session))"
)
GOES_ON = r"\b(?:continue|carry on|go on|keep going|resume)\b"
LEFT_TO_DO = (
    r"\b(?:(?:still|left|yet) to (?:do|be done)|next steps?|to-?do\b(?=\W*[:\n])|what's left"
    r"|remaining(?: work| tasks| steps| items)?(?=\W*[:\n])|what remains|not (?:yet )?done\b"
    r"|still (?:needs?|missing|open|have to)|outstanding:|left:|i (?:haven't|have not"
    r"|didn't get to)|tomorrow,? (?:we|i)(?:'ll| will| need| should) (?!pick|continue))"
)
CHANGES = (
    r"\b(?:now|again|instead|any ?more|no longer|these days|nowadays|(?:my|our|a|'s) new"
    r"|from now|mov(?:e|ed|ing)"
    r"|switch\w*|chang\w+|replac\w+|migrat\w+|renam\w+|up(?:dat|grad)ed|downgraded|stopped|quit"
    r"|dropped|ditch\w*|gave up|left|sold|joined|started|cancel\w+|rip\w*|raised|lowered|increased"
    r"|reduced|bumped|postponed|pushed|rescheduled|divorc\w+|broke up|promoted|retired|took over"
    r"|bought)\b"
)
SUBJECTS = """live lives living moved relocated address apartment flat,
    work works working job employer joined quit hired promoted retired, manager boss reports,
    married wife husband divorced divorce separated single engaged girlfriend boyfriend,
    vegetarian vegan eat eats eating meat diet, drive drives car, email e-mail mail,
    like likes love loves enjoy enjoys prefer prefers favorite favourite,
    phone mobile, plan subscription tier upgraded downgraded, deadline due postponed"""
DATE_PREPOSITIONS = "in on the since until during"
MONTH_NAMES = "jan, feb, mar, apr, may, jun, jul, aug, sep, oct, nov, dec"
YES, NO = "true t yes y on x", "false f no n off"

SYNONYMS = """is are am — – = -, likes enjoys, like enjoy, favorite favourite, color colour,
    every each, database db, repository repo, configuration config, postgresql postgres,
    kubernetes k8s, production prod, documentation docs, application app, starts begins,
    minutes mins, seconds secs, hours hrs, percent %, and &, 2 two, 3 three, 4 four, 5 five, 6 six,
    7 seven, 8 eight, 9 nine, 10 ten"""
OPPOSITES = """love hate, loves hates, like hate, likes hates, like dislike, likes dislikes,
    love dislike, loves dislikes, enabled disabled, enable disable, on off, true false,
    always never, allowed forbidden, required optional, public private, open closed, before after,
    dark light, tabs spaces"""
FILLERS = "please really actually currently"
NEGATIONS = "not no never"
ALWAYS = "always"
PREPOSITIONS = "in on at for to from with by before after during every"
OWNERS = "my our his her their"
NOT_NOUNS = "few little is and or"
CLAUSE_WORDS = "and or but if when because that which who ? . ;"
SMALL_WORDS = "is of as 's its it we there has have a an"
HEDGES = """was were had been will would may might could should must used until once also too
    another other first last next sometimes"""
CASED = "MB Mb GB Gb KB Kb TB Tb US IT WHO"
DATED = "today tomorrow yesterday tonight ago next last this"
REVISING = "now anymore instead"
CALENDAR = (
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?$|(?:january|february|march|april|may|june|july"
    r"|august|september|october|november|december)$"
)
SINGLE_VALUED = (
    r"\b(?:(?:lives?|based|hosted|stored|located|written) (?:in|on)|works? (?:at|for)|runs? on"
    r"|prefers?|(?:set|defaults|reports|moved|switched) to)$|:$"
)
SHORT_FORMS = {
    r"^(?:note|remember)(?: that|:)\s+|^fyi[:,]\s+": "",
    r"\b(?:can't|cannot)\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"\bno longer\b": "not anymore",
    r"'(?:m|re)\b|(?:(?<=\bit)|(?<=\bthat)|(?<=\bthere))'s\b": " is",
    r"'ll\b": " will",
    r"'ve\b": " have",
    r"(?<!not )\b(?:has|have|needs?) to\b": "must",
    r"\b(?:every|each) (\w+day)\b": r"on \1s",
}

# A strategy may begin with the first two kinds, and end in a phrase with the third.
ADVICE_OPENERS = "i we you should must always just simply try to use by"
ADVICE_DENIALS = "not never avoid"
ADVICE_PLACING = "in for of within during"
# One of these changes the advice wherever it is added.
ADVICE_TURNING = """avoid without except unless instead rather stop skip omit remove drop disable
    ignore neither nor none nothing zero non anti against less fewer least more most only all every
    some few many half twice once and or but then if when until while before after first last on off
    up down out over under back from to with into old new other wrong real fake same"""

# Time phrases.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_NUMERALS = "one two three four five six seven eight nine ten eleven twelve"
_VAGUE = {"couple": 2, "few": 3, "several": 4}
_COUNTS = {word: n for n, word in enumerate(_NUMERALS.split(), 1)} | {"a": 1, "an": 1} | _VAGUE
_OFFSETS = {"last": -1, "previous": -1, "this": 0, "next": 1}

_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"((?:19|20)\d\d)\b"
_UNIT = r"(minute|hour|day|week|month|quarter|year)s?\b"
_COUNT = rf"(?:a )?(\d{{1,4}}|{'|'.join(_COUNTS)})(?: of)?"
_SEASON = f"({'|'.join(_SEASONS)})"
_WEEKDAY = rf"({'|'.join(_WEEKDAYS)})day\b"
# "These 3 may fail" has a number before "may", but no date.
_NOT_A_VERB = r"(?!(?<=\d may) (?!\d|at\b|in\b|and\b|about\b|to\b|or\b)\w)"


def _month(name: str) -> int:
    return _MONTHS.index(name[:3]) + 1


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


_NUMERIC_RULES: list[Rule] = [
    (
        r"(?<![\w.-])((?:19|20)\d\d)[-/](\d\d)(?:[-/](\d\d))?(?![\w-])",
        lambda m, now: dated(now, int(m[1]), int(m[2]), _number(m[3])),
    ),
    (
        rf"(?<![\w.])(\d\d?)\.(\d\d)\.{_YEAR}",
        lambda m, now: dated(now, int(m[3]), int(m[2]), int(m[1])),
    ),
    (
        rf"(?:^(?=\d+$)|\b(?:in|during|throughout|year|early|late|mid)[ -]){_YEAR}",
        lambda m, now: dated(now, int(m[1]), None),
    ),
]
_DATE_RULES: list[Rule] = [
    (
        rf"\b{_DAY} (?:of )?{_MONTH}{_NOT_A_VERB}(?:\.?,? ?{_YEAR})?",
        lambda m, now: dated(now, _number(m[3]), _month(m[2]), int(m[1])),
    ),
    (
        rf"\b{_MONTH}\.? (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        lambda m, now: dated(now, _number(m[3]), _month(m[1]), int(m[2])),
    ),
    (rf"\b{_MONTH}\.?,? (?:of )?{_YEAR}", lambda m, now: dated(now, int(m[2]), _month(m[1]))),
]
_MONTH_RULES: list[Rule] = [
    (
        rf"\b{_MONTH},? (?:of )?(last|this) year\b",
        lambda m, now: dated(now, now.year + _OFFSETS[m[2]], _month(m[1])),
    ),
    (
        rf"(?:^(?=\w+$)|\b(?:in|during|last|early|late|mid|(?:end|start) of)[ -]){_MONTH}",
        lambda m, now: dated(now, None, _month(m[1])),
    ),
]
_SEASON_RULES: list[Rule] = [
    (rf"\b{_SEASON},? (?:of )?{_YEAR}", lambda m, now: season(now, _SEASONS[m[1]], int(m[2]))),
    (
        rf"\b(last|this|(?:in|during|over)(?: the)?) {_SEASON}\b",
        lambda m, now: season(now, _SEASONS[m[2]], past=m[1] == "last"),
    ),
]
_RELATIVE_RULES: list[Rule] = [
    (r"\b(?:the )?day before yesterday\b", lambda m, now: calendar(now, "day", -2)),
    (r"\b(?:yesterday|last night)\b", lambda m, now: calendar(now, "day", -1)),
    (
        r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b",
        lambda m, now: calendar(now, "day"),
    ),
    (r"\btomorrow\b", lambda m, now: calendar(now, "day", 1)),
    (
        rf"\b{_COUNT} {_UNIT} (?:ago|back)\b",
        lambda m, now: ago(now, m[2], _count(m[1]), vague=m[1] in _VAGUE),
    ),
    (
        rf"\b(?:(?:the )?(?:last|past) {_COUNT}|(?:the )?past|the last) {_UNIT}(?! of\b)",
        lambda m, now: trailing(now, m[2], _count(m[1] or "1")),
    ),
    (
        r"\b(last|previous|this|next) (week|month|quarter|year)\b(?! of\b)",
        lambda m, now: calendar(now, m[2], _OFFSETS[m[1]]),
    ),
    (r"\b(last|past|this) weekend\b(?! of\b)", lambda m, now: weekend(now, past=m[1] != "this")),
    (
        rf"(?:^(?=\w+$)|\b(last|past|on) ){_WEEKDAY}(?! of\b)",
        lambda m, now: weekday(now, _WEEKDAYS.index(m[2]), past=m[1] in ("last", "past")),
    ),
    (
        rf"\bthis {_WEEKDAY}",
        lambda m, now: calendar(now, "day", _WEEKDAYS.index(m[1]) - now.weekday()),
    ),
    (rf"\b(?:next|(?:this )?coming) {_WEEKDAY}", lambda m, now: coming(now, _WEEKDAYS.index(m[1]))),
    (r"\b(?:the )?day after tomorrow\b", lambda m, now: calendar(now, "day", 2)),
]

_RELATIVE_CUES = "day week month year quarter hour minute night morning noon evening tomorrow"


def time_rules(text: str) -> Iterator[Rule]:
    digits, month = any(map(str.isdigit, text)), any(cue in text for cue in _MONTHS)
    yield from _NUMERIC_RULES if digits else ()
    yield from _DATE_RULES if digits and month else ()
    yield from _MONTH_RULES if month else ()
    yield from _SEASON_RULES if any(cue in text for cue in _SEASONS) else ()
    yield from _RELATIVE_RULES if any(cue in text for cue in _RELATIVE_CUES.split()) else ()
