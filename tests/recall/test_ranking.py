import pytest
from support import WordEmbedder, texts


@pytest.fixture(params=["none", "minilm"])
def either(request, open_well):
    return open_well(request.param)


def converse(well, *turns, **fields):
    """Each turn is "Author: text"."""
    for turn in turns:
        author, _, text = turn.partition(": ")
        well.remember(text, author=author, **{"type": "conversation", "session": "s", **fields})


def test_an_exact_identifier_beats_its_look_alikes(either):
    either.remember("Retry the whole handshake when the gateway reports ERR_CONN_42 at start-up")
    codes = [n for n in (*range(99), 420) if n != 42]
    either.remember_many({"text": f"ERR_CONN_{n} after 42 tries"} for n in codes)
    hit = either.recall("ERR_CONN_42")[0]
    assert "ERR_CONN_42 " in hit.memory.text and "exact" in hit.why


def test_a_quoted_phrase_beats_its_words(either):
    either.remember("We compared several tools and in the end the blue green rollout won")
    either.remember_many({"text": f"green rollout {n}, blue"} for n in range(30))
    assert "won" in either.recall('"Blue green rollout"', limit=1)[0].memory.text


def test_the_substring_lane_reads_key_and_text_when_keywords_come_up_short(well):
    well.remember("Use A* for pathfinding")
    well.remember("nothing in common", key="cfg_0x1f")
    well.remember("to be or not to be")
    for query, start in [("FINDING", "Use"), ("0x1", "nothing"), ("or not to", "to be")]:
        result = well.recall(query)
        assert result[0].memory.text.startswith(start) and "substring" in result.lanes
    assert well.recall("pathfinding", limit=1).lanes == ["keyword"]


def test_tags_and_the_words_of_a_key_are_searched(well):
    memory = well.remember("Every Friday at ten", key="release-schedule", tags=["operations"])
    assert (
        well.recall("schedule of releases")[0].memory
        == well.recall("operation")[0].memory
        == memory
    )


def test_the_end_of_a_long_text_is_found_by_meaning(real):
    filler = "The quarterly budget was reviewed by the finance committee. " * 150
    long = real.remember(filler + "\n\n" + "Our puppy chewed the sofa and barked all night. " * 12)
    real.remember_many({"text": text} for text in ["Rent is due", "The train was late", "Buy milk"])
    assert real.recall("misbehaving dog")[0].memory == long


def test_the_answer_to_a_question_is_found_through_its_neighbour(well):
    chat = ["Ana: Hello", "Bo: Hi", "Ana: Nice weather", "Bo: Sure", "Ana: Which car did you buy?"]
    converse(well, *chat, "Bo: A red Volvo")
    converse(well, "Bo: Lunch was good", session="other")

    hit = well.recall("What car did Bo buy?")[0]

    assert hit.memory.text == "A red Volvo"
    assert hit.why["window"] > 0 < hit.why["answer"]


def test_neighbours_count_for_less_among_long_turns(well):
    def gain(scope, more):
        chat = [f"Ana: Hello.{more}", f"Ana: {more} Which car did you buy?", f"Bo: A Volvo.{more}"]
        converse(well, *chat, scope=scope)
        hits = well.recall("car", scope=scope)
        return next(hit for hit in hits if "Volvo" in hit.memory.text).why["answer"]

    paragraph = " ".join(f"word{n}" for n in range(40))
    assert 0 < gain("long", f" {paragraph}") < gain("short", "") / 2


@pytest.mark.parametrize(
    ("query", "dated", "plain"),
    [
        ("marathon", "She ran a marathon last week", "She ran a marathon quite well"),
        ("марафон", "Она вчера бежала марафон", "Она быстро бежала марафон"),
        ("마라톤", "어제 마라톤을 뛰었다", "빨리 마라톤을 뛰었다"),
    ],
)
def test_a_turn_that_says_when_comes_first(well, query, dated, plain):
    converse(well, f"Ana: {dated}", session="one")
    converse(well, f"Ana: {plain}", session="two")
    first, second = well.recall(query)
    assert first.memory.text == dated
    assert first.why["dated"] > 0 and "dated" not in second.why


def test_a_few_words_of_assent_lose_what_a_whole_thought_does_not(well):
    thought = "The marathon " + " ".join(f"word{n}" for n in range(20))
    converse(well, "Ana: Nice marathon", f"Bo: {thought}")
    shares = {hit.memory.text: hit.why.get("substance", 0) for hit in well.recall("marathon")}
    assert shares["Nice marathon"] < shares[thought] == 0


def test_facts_written_together_lend_each_other_nothing(well):
    converse(well, "Ana: Which car did you buy?", "Bo: A red Volvo", type="fact")
    assert texts(well.recall("car")) == ["Which car did you buy?"]


