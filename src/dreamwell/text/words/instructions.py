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
_HERE = r"(?:in|for|across) (?:this|our|the whole) (?:repo\w*|project|code ?base|team|monorepo)"

ENGLISH = Cues(
    opening=r"please|pls|and|also|but|so|oh|ok(?:ay)?|yes|yeah|btw|fyi|hey|ugh|argh|seriously|just"
    r"|again|thanks|good|great|note|important|reminder|by the way|one more thing|like i said",
    objects=r"no+(?=\W+\w)(?!\s)|nope|nah|wrong|wait|actually|stop(?=\W\s)|not like that",
    stands=rf"(?:^|[,;:—–-] |\b(?:and|but|so|please) )(?:never(?: ever)?|always),? {_ORDER}"
    r"|\b(?:you|we|should|must|to) (?:should |must |can |are to )?(?:always|never) "
    rf"{_ORDER}|\b(?:should|must) (?:always|never)\b(?! (?:have|happen))"
    r"|\b(?:from (?:now|here|today) on(?:wards?)?|(?:going|moving) forward|in (?:the )?future,? "
    r"(?!we (?:might|may|could|will)|i\b|it\b)|for (?:the )?future|as a (?:general )?rule"
    r"|next time,? (?!i\b|it\b)\w|(?:don't|do not) ever|never again|no exceptions"
    r"|under no circumstances|at all times|without (?:asking|checking with|telling|my)"
    r"|unless i (?:ask|say|tell|explicitly)|how many times)"
    r"|^(?:(?:new |house |ground |general |team )?(?:rule|convention|policy)s?(?: here)?:"
    r"|remember(?: that|:|,) |keep in mind|(?:stop|quit) \w+ing\b|default to|by default,? use)"
    r"|^(?:whenever|every time|each time|any ?time) (?:you|we)\b"
    r"|\b(?:whenever|every time|each time|any ?time) you\b"
    r"|\b(?:before|after) (?:every|each|any) \w"
    r"|^(?:before|when|if) you (?!(?:get|have|are|can|want|need to know|finish|start|go|do|look"
    r"|think|say|said)\b)\w+[^,]*, (?:always|never|ask|run|use|make sure|update|add|put|keep|don't)"
    r"|\bi (?:really |always |much |strongly )?(?:prefer|hate it when|hate when"
    r"|don't (?:ever want|like (?:it )?when)|(?:never|always) want|want you to (?:always|never))\b"
    r"|\bour (?:convention|policy|rule|style|standard) is\b|\b(?:is|are) (?:off.limits|forbidden"
    r"|banned|not allowed|prohibited)\b"
    rf"|{_HERE},? (?:we|always|never|use|all|no|don't)\b|^we .*\b{_HERE}"
    r"|^(?:all|every|any) (?:new )?[\w-]+(?: [\w-]+){0,3} (?:must|ha(?:ve|s) to|needs? an?"
    r"|go(?:es)? (?:in|through|under))\b",
    instructs=r"^(?:don't|dont|do not|avoid|no more|only use|stick (?:to|with)|prefer) \S"
    r"|^no (?!(?:problem|worries|rush|idea|way|need|luck|errors?|such|one|thanks|that|it|i|we|use"
    r"|module|matter|change|output|dice)\b)[\w`-]+(?: [\w`-]+)? (?:in|on|for|ever|please)\b"
    r"|\b(?:we|this (?:repo|project|codebase)) (?:only |don't |do not |doesn't )?(?:uses?|prefer"
    r"|allow|squash|indent)\b|^we (?:don't|do not|only) (?!have|need|know|want|see|get|care|think)"
    r"|^use (?!(?:a|an|the|my|his|her|their|whatever|option)\b)[^.]+?(?:\bnot\b|instead of"
    r"|rather than|for (?:all|every)|everywhere|never)"
    r"|^(?:answer|reply|respond|talk to me|speak) (?:to me )?(?:only )?in \w"
    r"|^(?:ask|check with) (?:me )?(?:first|before)\b|\bbefore (?:you )?(?:commit|push|merg)\w*\W*$"
    r"|^keep (?:your )?(?:answers|replies|responses|commits|commit messages|prs|functions)\b"
    r"|^(?:commit messages|branch names|pr titles|tests|migrations|imports|comments|dates"
    r"|timestamps|secrets|logs|prices) (?:must|should|go|live|belong|stay|are always)\b",
    forbids=r"\b(?:never|don't|dont|do not|not|no|stop|quit|avoid|without|instead of|rather than"
    r"|hate|forbidden|banned|off.limits)\b",
    for_the_task=r"\b(?:(?:this|that|these|those)(?! (?:repo|project|code ?base|team|week|sprint"
    r"|month|just|only|are|is|restate|\w+s\b))|it|them|yet|here(?<!we use )|right now|anything"
    r"|for now|line \d+|so far)\b",
    remarks=r"^(?:don't|dont|do not) (?:worry|bother|know|think|care|mind|see|understand|get|panic"
    r"|ask me why|forget|remember|have|need|overthink|sweat|stop|want|like|really|give up)\b"
    r"|\b(?:never ?mind|as always|better late|(?:i|i've|i'd|i have|it|it's|they|he|she|users?) "
    r"(?:almost |have |had )?(?:never|always) (?!want))|\b(?:says?|said|told me|claims?|used to)\b"
    r"(?<!i said)(?<!i say)|\b(?:why|whether|maybe|perhaps|might)\b"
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
    r"|(?:묻지|물어보지) 않고|허락 ?없이|(?:규칙|컨벤션|원칙)(?:이야|이에요|입니다|:)|선호해",
    instructs=r"지 ?(?:마|말아|말 것)\w{0,3}\W*$|(?:우리|저희|이 (?:프로젝트|레포|저장소)).*"
    r"(?:써|쓴다|씁니다|쓰고 있|쓰거든|사용해|사용합|사용한다)|(?:말고|대신) .*(?:써|사용해|쓰세요)"
    r"|로 (?:대답|답변|답)해",
    forbids=r"지 ?(?:마|말|않)|금지|안 ?(?:돼|써|씁)|말고|그만|없이",
    for_the_task=r"이번|아직|지금은|일단|여기|이 (?!프로젝트|레포|저장소)|그 |이거|그거|이건|그건",
    remarks=r"걱정|신경 ?쓰지|적(?:이|은)? ?없|왜|(?:실패|발생|에러가 나|느려|깨져|죽어|떠)\w*\W*$"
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
    r"|^(?:перестань|прекрати|хватит)(?:те)? \w+ть|^больше (?:так )?не \w+[йи]\b|^правило:",
    instructs=rf"^(?:не {_RUSSIAN_ORDER}|нельзя|избегай|никаких)"
    r"|\b(?:мы|у нас|в этом (?:проекте|репо\w*)) (?:не |только )?(?:использу|принято|пишем)"
    r"|^у нас (?:только )?[a-z][\w-]+(?:\W*$|, а не)|^используй.*(?:а не|вместо)"
    r"|^отвечай(?:те)? ",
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
    r"|不经我|所有.*(?:必须|都要)|我(?:更喜欢|偏好)",
    instructs=r"(?:^|[，,]|请)(?:不要|别|不许|不准)|(?:我们|这个项目|本项目)(?:项目|团队|这里)?"
    r"(?:都|只|统一|不)?使?用|^请?用.*(?:而不是|回答|回复)",
    forbids=r"不|别|禁止|严禁",
    for_the_task=r"这次|这里|这个(?!项目|仓库)|那个|这[些段行]|先(?:别|不)|现在|它|还没",
    remarks=r"担心|客气|忘了|着急|为什么|从来没|从没|不知道",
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
    r"|(?:確認|許可)(?:なし|なく|せず)|ルール(?:です|[:：])|のは?やめて|の方が好き",
    instructs=r"ないで(?:ください|下さい|ね)?\W*$|ないこと|(?:うち|私たち|この(?:プロジェクト"
    r"|リポジトリ)).*(?:使って|使い|使う)|(?:ではなく|じゃなくて?).*使って|語で(?:答え|回答|返答"
    r"|返事)",
    forbids=r"ない|禁止|厳禁|やめて|ではなく|じゃなく|ません",
    for_the_task=r"今回|まだ|ここ|この(?!プロジェクト|リポジトリ)|その|それ|これ(?!から)|今は|一旦",
    remarks=r"心配|気にしない|忘れないで|なぜ|どうして|ことがない|ありがとう",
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
    r"|consultar|mi permiso)\w*|prohibido|no vuelvas a|deben? (?:\w+ )?siempre)\b|^deja de \w+r\b"
    r"|^regla:",
    instructs=r"^(?:no (?:me )?(?:uses|utilices|hagas|pongas|añadas|agregues|toques|subas|escribas"
    r"|modifiques|edites|borres|ejecutes|cambies|incluyas|instales|dejes|guardes|metas)|evita"
    r"|nada de)\b|\b(?:usamos|utilizamos)\b|^usa .*(?:en (?:vez|lugar) de|, no )"
    r"|^resp[oó]nde(?:me)? en",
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
    r"|^hör (?:bitte )?auf,? |^regel:",
    instructs=r"^(?:(?:benutze?|verwende|nutze|schreibe?|mache?|füge) (?:bitte )?keine?\w*|vermeide"
    r"|keine? (?!ahnung|sorge|problem|eile|fehler)\w.* (?:in|im|für|mehr|verwenden|benutzen)\b)"
    r"|\b(?:wir (?:be)?nutzen|wir verwenden|(?:be)?nutzen wir|verwenden wir)\b"
    r"|^(?:benutze?|verwende|nutze|nimm) .*(?:statt|, nicht)|^antworte .*auf \w",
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
