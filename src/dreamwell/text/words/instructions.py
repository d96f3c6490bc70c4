"""The cues by which a standing instruction is known, in each language. See `text.instructions`.

All are matched against one sentence in lower case. `^` also stands after an opening such as "no,"
or "please", which has been taken off by then.
"""

from typing import NamedTuple


class Cues(NamedTuple):
    opening: str
    """Words that may stand before an instruction and add nothing to it."""
    objects: str
    """An opening that objects to what the agent has just done."""
    stands: str
    """It is an instruction, and says that it lasts: "never", "from now on"."""
    instructs: str
    """It is an instruction that may be for good or for the task at hand: "don't", "we use"."""
    customary: str
    """It tells how things are done here: "tests live next to the source", "in this repo"."""
    reports: str
    """It tells of a fault or asks for a feature, which no custom does: "is slow", "be able to"."""
    ratifies: str
    """It says of the sentence before that it lasts: "that is our convention"."""
    forbids: str
    for_the_task: str
    """It points at the task at hand: "this function", "yet"."""
    remarks: str
    """It only looks like an instruction: "I never saw this", "don't worry"."""
    for_a_while: str
    everywhere: str
    permits: str
    """It lifts or changes an instruction."""
    points_back: str
    """It cannot be understood without what it answers."""
    task: str
    """It asks for a piece of work."""


_WORK = (
    "add|fix|write|create|implement|refactor|update|change|remove|delete|rename|move|make|build"
    "|run|rerun|try|check|look|find|show|explain|review|convert|migrate|replace|rewrite|redo|revert"
    "|undo|clean|finish|start|continue|go|open|put|set|bump|upgrade|install|deploy|investigate"
    "|debug|generate|split|extract|port|wire|summari[sz]e|translate|list|commit|push|merge|rebase"
)
# A verb in the past or the third person tells what happens. One that gives an order is bare.
_TELLS = (
    r"(?:\w+[^e\W]ed|\w+[^su\W]s|saw|seen|had|been|heard|got|gotten|thought|knew|known|did|done"
    r"|was|were|said|told|made|ran|met|felt|found|gave|took|came|went|understood|meant|forgot)\b"
)
_ORDER = rf"(?!{_TELLS}|mind\b|good\b|nice\b|the\b|a\b|an\b|on\b|so\b|too\b)[\w`]"
_PLACE = r"(?:repo\w*|projects?|code ?base|team|monorepo|org|company|shop|machine|workspace)"
_HERE = rf"(?:(?:in|for|on|across|throughout) (?:this|our|the whole) {_PLACE}|around here)"
# A subject with no article speaks of a kind of thing, and not of the one at hand.
_A_KIND = (
    r"^(?!(?:the|this|that|these|those|it|its|they|there|my|your|some|both|i|we|you|he|she|let|now"
    r"|users?|things|looks|seems|sounds|thanks|what|which|here|yes|\d+)\b)(?:[\w`'./*@-]+ ){0,3}"
)
_AS_A_RULE = (
    r"(?:must|ha(?:ve|s) to|belongs?|lives? (?:in|under|next|beside|alongside|with)"
    r"|go(?:es)? (?:in|into|through|under|to|via|behind|at)|stays? (?:out|in|under|off|on)"
    r"|gets? (?:an?|its|their|one|no)|comes? (?:from|with)|(?:is|are) (?:to be|only|always|never"
    r"|mandatory|immutable|read.only|stored|named|written|kept|prefixed|managed|handled|done"
    r"|pinned|generated|squashed|signed|reviewed))\b"
)

