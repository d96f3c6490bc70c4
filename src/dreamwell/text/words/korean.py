"""Korean words. Particles follow without a space, so most patterns are open-ended."""

from collections.abc import Iterator

from dreamwell.text.periods import Rule, ago, calendar, dated, season, trailing, weekday, weekend

# Words change their endings, so these are beginnings; those of one syllable are whole words.
CHATTER_STEMS = """좋아 좋습 좋네 좋은 고마 고맙 감사 안녕 알겠 알았 계속 진행 다시
    다음 그래 그럼 그거 그것 이거 이것 아니 오케이 해줘 해봐 해주 주세요 부탁 고쳐 수정 테스트
    오류 에러 실행 확인 보여 설명 잠깐 잠시 멈춰 맞아 됐어 완료 이제 지금 코드 파일 취소 오늘
    여기 여전히"""
UNSTEMMED_CHATTER = "네 예 응 줘 해 봐 좀 또 왜 잘 안 돼 더"
CHORES = "커밋 커밋해 커밋해줘 푸시 푸시해 푸시해줘 머지 빌드 린트"
# Longest first, so that 에서는 is not taken for 는.
PARTICLES = """에서는 에서도 에게는 으로는 이라고 입니다 에서 에게 으로 까지 부터 보다
    처럼 에는 에도 이다 하고 이랑 한테 은 는 이 가 을 를 에 의 와 과 도 로 만 랑"""

TYPE_CUES = {
    "user_profile": r"(?:내|제|사용자의?) (?:이름|직업)은|일하고 있|알레르기가 있",
    "preference": r"선호|좋아[하해한합]|싫어|취향|항상 써|절대 쓰지",
    "decision": r"결정했|기로 [했함]|선택했",
    "skill": r"는 방법|항상 실행|커밋하기 전|순서대로|절차",
    "episode": r"배포했|출시했|완료했|어제",
}
THE_USER = "사용자 사용자는 사용자의 사용자가"
FIRST_PERSON = r"\b(?:나는?|저는|[내제]가?)\b"
SECOND_PERSON = r"\b(?:네가|너가?)\b"
SAYS_WHEN = r"어제|오늘|내일|작년|최근|(?:지난|이번|다음) ?[주달해]"
RELATIVE = r"오늘|내일|모레|어제|그저께|그제|올해|내년|작년|이번|다음|지난|저번|[일주월달년] ?전"
ORDERS = r"지 ?마|지 ?말|금지|해 ?줘|주세요|까지만|동안만"
LASTS = r"부터|앞으로|항상|기로 [했함]"
LOOKS_BACK = r"예전|이전에|\b전에는|\b그 ?전에|^전에"
CORRECTS = r"^\W*(?:아니|아냐|아뇨|안 ?돼|틀렸|그게 아니|잠깐|절대|사실은)|지 ?마(?:세요|라)?\W*$"
ANNOUNCES = r"(?:확인|실행|수정|살펴|찾아|읽어|시도)\w{0,2} ?(?:보|하)?(?:겠습니다|[볼할]게요)"
ASKS_ADVICE = r"추천|어떻게|좋을까|방법|[줄주]\w{0,3}\W*$"
STILL_FAILS = r"여전히|아직도|똑같|또 (?:실패|에러|오류)|계속"
RESUMES = (
    r"어디까지 ?(?:했|하다|진행)|뭐 ?(?:했|하고 있었|하던)|하던 (?:거|것|작업)|남은 (?:게|일|작업)"
)
GOES_ON = r"계속|이어서"
LEFT_TO_DO = r"남은 (?:일|작업|것)|남아 ?있|할 일|다음 단계|아직"
CHANGES = (
    r"이제|지금은|요즘|다시|대신|더 ?이상|\b새|부터|바[꿨꾸뀌꿔]|변경|옮[겼기겨]"
    r"|이사|이직|그만|끊었"
    r"|교체|전환|갈아|취소|미[뤘뤄]|연기|올렸|내렸|늘렸|줄였|팔[았고]|샀|시작했|퇴사|이혼|헤어|승진"
)
SUBJECTS = """살아 살고 산다 사는 거주 이사 주소, 회사 직장 다녀 다닌다 일해 근무 이직 퇴사
    입사 승진, 결혼 아내 남편 이혼, 채식 비건 고기 식단, 운전 자동차, 이메일 메일,
    요금제 구독, 마감 연기"""
DATE_PREPOSITIONS = "에 부터 까지"

OPPOSITES = "좋아하 싫어하, 좋 싫, 있 없, 가능하 불가능하, 켜져 꺼져, 허용하 금지하"
FILLERS = "정말 진짜 현재"
NEGATIONS = "안 못 않"
OWNERS = "내 우리"
DATED = "오늘 내일 어제 오늘은 내일은 어제는 다음 지난 이번"
REVISING = "이제 이제는 지금은"
CALENDAR = r".요일"
SINGLE_VALUED_VERBS = "산 살 삽 살아 다닌 다닙 일하 근무하 선호하"