def test_a_clear_match_beats_its_neighbours_and_a_fact_holds_its_own(either):
    converse(either, "user: I need help", "assistant: Of course", "user: The VPN port is 1194")
    converse(either, "assistant: Noted", "user: I like my new desk")
    either.remember("My dentist is on Elm Street")
    assert texts(either.recall("VPN port"))[0] == "The VPN port is 1194"
    assert texts(either.recall("where is my dentist?"))[0] == "My dentist is on Elm Street"


@pytest.mark.parametrize(
    ("query", "author"),
    [
        ("What does Ana think of jazz?", "Ana Silva"),
        ("민수는 jazz", "민수"),
        ("What did I say about jazz?", "user"),
    ],
)
def test_the_speaker_that_a_query_names_comes_first(well, query, author):
    for name in ("Ana Silva", "민수", "user", "assistant"):
        converse(well, f"{name}: jazz is fine", session=name)
    assert well.recall(query)[0].memory.author == author


@pytest.mark.parametrize("phrase", ["last week", "지난주", "на прошлой неделе", "on 12 June"])
def test_a_time_phrase_boosts_but_does_not_filter(well, clock, phrase):
    well.remember("The deploy failed because the disk filled up", created_at=clock.ago(days=5))
    well.remember_many(
        {"text": f"deploy v{n}", "created_at": clock.ago(days=60)} for n in range(100)
    )
    result = well.recall(f"deploy {phrase}", limit=3)
    assert "disk" in result[0].memory.text and "time" in result[0].why
    assert len(result) == 3


def test_a_time_phrase_alone_finds_that_time(well, clock):
    well.remember("Painted the fence", created_at=clock.ago(days=1))
    well.remember("Fixed the roof", created_at=clock.ago(days=30))
    assert texts(well.recall("what happened yesterday?")) == ["Painted the fence"]
    assert texts(well.recall("yesterday", now=clock.ago(days=29)))[0] == "Fixed the roof"


@pytest.mark.parametrize("prior", ["importance", "use", "recency"])
def test_a_prior_breaks_a_tie(well, clock, prior):
    older = {"created_at": clock.ago(days=90 * (prior == "recency"))}
    favoured = well.remember("lunch alpha beta", importance=0.9 if prior == "importance" else 0.6)
    well.remember("lunch gamma delta", **older)
    if prior == "use":
        well.used(favoured.id)
    assert well.recall("lunch")[0].memory.id == favoured.id


def test_no_prior_buries_a_clear_match(either, clock):
    either.remember("The staging database password rotates", importance=0, created_at="2001-01-01")
    either.remember("The staging database is slow", importance=1, access_count=10**6, pinned=True)
    assert "password" in either.recall("staging database password")[0].memory.text


@pytest.mark.parametrize("query", ["which editor", "which editor do I use?"])
@pytest.mark.parametrize("editors", [("Vim", "Zed"), ("Zed", "Vim")])
def test_the_newer_of_two_near_equal_statements_comes_first(either, clock, query, editors):
    for name, importance in zip(editors, (1, 0), strict=True):
        either.remember(f"My editor is {name}", importance=importance)
        clock.advance(minutes=1)
    assert texts(either.recall(query, limit=1)) == [f"My editor is {editors[1]}"]
    assert texts(either.recall(f"editor {editors[0]}", limit=1)) == [f"My editor is {editors[0]}"]


def test_a_newer_statement_of_another_thing_is_not_lifted(real, clock):
    real.remember("The user likes dogs")
    clock.advance(days=1)
    real.remember("The user likes Python")
    assert texts(real.recall("which furry pets does the user like?"))[0] == "The user likes dogs"


def test_shares_add_up_and_results_repeat_exactly(hybrid, clock):
    converse(hybrid, *(f"{'AB'[n % 2]}: turn {n} on topic {n % 7}?" for n in range(90)))
    first, *again = (hybrid.recall("topic 3 today") for _ in range(3))
    clock.advance(minutes=5)

    assert again == [first, first] == [first, hybrid.recall("topic 3 today")]
    assert [hit.score for hit in first] == sorted((hit.score for hit in first), reverse=True)
    assert [sum(hit.why.values()) for hit in first] == pytest.approx([hit.score for hit in first])


@pytest.mark.parametrize("k", [60, 1])
def test_reciprocal_rank_fusion_is_a_setting(open_well, k):
    well = open_well(WordEmbedder(), recall={"fusion": "rrf"} | ({"rrf_k": 1} if k == 1 else {}))
    well.remember_many({"text": text} for text in ["red apple", "green pear"])
    first, second = well.recall("apple red")
    assert first.why == {"keyword": 1 / (k + 1), "vector": 1 / (k + 1)}
    assert second.why == {"vector": 1 / (k + 2)}


def test_deep_recall_attends_to_tokens(real):
    real.remember_many(
        {"text": t} for t in ["Our puppy sleeps indoors", "Taxes are due", "Buy milk"]
    )
    result = real.recall("where does the dog rest?", deep=True)
    assert result[0].memory.text == "Our puppy sleeps indoors"
    assert result[0].why["attention"] > 0 and not result.notices