ENGLISH = Cues(
    opening=r"please|pls|and|also|but|so|oh|ok(?:ay)?|yes|yeah|btw|fyi|hey|ugh|argh|seriously|just"
    r"|again|thanks|good|great|note|important|reminder|by the way|one (?:more )?thing(?: tho\w*)?"
    r"|like i said|heads.up|for the record|hm+|dude|look(?=,)|sigh|nice|cool|perfect|ps",
    objects=r"no+(?=\W+\w)(?!\s)|nope|nah|wrong|wait|actually|stop(?=\W\s)|not like that",
    stands=rf"(?:^|[,;:—–-] |\b(?:and|but|so|please) )(?:never(?: ever)?|always),? {_ORDER}"
    r"|\b(?:you|we|should|must) (?:should |must |can |are to )?(?:always|never) "
    rf"{_ORDER}|\b(?:should|must) (?:always|never)\b(?! (?:have|happen))"
    r"|\b(?:from (?:now|here|today) on(?:wards?)?|(?:going|moving) forward|in (?:the )?future,? "
    r"(?!we (?:might|may|could|will)|i\b|it\b)|for (?:the )?future(?! \w)|as a (?:general )?rule"
    r"|(?<!the )next time,? (?!i\b|it\b)\w|the next time you|(?:don't|do not) ever|never again"
    r"|no exceptions"
    r"|under no circumstances|at all times|without (?:asking|checking with|telling|my)"
    r"|unless i (?:ask|say|tell|explicitly)|how many times|henceforth|from this point"
    r"|^(?!i\b).*in (?:the )?future\W*$|(?:future|later|every|all|any) (?:sessions?|work|prs"
    r"|commits|changes)"
    r"|future reference|(?:a|the) habit|once and for all|for good\W*$|ever\W*(?:$|[,.;])|only ever"
    r"|(?:second|third|fourth|last|nth|\d+\w\w) time (?:i|now|today|:)|(?:keep|already) telling you"
    r"|i(?:'ve)? (?:already )?told you|non.negotiable|permanent(?:ly)?\W*$|no matter what"
    r"|(?:hard|general|standing|golden|team|house|ground|repo|project|company|firm) (?:rule|policy"
    r"|style|convention|standard|instruction|order|preference)|rule of thumb"
    r"|(?:that'?s|that is|it'?s|it is|this is|per|by) (?:just )?(?:(?:the|our|a|my) )?(?:\w+ )?"
    r"(?:convention|policy|rule|standard|how we|the way we)|(?:not allowed|not supposed) to)"
    r"|\byou (?:must not|mustn't|may not|don't get to|do not get to|are never|never (?:get|touch))"
    r"|\b(?:is|are)(?:n'?t| not| never) (?:ok(?:ay)?|allowed|accept\w+|permitted|welcome)\b"
    r"|\b(?:don'?t|do not|never) (?:want to see|let me (?:see|catch))|\bif you ever\b"
    r"|\b(?:regardless of|whichever|whatever) (?:the )?(?:repo|project|task)|\bany other task"
    r"|\b(?:team|we)(?:'ve| have)? (?:agreed|decided)|\bfrom today\b|\bpermanent \w|\bwhen i say\b"
    r"|\b(?:stick to|follow) (?:that|this|it)\W*$|\bremember it\b|\byou should(?:n'?t"
    r"| not) be \w+ing"
    r"|\b(?:in|on|for|to) (?:all|every|any|each) (?:\w+ ){1,2}(?:you|we) \w|\bin every (?:reply"
    r"|answer|response|commit|pr|message)|\b(?:any|whatever) you (?:add|write)|^(?:nevr|nver"
    r"|alwys) "
    r"|^(?!the |this |that )(?:\w+ ){1,2}(?:rule|policy|convention)\W*$"
    r"|[,:;] (?:always|never)\W*$|(?<!i )\b(?:remember|memori[sz]e|note) (?:this|that)\W*$"
    r"|^(?:(?:new |house |ground |general |team )?(?:rule|convention|policy)s?(?: here)?:"
    r"|remember(?: that|:|,| to always| this:) |keep in mind|default to|by default,? \w"
    r"|in general,? \w|generally,? \w)|(?:^|[,:;] |\byou )(?:please )?(?:stop|quit) \w+ing\b"
    r"|^(?:whenever|every time|each time|any ?time) (?:you|we)\b"
    r"|\b(?:whenever|every time|each time|any ?time) you\b|\b(?:every|each) (?:single )?time\W*$"
    r"|^(?:when|before|after) (?:\w+ing|you (?:add|write|create|touch|change|open|commit|make|edit"
    r"|finish an?y?))\b(?! (?:the|this|that|it)\b)[^,]*, (?!i\b|it\b|the\b|there\b)"
    r"|\b(?:before|after) (?:every|each|any) \w"
    r"|^(?:before|when|if) you (?!(?:get|have|are|can|want|need to know|finish|start|go|do|look"
    r"|think|say|said)\b)\w+[^,]*, (?:always|never|ask|run|use|make sure|update|add|put|keep|don't)"
    r"|\bi (?:really |always |much |strongly )?(?:prefer(?! (?:the|this|that|option)\b)"
    r"|hate it when|hate when"
    r"|don't (?:ever want|like (?:it )?when)|(?:never|always) want|want you to (?:always|never))\b"
    r"|\bour (?:convention|policy|rule|style|standard) is\b|\b(?:is|are) (?:off.limits|forbidden"
    r"|banned|not allowed|prohibited)\b"
    rf"|{_HERE},? (?:we|always|never|use|all|no|don't)\b|^we .*\b{_HERE}"
    r"|^(?:all|every|any) (?:new )?[\w-]+(?: [\w-]+){0,3} (?:must|ha(?:ve|s) to|needs? an?"
    r"|go(?:es)? (?:in|through|under))\b",
    instructs=r"^(?:don't|dont|do not|avoid|no more|only use|stick (?:to|with)|prefer) \S"
    r"|^no (?!(?:problem|worries|rush|idea|way|need|luck|errors?|such|one|thanks|that|it|i|we|use"
    r"|module|matter|change|output|dice)\b)[\w`-]+(?: [\w`-]+)? (?:in|on|for|ever|please)\b"
    r"|\b(?:we|this (?:repo|project|codebase)) (?:only |don'?t |do not |doesn't )?(?:uses?(?! the )"
    r"|prefer"
    r"|allow|squash|indent)\b|^we (?:don'?t|do not|only) (?!have|need|know|want|see|get|care|think)"
    r"|^use (?!(?:a|an|the|my|his|her|their|whatever|option)\b)[^.]+?(?:\bnot\b|instead of"
    r"|rather than|for (?:all|every)|everywhere|never)|^use \S+ for (?!the|this|that|now|it\b)\w"
    r"|^(?:answer|reply|respond|talk to me|speak) (?:to me )?(?:only )?in \w"
    r"|^(?:ask|check with) (?:me )?(?:first|before)\b|\bbefore (?:you )?(?:commit|push|merg)\w*\W*$"
    r"|^keep (?:your )?(?:answers|replies|responses|commits|commit messages|prs|functions)\b"
    r"|^(?:commit messages|branch names|pr titles|tests|migrations|imports|comments|dates"
    r"|timestamps|secrets|logs|prices) (?:must|should|go|live|belong|stay|are always)\b",
    customary=rf"{_HERE}|\b(?:in|for|across) (?:all|every|any)(?: of)?(?: my| our)? {_PLACE}"
    rf"|\b{_PLACE}.wide|\beverywhere\b|\bacross the board"
    rf"|\bthis {_PLACE} (?:is (?:on|all|an?|\S+ only|strictly)|uses|follows|runs on|targets"
    r"|requires"
    r"|sticks|supports|does(?:n't| not) (?:use|do|allow))"
    r"|(?:^|[,:;] )(?:here,? )?we(?: (?:only|all|always|never|don'?t|do not))? (?:use|do|write|keep"
    r"|put|name|follow|prefer|stick|store|pin|squash|rebase|deploy|ship|release|support|target|run"
    r"|allow|treat|wrap|prefix|log|test|mock|commit|merge|push|format|version|call|handle|require"
    r"|avoid|sign|tag|manage|build|throw|return|edit|touch|branch|work|accept|document|indent)\b"
    r"|\bwe(?:'ve| have)? (?:banned|standardi[sz]ed|settled on|agreed|dropped|moved (?:off|away))"
    r"|\bwe(?:'re| are) (?:an? [\w+#.-]+(?: \w+)? (?:shop|team|house)|strict|all.in|on \S+,? not)"
    r"|\bour (?:[\w-]+ ){1,3}(?:(?:all|always|never|only) )?(?:live|go|use|follow|must|return"
    r"|belong"
    r"|start with|stay|target|are (?:all|written|named|stored|kept))(?:e?s)?\b"
    rf"|{_A_KIND}[\w`/.*-]+ {_AS_A_RULE}|{_A_KIND}\w+s (?:use|need an?|follow|start with|get"
    r"|require)\b"
    r"|^(?:all|every|each|any|anything|everything)\b(?! (?:time|the|of|good|tests (?:pass|are)))"
    rf"[^,.]*? (?:{_AS_A_RULE}|(?:should|needs?|requires?|gets?|uses?|ships?|carr(?:y|ies))\b)"
    r"|^(?!the |this |that |it |i )(?:[\w`+#./@-]+ ){1,4}only(?:\W*$|[,;] )|, never [\w`]"
    r"|^one [\w -]+ per \w|\bhands.off\b|\b(?:is|are) (?:a no.go|not ok|not acceptable)"
    r"|\bi (?:want|like|expect) (?:all|every|my|your)\b|\bi(?:'d| would) rather you"
    r"|\bin new (?:code|files|\w+s)\b|\b(?:in|into) our (?:code|product|app|stack)|\bis what we\b"
    r"|^in [\w.+#-]+(?: \w+)?,? we (?!have|had|are|get|see|need|saw|\w+ed\b)|\bhere, not \S"
    r"|^only \S+ (?:for|in)\b|^we say\b|\boutside (?:of )?tests"
    r"|\bi don'?t want (?:to see|any|you \w+ing)",
    reports=r"\b(?:fail\w*|broke\w*|crash\w*|slow|flaky|bugs?|wrong|missing|time[sd] out|hangs?"
    r"|stuck|weird|mess|down|not work\w*|\w+n'?t work\w*|be able to|right now|currently|today"
    r"|tomorrow|yesterday|places|somewhere|i think|probably|seems?|error:|warning:|this (?:pr|one"
    r"|time|change|task|ticket|once)|should (?:be (?:fine|good|ok|enough|done|green)|work|pass"
    r"|show|open|appear|display|redirect|now)|by now|but (?:it|they))(?!\w)|^\w*(?:error|warning)"
    r"|^i(?:'m|'ve| (?!want|like|expect|don't want))|\bnow go|\bsince we|\b(?:issue|problem)\b",
    ratifies=r"^(?:that|this is|it'?s|same|goes for|applies|remember th|keep that|always\W*$"
    r"|ever\W*$|no exceptions|(?:\w+ )?(?:rule|policy|convention|style)\W*$)",
    forbids=r"\b(?:never|don't|dont|do not|not|no|stop|quit|avoid|without|instead of|rather than"
    r"|hate|forbidden|banned|off.limits)\b",
    for_the_task=r"\b(?:(?:this|that|these|those)(?! (?:repo|project|code ?base|team|week|sprint"
    r"|month|just|only|are|is|restate|\w+s\b))|it|them|yet|here(?<!we use )|right now|anything"
    r"|for now|line \d+|so far)\b",
    remarks=r"^(?:don't|dont|do not) (?:worry|bother|know|think|care|mind|see|understand|get|panic"
    r"|ask me why|forget|remember|have|need|overthink|sweat|stop|want|like|really|give up)\b"
    r"|\b(?:never ?mind|as always|better late|(?:i|i've|i'd|i have|it|it's|they|he|she|users?) "
    r"(?:almost |have |had )?(?:never|always) (?!want))|\b(?:says|said|told me|claims?|used to)\b"
    r"(?<!i said)|\byou always (?:find|know|seem|manage|get)|^(?:do|does|did|are|is) (?:you|we"
    r"|it)\b"
    r"|\bremember (?:that|the) \w+ (?:with|we"
    r"|from|you)\b|\b(?:best|worst|first|\w+est) [\w ]*ever\b|\b(?:why|whether|maybe|perhaps"
    r"|might)\b"
    r"|^(?:the|this|that|it) [^,]*\b(?:should|must) (?:always|never)\b"
    r"|\bwe (?:never|always) (?:get|see|have|end|hit|seem|forget|know|reach|receive)\b",
    for_a_while=r"\b(?:for now|for the (?:time being|moment)|until|till|this sprint)\b",
    everywhere=r"\b(?:(?:any|every|all|other)(?: of)?(?: my| our| the| other)? (?:project|repo"
    r"|repositor|code ?base)\w*|globally|whatever the (?:project|repo)|not just (?:here|in this))",
    permits=r"\b(?:(?:you|we) (?:can|may)(?!'t| not)|(?:it's|it is|is|are) (?:now )?(?:ok(?:ay)?"
    r"|fine|allowed)|feel free|no longer|any ?more|we(?:'ve| have)? (?:switched|moved|migrated)"
    r"|(?:forget|scrap|ignore|drop) (?:what i said|that rule|the rule)|back to)\b",
    points_back=r"\b(?:do(?:ing)? (?:that|this|it)|like (?:that|this)|(?:that|this|those|it|them)"
    r"(?: again| command| file| way)?(?:\W*$|,| without| unless| again))",
    task=rf"^(?:(?:now|then|next|first|can you|could you|let's|let me)\b|(?:{_WORK}) )",
)