# In a statement, particles give the roles, and endings only the politeness.
SUBJECT = "+가"
ROLES = {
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
PLAIN_PRONOUNS = {
    "저": "나",
    "제": "내",
    "나의": "내",
    "저의": "내",
    "저희": "우리",
    "우리의": "우리",
}
# The first that fits the last word gives its stem. Tense stays: 했다 is not 한다.
ENDINGS = {
    r"(.*)(?:합니다|해요|한다|하다|해|함)$": r"\1하",
    r"(.*)(?:됩니다|돼요|된다|돼|됨)$": r"\1되",
    r"(.+?)(?:입니다|이에요|예요|이다|이야|임)$": r"\1 is",
    r"([^가-힣]+)다$": r"\1 is",
    r"(.+?)(?:습니다|는다|어요|아요|다)$": r"\1",
}

# Time phrases.
_DAYS = {"그저께": -2, "그제": -2, "어제": -1, "어젯밤": -1, "오늘": 0, "내일": 1, "모레": 2}
_YEARS = {"재작년": -2, "작년": -1, "지난해": -1, "올해": 0, "금년": 0, "내년": 1}
_OFFSETS = {"지지난": -2, "지난": -1, "저번": -1, "이번": 0, "다음": 1}
_UNITS = {"분": "minute", "시간": "hour", "일": "day", "주일": "week", "주": "week"}
_UNITS |= {"개월": "month", "달": "month", "분기": "quarter", "년": "year"}
_COUNTS = {"한": 1, "일": 1, "두": 2, "세": 3, "석": 3, "네": 4, "다섯": 5, "여섯": 6, "몇": 3}
_DAY_COUNTS = {
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "나흘": 4,
    "닷새": 5,
    "열흘": 10,
    "보름": 15,
    "며칠": 3,
}
_SEASONS = {"봄": 3, "여름": 6, "가을": 9, "겨울": 12}
_WEEKDAYS = "월화수목금토일"

_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"({'|'.join(_UNITS)})"
_YEAR = rf"((?:19|20)\d\d ?년|{'|'.join(_YEARS)})"
_MONTH_DAY = r"(\d\d?) ?월(?: ?(\d\d?) ?일)?"
_SEASON = f"({'|'.join(_SEASONS)})"
# What may follow a unit: "지난주에" is last week, but "다음 주제" is the next topic.
_END = "(?![^에의는은도부까와과동쯤엔중초\\W])"


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _year(word: str, this_year: int) -> int:
    return this_year + _YEARS[word] if word in _YEARS else int(word[:4])


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


_RULES: list[Rule] = [
    (
        rf"\b{_YEAR}(?: ?{_MONTH_DAY})?",
        lambda m, now: dated(now, _year(m[1], now.year), _number(m[2]), _number(m[3])),
    ),
    (rf"\b{_MONTH_DAY}", lambda m, now: dated(now, None, int(m[1]), _number(m[2]))),
    (rf"\b{_YEAR} ?{_SEASON}", lambda m, now: season(now, _SEASONS[m[2]], _year(m[1], now.year))),
    (
        rf"\b(지난|이번|올) ?{_SEASON}",
        lambda m, now: season(now, _SEASONS[m[2]], past=m[1] == "지난"),
    ),
    (rf"\b({'|'.join(_DAYS)})", lambda m, now: calendar(now, "day", _DAYS[m[1]])),
    (
        rf"\b({'|'.join(_OFFSETS)}) ?(주|달|분기){_END}",
        lambda m, now: calendar(now, _UNITS[m[2]], _OFFSETS[m[1]]),
    ),
    (r"\b(지난|저번|이번) ?주말", lambda m, now: weekend(now, past=m[1] != "이번")),
    (
        rf"\b({'|'.join(_OFFSETS)}) ?주 ?([{_WEEKDAYS}])요일",
        lambda m, now: calendar(
            calendar(now, "week", _OFFSETS[m[1]]).start, "day", _WEEKDAYS.index(m[2])
        ),
    ),
    (
        rf"\b(?:지난|저번) ?([{_WEEKDAYS}])요일",
        lambda m, now: weekday(now, _WEEKDAYS.index(m[1]), past=True),
    ),
    (
        rf"\b{_COUNT} ?{_UNIT} ?전{_END}",
        lambda m, now: ago(now, _UNITS[m[2]], _count(m[1]), vague=m[1] == "몇"),
    ),
    (
        rf"\b({'|'.join(_DAY_COUNTS)}) ?전{_END}",
        lambda m, now: ago(now, "day", _DAY_COUNTS[m[1]], vague=m[1] == "며칠"),
    ),
    (
        rf"\b(?:최근|지난) ?{_COUNT} ?{_UNIT}",
        lambda m, now: trailing(now, _UNITS[m[2]], _count(m[1])),
    ),
]


def time_rules(text: str) -> Iterator[Rule]:
    return iter(_RULES if not text.isascii() and any("가" <= each <= "힣" for each in text) else ())
