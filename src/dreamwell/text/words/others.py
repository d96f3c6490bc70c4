"""The few words that are known of other languages. One that gains rules gets a file of its own."""

STOP_WORDS_BY_LANGUAGE = {
    "german": """aber als am an auch auf aus bei bin bis das dass dem den der des die diese dieser
        du durch ein eine einem einen einer eines er es für gibt hat hatte haben ich ihr ihre im
        in ist jeden kann mein meine mit nach nicht noch nur oder sein seine sich sie sind über um
        und uns unser unsere viele vom von vor wann war waren warum was welche welchem welchen
        welcher welches wer werden wie wir wird wo wurde wurden zu zum zur""",
    "french": """à au aux avec c ce ces cette combien comment d dans de des du elle en est et
        était été il ils j je l la le les leur lui mais mon ne nos notre nous on ont ou où par pas
        pour pourquoi qu quand que quel quelle quelles quels qui quoi sa se ses son sont sur un
        une vous""",
    "spanish": """a al cada como cómo con cuál cuáles cuando cuándo cuántas cuántos de del donde
        dónde el él ella en entre era es esta está este fue fueron ha han hay la las le lo los más
        me mi muy no nos nuestro o para pero por que qué quién se ser son su sus también tiene un
        una y ya yo""",
    "portuguese": """a ao aos as às com como da das de do dos e é ela ele em entre era está eu foi
        foram há isso mais mas meu minha na nas não no nos nós o onde os ou para pela pelo por
        qual quando quantos que quem são se seu sua também tem um uma você""",
    "italian": """a al alla anche che chi ci come con cosa d da dal dei del dell della delle di
        dove e è era gli ha hanno ho i il in io l la le lo ma mio nel nella noi non ogni per
        perché più quale quando quanti questa questo si sono su sul un una uno""",
    "dutch": """aan als bij dat de deze die dit door een elke en er heb hebben heeft het hij hoe
        hoeveel ik in is je maar met mijn naar niet nog of om ons onze ook op te uit van voor waar
        wanneer was wat we welke werd wie wij worden wordt ze zijn""",
    "turkish": """ama ben benim bir biz bu çok da daha de değil diye en gibi göre hangi hangisi
        her için ile ise kaç kadar ki kim kimdir mi mı mu mü nasıl ne neden nedir nerede o olan
        olarak sen sonra şu tarafından var ve veya ya yok""",
    "romanian": """a acest această al ale au ca când care câte câți ce cea cel cine cu cum dar de
        din după ei el era este fost în între la le lui mai nu o pe pentru prin s sau să se sunt
        și un unde unei unui""",
    "swedish": """är att av de den det där efter en ett från för han har hon hur i inte jag kan
        med men min när och om på sig ska som till vad var varje vem vi vilka vilken""",
    "danish": """af at av blev de den der det du efter en er et for fra han har hun hva hvad hvem
        hver hvilken hvor hvordan i ikke jeg kan med men min når og om på sig skal som til var
        vi""",
    "finnish": """ei että he hän ja joka jos kanssa kuin kuinka kuka kun me mikä milloin minun
        minä missä mitä mutta myös ne niin olen oli on ovat se sen sinä tai tämä""",
    "polish": """a ale by był była było co czy dla do gdzie i ich ile jak jaki jest jestem już
        kiedy kto która które który ma mój na nie o od oraz po przez są się ten to w we z za ze
        że""",
    "czech": """a ale by byl byla bylo co do i jak jako jaký je jsem jsme jsou k kde kdo kdy kolik
        která které který má můj na nebo o od po pro při s se si to u v ve z za ze že""",
    "hungarian": """a az azt be csak de egy el én és ez ezt hány hogy hogyan hol is ki kell már
        meg mely melyik mi mikor minden mint nem vagy van volt""",
    "indonesian": """ada adalah akan apa atau bagaimana berapa dalam dan dari dengan di ia ini itu
        juga kami kapan ke kita mana oleh pada saya sebagai setiap siapa sudah telah tidak untuk
        yang""",
    "vietnamese": """ai bao bị các cho có của cũng đã đâu để đến đó được gì khi không là một nào
        này nhiêu những ở sẽ thì tôi trong từ và vào về với""",
    "greek": """από για δεν είναι ένα ήταν η θα και με μια να ο οι ποια ποιο ποιος πόσα πότε που
        πού πώς σε στα στη στην στο τα τη την της τι τις το τον του τους των""",
    "arabic": """أن أو أي أين إلى إن التي الذي الذين بعد بين تم ذلك على عن في قد كان كانت كل كم
        كيف لا لم لماذا ما ماذا متى مع من هذا هذه هل هو هي و""",
    "persian": "آن از است این با برای بود به چه در را شد که ما من می و یک",
    "hindi": """इस उस एक और कब कर का कि कितने किया किस की के कैसे को कौन क्या कहाँ गया जो तो था थी थे
        ने पर भी मैं में यह लिए वह से हम ही हुआ है हैं हो""",
}
UNSTEMMED_CHATTER = """好 好的 是的 谢谢 继续 请继续 可以 不对 再试一次 はい いいえ
    ありがとう ありがとうございます 続けて 了解 お願いします"""
FIRST_PERSON = r"\b(?:ich|je|yo)\b|我|私"
SECOND_PERSON = "你"
ANNOUNCES = (
    r"\b(?:lass mich (?!wissen)|ich (?:schaue|prüfe|sehe mir)|déjame (?!saber)"
    r"|voy a (?:revisar|comprobar|ejecutar|buscar|leer|probar|verificar))"
    r"|让我|我来|我先|てみます|確認します|実行します"
)
ASKS_ADVICE = r"\b(?:empf[ie]+hl\w*|kannst du|sollte?|recomi?end\w+|puedes|debería)\b|推荐|おすすめ"
STILL_FAILS = r"\b(?:immer noch|sigue|todavía|mismo error)\b|还是|仍然|继续|まだ|続けて"
RESUMES = (
    r"wo waren wir|was haben wir .{0,20}gemacht|dónde (?:nos quedamos|lo dejamos)|qué hicimos"
    r"|做到哪|进行到哪|(?:昨天|上次).{0,4}(?:做了|干了)(?:什么|啥)|どこまで(?:やっ|進)|(?:昨日|前回).{0,3}何を"
)
GOES_ON = r"\b(?:weiter(?:machen)?|contin[uú]a|sigamos)\b|继续|続けて|続き"
LEFT_TO_DO = (
    r"\b(?:noch (?:zu tun|offen)|nächste schritte|pendientes?|falta|próximos pasos)\b"
    r"|待办|还需要|剩余|下一步|残り|残って|次のステップ|未対応"
)
# German, French and Spanish, where they differ from English.
MONTH_NAMES = "ene, fév fev, mär mrz, avr abr, mai, juin, juil, aoû aou ago, , okt, , dez déc dic"
YES, NO = "wahr ja vrai oui sí si", "falsch nein faux non"