KOREAN = Cues(
    opening=r"그리고|근데|참고로|제발|아|참",
    objects=r"아니(?:야|요|지)?|아냐|아뇨|안 ?돼요?|잠깐만?",
    stands=r"(?:항상|언제나|무조건|반드시|매번|앞으로|이제부터|다음부터|절대|다시는|때마다).*"
    r"(?:[해써줘라마요것자]|[하쓰]기|세요|[하]?십시오|야 (?:해|돼|한다|합니다|함)|안 ?돼|금지|붙여"
    r"|돌려|넣어|남겨|물어봐|지켜|달아|만들어|거쳐|올려|둬)\W*$|금지|그만 (?:해|써|달아|붙여|넣어)"
    r"|(?:묻지|물어보지) 않고|허락 ?없이|선호해|기억해|명심|몇 ?번(?:을|이나)? 말"
    r"|(?:규칙|컨벤션|원칙|규약|관례|정책|룰|방침|표준)(?:이야|야|이에요|예요|입니다|이다|임|이니"
    r"|이라|상"
    r"|이거든|은|는|:)|기로 .*(?:정했|했어|합의)|계속 지켜|상관없이|^(?:언제나|항상)\W*$"
    r"|(?:어느|어떤) \w+ ?\w*든|(?:앞으로|이제부터|다음부터)(?:는|도)? (?!가기)|습관|예외 ?없"
    r"|그만\W*$",
    instructs=r"지 ?(?:마|말아|말 것)\w{0,3}\W*$|(?:우리|저희|이 (?:프로젝트|레포|저장소)).*"
    r"(?:써|쓴다|씁니다|쓰고 있|쓰거든|사용해|사용합|사용한다)|(?:말고|대신) .*(?:써|사용해|쓰세요)"
    r"|로 (?:대답|답변|답)해",
    customary=r"(?:우리|저희)(?:는| ?팀| ?회사| ?쪽| ?프로젝트| ?레포| ?코드)|(?:이|모든|어느"
    r"|어떤) ?"
    r"(?:프로젝트|레포|저장소|리포|코드베이스)(?:에서|는|든|에선|의|에)|(?:은|는) (?:전부|모두|항상"
    r"|무조건"
    r"|반드시|절대|꼭)|통일|필수|기본(?:으로|적으로)|모든 .*(?:은|는|에) |(?:은|는) .*(?:만|으?로) "
    r"(?:써|쓴다|사용|작성|관리|한다|해야|둔다)|(?:은|는) .*(?:야 (?:해|돼|한다|합니다|함)"
    r"|면 안 ?(?:돼|된))",
    reports=r"안 ?(?:되네|되는|돼서|나와|보여|떠)|느[려리]|깨[져지]|버그|죽[어네]|이상[해하]"
    r"|같[아은]"
    r"|찾아|보여|알려|설명해|^(?:경고|에러|오류)|이번|오늘|내일|지금",
    ratifies=r"^(?:언제나\W*$|항상\W*$|계속 지켜|.*그렇게 해|그게|이게|이건|그건|기억해|앞으로도"
    r"|(?:팀 |우리 )?(?:규칙|컨벤션))",
    forbids=r"지 ?(?:마|말|않)|금지|안 ?(?:돼|써|씁)|말고|그만|없이",
    for_the_task=r"이번|아직|지금은|일단|여기|이 (?!프로젝트|레포|저장소)|그 |이거|그거|이건|그건",
    remarks=r"^앞으로 가기|항상.*(?:[되이]게|[되이]도록) |^(?:경고|에러|오류)|걱정|신경 ?쓰지"
    r"|적(?:이|은)? ?없|왜|(?:실패|발생|에러가 나|느려|깨져|죽어|떠)\w*\W*$"
    r"|[았었했네]\w{0,2}\W*$|잊지",
    for_a_while=r"당분간|때까지|이번 ?주",
    everywhere=r"(?:모든|어떤|어느|다른) (?:프로젝트|레포|저장소)",
    permits=r"도 (?:돼|됩니다|괜찮|된다)|(?:바꿨|옮겼|갈아탔)",
    points_back=r"그렇게|이렇게|그런|그거|그건",
    task=r"(?:추가|수정|구현|작성|삭제|확인|실행)해|고쳐|만들어",
)

_RUSSIAN_ORDER = r"\w+(?:[аеоуяй]й|[^ли\W]и|ли|[вньрд]ь|йте|ите|ьте|ть|ем|им)(?:ся|сь)?\b"
RUSSIAN = Cues(
    opening=r"пожалуйста|и|а|но|да|ок|кстати|ещ[её]|важно|слушай",
    objects=r"нет(?=\W\s)|не так|стоп|неверно",
    stands=rf"(?:^|[,:—] |\bи |\bмы )(?:больше )?(?:никогда(?: больше)? не|всегда) {_RUSSIAN_ORDER}"
    rf"|\b(?:\w+й|пиши|говори)(?:те)? (?:\w+ )?всегда\b|\bвсегда (?:\w+ )?(?:\w+й|пиши)(?:те)?\b"
    r"|\b(?:впредь|отныне|на будущее|с этого момента|в дальнейшем|в следующий раз|запомни"
    r"|перед каждым|после каждо\w+|каждый раз,? когда (?:ты|вы|\w+шь)|без (?:спроса|моего"
    r"|разрешения)|запрещен\w*|я предпочитаю|ни в коем случае|должн\w+ всегда|всегда должн\w+)\b"
    r"|^(?:перестань|прекрати|хватит)(?:те)? \w+ть|^больше (?:так )?не \w+[йи]\b|^правило:"
    r"|\b(?:хватит|перестань|прекрати) (?:уже )?\w+ть|\b(?:сколько раз|раз и навсегда"
    r"|вообще никогда"
    r"|без исключений|по умолчанию \w+й|возьми за|имей в виду|учти|тебе (?:нельзя|запрещ\w+)"
    r"|у нас (?:так )?(?:не )?(?:принято|заведено|правило)|(?:наш[аеи]?|общее|такое|так[ао][яй]"
    r"|железное|командн\w+) (?:правило|стандарт|конвенция|соглашение|договор[её]нность|политика)"
    r"|договорились|чтобы? я (?:\w+ )?больше|больше никогда|(?:следующих|будущих) сесси\w+"
    r"|насовсем|навсегда|под запретом|договоримся|(?:стандарт|правило|конвенция) (?:команды"
    r"|проекта)"
    r"|в любом (?:проекте|репо\w*)|с сегодняшнего дня|теперь всегда)\b|[,—] (?:всегда|никогда"
    r"|везде)\W*$",
    instructs=rf"^(?:не {_RUSSIAN_ORDER}|нельзя|избегай|никаких)"
    r"|\b(?:мы|у нас|в этом (?:проекте|репо\w*)) (?:не |только )?(?:использу|принято|пишем)"
    r"|^у нас (?:только )?[a-z][\w-]+(?:\W*$|, а не)|^используй.*(?:а не|вместо)"
    r"|^отвечай(?:те)? ",
    customary=r"\b(?:у нас(?! (?:есть|нет|был|тут|сейчас))|в (?:этом|нашем|нашей|этой) (?:проекте"
    r"|репо\w*|команде|компании|кодовой)|во всех (?:моих |наших )?(?:проект|репо)\w+|везде"
    r"|(?:пишем|используем|храним|называем|делаем|держим|клад[её]м|вед[её]м|именуем|коммитим|пушим"
    r"|мержим|трогаем|правим|оформляем|ставим|логируем|деплоим|покрываем|выносим|отда[её]м)"
    r"|(?:пишутся|хранятся|именуются|называются|оформляются)|только (?:через|на|в|по|с|из|после)"
    r"|\w+[её]м только|в новом коде|обязател\w+|строго|(?:кажд|люб)\w+ .*долж\w+)\b"
    r"|^все \w+ .*(?:должны|только)|— только",
    reports=r"\b(?:пада\w+|упал\w*|слома\w+|тормоз\w+|баг\w*|не работа\w+|ошибка|кажется|похоже"
    r"|сегодня|завтра|вчера|сейчас|найди|покажи|посмотри|воспроизвод\w+|давай|этой задаче)\b",
    ratifies=r"^(?:это |так |такое |запомни\W*$|всегда\W*$|вообще никогда|без исключений)",
    forbids=r"\b(?:не|нельзя|никогда|никаких|без|вместо|перестань|прекрати|хватит|запрещен\w*)\b",
    for_the_task=r"\b(?:эт(?:от|у|и|о|ой)|его|е[её]|их|пока|здесь|тут|сейчас|ничего)\b(?! недел)",
    remarks=r"\b(?:не (?:волнуйся|переживай|забудь|знаю|понимаю|работает|видели)|почему|как всегда"
    r"|(?:я|он|она|оно|они) (?:никогда|всегда))\b",
    for_a_while=r"\b(?:пока что|пока не \w+[ет]т|временно|на этой неделе|до (?:конца|релиза))\b",
    everywhere=r"\b(?:(?:любом|всех|каждом|каком|других) (?:моих )?(?:проект|репозитор)\w*)",
    permits=r"\b(?:можно|можешь|разрешаю|перешли на|переехали на)\b",
    points_back=r"\b(?:так|это(?:го)?|такое)\b(?: (?:не )?дела\w+|\W*$)",
    task=r"^(?:теперь|потом|добавь|исправь|почини|сделай|напиши|запусти|проверь|удали|обнови)\b",
)

CHINESE = Cues(
    opening=r"另外|还有|对了|顺便说一下|注意",
    objects=r"不对|不是|不行|错了|不(?=[，,])",
    stands=r"(?:以后|今后|从现在起|从现在开始|下次|往后).*(?:[要别请用都先]|记得)|永远(?:不要|别"
    r"|不能|用)|绝对?(?:不要|不能|不许|别)|千万(?:不要|别)|一律|始终(?:使用|用|保持|要)|总是(?:使用"
    r"|用|先)|禁止|严禁|每次.*(?:都要|都得|都先|必须|务必|记得|请)|记住|(?:不要|别)再|任何时候|未经"
    r"|不经我|所有.*(?:必须|都要)|我(?:更喜欢|偏好)|约定|规范[：:是]|规矩|惯例|规定|铁律"
    r"|原则[：:上是]|从今|一概|只要.*就(?:得|要|必须)"
    r"|说了?(?:多少|几|好几)[遍次]|养成|习惯|^(?:以后|今后|往后)|长期有效|没有例外|记一下"
    r"|记着|不允许你|你不(?:能|可以|许|准)",
    instructs=r"(?:^|[，,]|请)(?:不要|别|不许|不准)|(?:我们|这个项目|本项目)(?:项目|团队|这里)?"
    r"(?:都|只|统一|不)?使?用|^请?用.*(?:而不是|回答|回复)",
    customary=r"(?:我们|咱们?)(?:这边|这里|团队|组|公司|项目|的|这儿)|(?:这个|本|所有|任何|每个"
    r"|我的)"
    r"(?:项目|仓库|代码库)|统一|只能|只准|只许|只用|不允许|不得|必须|都(?:要|得|用|按|放|走|写)"
    r"|默认(?:用"
    r"|都)|全部(?:用|小写|大写|走)|凡是",
    reports=r"报错|失败|超时|很慢|太慢|卡[死住]|崩|有问题|好像|可能|应该是|看下|看看|找一?下|这次"
    r"|今天"
    r"|明天|昨天|现在|写着|^(?:错误|警告)",
    ratifies=r"^(?:这是|这条|记住\W*$|以后都这样|以后也)",
    forbids=r"不|别|禁止|严禁",
    for_the_task=r"这次|我先|这里|这个(?!项目|仓库)|那个|这[些段行]|先(?:别|不)|现在|它|还没",
    remarks=r"我记住了|别急|我先|^让.*(?:始终|总是|永远)|担心|客气|忘了|着急|为什么|从来没|从没"
    r"|不知道",
    for_a_while=r"暂时|这周|本周",
    everywhere=r"(?:所有|任何|每个|哪个|其他)的?(?:项目|仓库)",
    permits=r"可以|改用|换成",
    points_back=r"[这那](?:样|么)",
    task=r"^(?:请|帮我|现在|然后)?(?:帮我|添加|修复|修改|实现|写|运行|删除|把|给)",
)

JAPANESE = Cues(
    opening=r"あと|それと|ちなみに|それから",
    objects=r"いや|いいえ|違う|違います|だめ|ダメ",
    stands=r"(?:今後|これから|次から|次回から|常に|必ず|毎回|絶対に?|二度と|いつも|たびに).*"
    r"(?:[てで](?:ください|下さい|ね|ほしい)?|こと|ように|ましょう|な)\W*$|禁止|厳禁|勝手に.*ないで"
    r"|(?:確認|許可)(?:なし|なく|せず)|ルール(?:です|[:：])|のは?(?:もう)?やめて|の方が好き"
    r"|決まり|規約|原則|方針|慣習|約束|ポリシー|(?:チーム|うち)のルール|ルール(?:だ|に|として|ね)"
    r"|覚えて"
    r"おいて|覚えといて|何度も言|何回も言|^(?:今後|以後|以降)|を問わず|この先も|ずっとそれで"
    r"|どの.{1,8}でも"
    r"|ことにして|例外なく|徹底して|一切",
    instructs=r"ないで(?:ください|下さい|ね)?\W*$|ないこと|(?:うち|私たち|この(?:プロジェクト"
    r"|リポジトリ)).*(?:使って|使い|使う)|(?:ではなく|じゃなくて?).*使って|語で(?:答え|回答|返答"
    r"|返事)",
    customary=r"うち(?:は|で|の)|弊社|(?:この|どの|全ての|すべての|全)(?:プロジェクト|リポジトリ"
    r"|リポ"
    r"|チーム|コードベース)|チームで|統一|必須|基本(?:的に|は)|は.*(?:必ず|常に|すべて|全て|全部)"
    r"|しか.*ない|は.*(?:のみ|だけ)(?:使|で|に|\W*$)|こと\W*$|は使わない|はNG|はng|は不可",
    reports=r"落ち|遅い|壊れ|バグ|動かない|されます|される\W*$|てしまう|みたい|かも|調べて|見せて"
    r"|教えて"
    r"|探して|直して|今回|今日|明日|昨日|^(?:エラー|警告)",
    ratifies=r"^(?:この先も|どの.*そうして|これは|それが|これが|覚えて\w+\W*$|今後も)",
    forbids=r"ない|禁止|厳禁|やめて|ではなく|じゃなく|ません",
    for_the_task=r"今回|まだ|ここ|この(?!プロジェクト|リポジトリ)|その|それ|これ(?!から)|今は|一旦",
    remarks=r"(?:常に|必ず).*ように(?:直|修正|変更)|^(?:エラー|警告)|っけ\W*$|かった\W*$"
    r"|心配|気にしない|忘れないで|なぜ|どうして|ことがない|ありがとう",
    for_a_while=r"しばらく|当面|今週|までは",
    everywhere=r"(?:どの|すべての|全ての|全|他の)(?:プロジェクト|リポジトリ)",
    permits=r"[てで]も?(?:いい|良い|大丈夫|構いません|ok)|移行し|切り替え",
    points_back=r"そう|それ|そんな|こういう",
    task=r"(?:追加|修正|実装|作成|削除|確認|実行)して|直して",
)

SPANISH = Cues(
    opening=r"por favor|y|pero|ojo|oye|vale|además|por cierto",
    objects=r"no(?=,)|así no|espera",
    stands=r"(?:^|[,:;] |\by )(?:nunca|jamás) (?:más )?(?:me |l[oa]s? )?\w+(?:[ae]s|[aei]mos"
    r"|[aei]r)\b|(?:^|[,:;] |\by )siempre (?:usa|utiliza|ejecuta|escribe|haz|pon|crea|añade|agrega"
    r"|pregunta|responde|corre|incluye|debes|hay que|que (?:\w+[ae]s)|\w+mos)"
    r"|\b(?:usa|utiliza|ejecuta|escribe|haz|pon|crea|añade|pregunta|responde|corre"
    r"|incluye)\w* siempre|\b(?:a partir de ahora|de ahora en adelante|en adelante|la próxima vez"
    r"|recuerda que|prefiero|antes de cada|después de cada|cada vez que \w+[ae]s|sin (?:preguntar"
    r"|consultar|mi permiso)\w*|prohibid\w+|no vuelvas a|deben? (?:\w+ )?siempre)\b|^deja de \w+r\b"
    r"|^regla:|\b(?:(?:nuestra|es la|es una|por|como|es) (?:convención|norma|regla|política"
    r"|costumbre)"
    r"|la (?:norma|regla|convención) (?:es|del equipo|aquí)|de aquí en más|en lo sucesivo|acordamos"
    r"|sea cual sea|no se te olvide|sea la última vez"
    r"|nuestro estándar|regla (?:general|de)|recuerda siempre|no tienes permi\w+|no (?:se permite"
    r"|está permitido)|sin excepci\w+|cuántas veces|te (?:lo )?he dicho|de aquí en adelante"
    r"|desde (?:ahora|hoy|ya)|(?:en el|para el|a) futuro|acostúmbrate"
    r"|ten(?:lo)? (?:siempre )?en cuenta"
    r"|bajo ningún concepto|(?:futuras|próximas) sesiones|nunca más|por defecto usa)\b"
    r"|[,:] (?:siempre|nunca|jamás)(?:\W*$| en | con )|\bdeja (?:ya )?de \w+r",
    instructs=r"^(?:no (?:me )?(?:uses|utilices|hagas|pongas|añadas|agregues|toques|subas|escribas"
    r"|modifiques|edites|borres|ejecutes|cambies|incluyas|instales|dejes|guardes|metas)|evita"
    r"|nada de)\b|\b(?:usamos|utilizamos)\b|^usa .*(?:en (?:vez|lugar) de|, no )"
    r"|^resp[oó]nde(?:me)? en",
    customary=r"\b(?:en (?:este|nuestro|el|mi) (?:repo\w*|proyecto|equipo)|en (?:todos|cualquier)"
    r" (?:\w+ )?(?:proyecto|repo)\w*|(?:aquí|acá|nosotros) (?:no |solo |siempre )?(?:se \w+|\w+mos)"
    r"|(?:escribimos|trabajamos|guardamos|nombramos|seguimos (?:el|la|conv)|hacemos|manejamos)"
    r"|van? (?:siempre|en|con|por)|siempre (?:en|con|van?|por|llevan?)|se (?:escriben|guardan"
    r"|nombran"
    r"|hacen|manejan|gestionan)|no se (?:tocan?|editan?|usan?|suben?|hacen?)|obligatori\w+"
    r"|en todas partes)\b|^(?:todo|toda|cada|todos|todas) .*\b(?:llevan?|deben?|tienen? que"
    r"|necesitan?)",
    reports=r"\b(?:falla\w*|rot[oa]|lent[oa]|cuelga|bug|error|mal|no funciona|creo|parece|hoy"
    r"|mañana|ayer|busca|muestra|mira|este cambio|esta vez)\b",
    ratifies=r"^(?:es |eso |esa es|así |recuérdalo|siempre\W*$|sin excepci)",
    forbids=r"\b(?:nunca|jamás|sin|prohibido|deja de|evita|en (?:vez|lugar) de)\b",
    for_the_task=r"\b(?:(?:est[eaoa]s?|es[eao]s?)(?! (?:proyecto|repo|semana))|todavía|aún"
    r"|nada(?! de)|ahora mismo)\b",
    remarks=r"\b(?:preocupes|por qué|como siempre|nunca (?:he|hemos|había|habíamos|vi|vimos))\b",
    for_a_while=r"\b(?:por ahora|de momento|hasta que|esta semana)\b",
    everywhere=r"\b(?:cualquier|ningún|todos (?:los|mis)) (?:proyecto|repo)\w*",
    permits=r"\b(?:(?:ya|ahora) (?:sí )?(?:puedes|se puede)|hemos (?:cambiado|migrado)"
    r"|ahora usamos)\b",
    points_back=r"\b(?:eso|esto|así)\b",
    task=r"^(?:ahora|luego|añade|agrega|arregla|corrige|crea|escribe|implementa|actualiza|borra)\b",
)

GERMAN = Cues(
    opening=r"bitte|und|aber|übrigens|außerdem|wichtig",
    objects=r"nein|nee|falsch|halt(?=,)",
    stands=r"^(?:nie(?:mals)?|immer)\b(?! (?:noch|wieder|wenn ich|diese|der|das gleiche|gesehen))"
    r".*\w(?:en|ern|eln)\W*$"
    r"|^(?:benutze?|verwende|nutze|nimm|schreibe?|mache?|führe?|erstelle|frage?|antworte|committe"
    r"|pushe?|lösche|ändere|füge|lass|lege?|halte?|setze?|teste|prüfe|speichere|wir \w+en|du \w+st)"
    r"\b.*\b(?:immer(?! noch)|nie(?:mals)?|stets|grundsätzlich)\b"
    r"|\b(?:ab (?:jetzt|sofort|heute)|von (?:jetzt|nun) an|in zukunft|(?:zu)?künftig|merk dir"
    r"|nächstes mal|vor jede[mr]|nach jede[mr]|ich bevorzuge|verboten|auf keinen fall|nie wieder"
    r"|ohne (?:mich )?(?:vorher )?(?:zu fragen|rückfrage|nachfrage)|(?:müssen|muss|sollen) immer)\b"
    r"|^hör (?:bitte |endlich )*auf,? |^regel:|\b(?:\w*konvention|(?:grund|team|faust|haus)regel"
    r"|(?:unser\w*|feste) (?:regel|standard|vorgabe|richtlinie)|grundsätzlich|generell|prinzipiell"
    r"|tabu|ausnahmslos|ohne ausnahme|gilt|gewöhn dir|wie oft (?:noch|soll|muss)|ein für alle mal"
    r"|egal (?:bei|in|welche\w*)|(?:wenn du .*|bitte )jedes mal|für die zukunft|dauerhaft"
    r"|standardmäßig|unter keinen umständen|du darfst (?:\w+ )*(?:nie\w*"
    r"|nicht|kein\w*)|(?:nicht erlaubt|untersagt))\b|[,:] (?:immer|nie(?:mals)?)\W*$",
    instructs=r"^(?:(?:benutze?|verwende|nutze|schreibe?|mache?|füge) (?:bitte )?keine?\w*|vermeide"
    r"|keine? (?!ahnung|sorge|problem|eile|fehler)\w.* (?:in|im|für|mehr|verwenden|benutzen)\b)"
    r"|\b(?:wir (?:be)?nutzen|wir verwenden|(?:be)?nutzen wir|verwenden wir)\b"
    r"|^(?:benutze?|verwende|nutze|nimm) .*(?:statt|, nicht)|^antworte .*auf \w",
    customary=r"\b(?:bei uns|i[nm] (?:diesem|unserem|allen|jedem) (?:meinen )?(?:projekt|repo"
    r"|team)\w*"
    r"|im team|überall|pflicht|ausschließlich|gehör(?:t|en) (?:in|nach|nicht|nie|unter)"
    r"|wir (?:schreiben|arbeiten|machen|halten|setzen|speichern|benennen|mergen|committen|testen)"
    r"|(?:schreiben|arbeiten|machen|halten|speichern|benennen) wir|werden (?:\w+ ){0,4}(?:immer|nie"
    r"|nur"
    r"|nicht)|(?:immer|nur|nie) (?:über|mit|auf|in|per|als|via|direkt))\b"
    r"|^(?:jede[rs]?|alle) .*\b(?:braucht|brauchen|muss|müssen|bekommt|bekommen|kriegt)\b",
    reports=r"\b(?:kaputt|langsam|lahm|fehler|bug|stürzt|hängt|schlägt|geht nicht|funktioniert"
    r"|glaube|scheint|heute|morgen|gestern|gerade|such\w*|zeig\w*|schau|diesem pr|diesmal)\b",
    ratifies=r"^(?:das (?:ist|gilt)|so (?:machen|ist)|gilt |merk dir das|immer\W*$|ohne ausnahme)",
    forbids=r"\b(?:nie(?:mals)?|nicht|kein\w*|ohne|statt|verboten|vermeide|hör auf)\b",
    for_the_task=r"\b(?:diese[nrsm]?(?! (?:projekt|repo|woche))|diesmal|noch nicht|gerade)\b",
    remarks=r"\b(?:warum|wieso|wie immer|noch nie|ich (?:habe?|hatte|bekomme))\b",
    for_a_while=r"\b(?:vorerst|erstmal|vorläufig|bis auf weiteres|diese woche)\b",
    everywhere=r"\b(?:allen|jedem|keinem|welchem) (?:meinen )?(?:projekt|repo)\w*",
    permits=r"\b(?:darfst|kannst (?:jetzt|wieder|ruhig)|umgestiegen|gewechselt)\b",
    points_back=r"\b(?:das|so|sowas)\b(?: (?:bitte )?(?:nie|nicht)|\W*$)",
    task=r"^(?:jetzt|dann|füge|behebe|schreibe?|erstelle|implementiere|aktualisiere|lösche)\b",
)

LANGUAGES = (ENGLISH, KOREAN, RUSSIAN, CHINESE, JAPANESE, SPANISH, GERMAN)
