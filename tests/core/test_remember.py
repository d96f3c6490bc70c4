import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from support import texts

from dreamwell import InvalidInput, NotFound

TOKEN = "ghp_" + "aB3dE" * 7 + "z"


def test_every_field_comes_back_as_given(well):
    fields = {
        "scope": "project:shop",
        "key": "deploy",
        "type": "decision",
        "tags": ["ops", "Đà Nẵng"],
        "metadata": {"n": 1, "big": 2**70, "nested": {"list": [1.5, None, True]}},
        "source": "wiki",
        "importance": 0.25,
        "pinned": True,
        "tier": "cold",
        "protection": "high",
        "session": "s1",
        "author": "Ana",
        "created_at": datetime(2020, 1, 2, 3, 4, 5, 678, tzinfo=UTC),
        "expires_at": datetime(2999, 1, 1, tzinfo=UTC),
    }
    text = "  We deploy\r\non Fridays 🎉\t"
    memory = well.remember(text, **fields)

    assert well.get(memory.id) == memory == well.get(key="deploy", scope="project:shop")
    assert memory.text == text
    assert {name: getattr(memory, name) for name in fields} == fields


def test_defaults(well, clock):
    memory = well.remember("Water boils at 100 degrees")
    assert (memory.scope, memory.type, memory.state) == ("global", "fact", "live")
    assert memory.created_at == memory.updated_at == clock.now
    assert (memory.access_count, memory.accessed_at, memory.notices) == (0, None, ())


def test_ids_are_short_and_sort_by_time(well):
    ids = [well.remember(f"note {n}").id for n in range(30)]
    assert ids == sorted(set(ids))
    assert {len(id) for id in ids} == {16}


@pytest.mark.parametrize(
    "given",
    [
        "2026-03-14T09:00:00+09:00",
        "2026-03-14",
        "2026-03-14 00:00",
        "2026-03-14t00:00:00.000000001z",
        date(2026, 3, 14),
        datetime(2026, 3, 13, 19, tzinfo=timezone(timedelta(hours=-5))),
    ],
)
def test_times_become_utc(well, given):
    assert well.remember("x", created_at=given).to_json()["created_at"] == "2026-03-14T00:00:00Z"


def test_the_same_text_three_times_is_one_reinforced_memory(well):
    ids = {well.remember("Dogs descend from wolves").id for _ in range(3)}
    [memory] = well.list()
    assert ids == {memory.id}
    assert memory.access_count == 2


def test_case_spacing_and_unicode_form_do_not_make_another_memory(well):
    first = well.remember("Le café  ferme tôt", tags=["a"])
    again = well.remember(unicodedata.normalize("NFD", " LE CAFÉ ferme\ntôt"), tags=["b"])
    assert (again.id, again.text, again.tags) == (first.id, first.text, ["a", "b"])


@pytest.mark.parametrize(
    ("one", "other"),
    [("Port is 8080", "Port is 8081"), ("x is 10²", "x is 102"), ("año", "ano"), ("ok", "ok?")],
)
def test_different_texts_stay_apart(well, one, other):
    assert well.remember(one).id != well.remember(other).id


def test_scopes_keys_and_dedupe_off_keep_equal_texts_apart(well):
    variations = [{}, {"scope": "other"}, {"key": "a"}, {"key": "b"}, {"dedupe": False}]
    assert len({well.remember("same", **each).id for each in variations}) == len(variations)


def test_every_turn_of_a_conversation_is_kept_in_order(well):
    said = [text for n in range(5) for text in (f"Here is part {n}.", "Thanks!")]
    well.remember_messages([{"role": "user", "content": text} for text in said], session="s")
    assert texts(well.list(session="s")) == said


def test_a_key_updates_its_memory_and_keeps_the_old_text(well, clock):
    first = well.remember("Port is 8080", key="port", tags=["net"])
    clock.advance(days=1)
    second = well.remember("Port is 9090", key="port")

    assert (second.id, second.tags, second.created_at) == (first.id, ["net"], first.created_at)
    assert second.updated_at == clock.now
    assert texts(well.history(first.id)) == ["Port is 8080", "Port is 9090"]
    assert not well.recall("8080")


@pytest.mark.parametrize("key", [None, "k"])
def test_writing_again_revives_what_was_forgotten_or_has_expired(well, clock, key):
    memory = well.remember("The gate code is blue", key=key, expires_at=clock.now)
    well.forget(memory.id)
    assert well.remember("The gate code is blue", key=key).id == memory.id
    assert texts(well.list()) == [memory.text]


def test_replaces_supersedes_and_stays_in_the_scope(well):
    old = well.remember("My editor is Vim", scope="me")
    new = well.remember("My editor is Zed", replaces=old.id)

    assert new.scope == "me"
    assert (well.get(old.id).state, well.get(old.id).replaced_by) == ("superseded", new.id)
    assert texts(well.recall("editor")) == ["My editor is Zed"]
    assert texts(well.recall("editor", state="superseded")) == ["My editor is Vim"]


def test_going_back_to_a_replaced_text_is_a_new_memory(well):
    vim = well.remember("My editor is Vim")
    zed = well.remember("My editor is Zed", replaces=vim.id)
    again = well.remember("My editor is Vim", replaces=zed.id)
    assert [memory.id for memory in well.list()] == [again.id] != [vim.id]


def test_a_memory_cannot_replace_itself_away(well):
    memory = well.remember("Still true")
    assert well.remember("still true", replaces=memory.id).state == "live"
    assert well.get(memory.id).state == "live"


def test_replacing_an_unknown_id_stores_nothing(well):
    with pytest.raises(NotFound, match="nope"):
        well.remember("new", replaces="nope")
    assert not list(well.list())


def test_an_expired_memory_is_hidden_until_asked_for(well, clock):
    memory = well.remember("The office is closed", expires_at=clock.now + timedelta(days=1))
    assert well.recall("office") and well.recall("office")
    clock.advance(days=1)
    assert not well.recall("office")
    assert (well.stats()["memories"], well.stats()["expired"]) == (0, 1)
    assert texts(well.list(state="all")) == [memory.text]
    assert well.restore(memory.id).expires_at is None


@pytest.mark.parametrize(
    ("text", "type"),
    [
        ("I prefer tabs", "preference"),
        ("We decided to drop Redis", "decision"),
        ("My name is Ana", "user_profile"),
        ("Always run the linter first", "skill"),
        ("Released version 2 to customers", "episode"),
        ("The sky is blue", "fact"),
        ("탭을 선호한다", "preference"),
        ("Мы решили отказаться от Redis", "decision"),
    ],
)
def test_the_type_is_guessed_only_when_omitted(well, text, type):
    guessed, given = well.remember(text), well.remember(text, scope="other", type="knowledge")
    assert (guessed.type, guessed.type_guessed) == (type, True)
    assert (given.type, given.type_guessed) == ("knowledge", False)


def test_secrets_are_masked_everywhere_and_the_caller_is_told(well):
    memory = well.remember(
        f"use {TOKEN} for CI", tags=[TOKEN], metadata={"a": [{TOKEN: TOKEN}]}, source=TOKEN
    )
    assert memory.text == "use [masked GitHub token] for CI"
    assert TOKEN not in repr(well.get(memory.id))
    assert memory.notices == ("Masked before storing: GitHub token.",)
    assert TOKEN not in repr(well.update(memory.id, f"now {TOKEN}"))
    assert well.remember_many([{"text": f"bulk {TOKEN}"}]).notices == list(memory.notices)


def test_masking_can_be_turned_off(well, open_well):
    assert well.remember(TOKEN, mask=False).text == TOKEN
    assert open_well(mask_secrets=False).remember(f"x {TOKEN}").text == f"x {TOKEN}"


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {}


BAD_INPUT = {
    "blank": ({"text": " \n"}, "blank"),
    "not text": ({"text": 7}, "must be a string"),
    "surrogate": ({"text": "a\udcff"}, "not valid Unicode"),
    "long text": ({"text": "é" * (2**19 + 1)}, "1,048,578 bytes, over the limit of 1,048,576"),
    "importance": ({"importance": 7}, "from 0 to 1, not 7"),
    "nan": ({"importance": float("nan")}, "from 0 to 1"),
    "type": ({"type": "rumour"}, "Unknown type 'rumour'; use one of fact"),
    "date": ({"created_at": "the other day"}, "Cannot read created_at 'the other day'"),
    "no such day": ({"expires_at": "2026-02-30"}, "Cannot read expires_at"),
    "empty scope": ({"scope": ""}, "non-empty"),
    "long key": ({"key": "k" * 513}, "513 characters, over the limit of 512"),
    "many tags": ({"tags": [str(n) for n in range(101)]}, "101 tags, over the limit of 100"),
    "tag": ({"tags": [1]}, "tag must be"),
    "metadata": ({"metadata": [1]}, "JSON object"),
    "big metadata": ({"metadata": {"a": "x" * 2**16}}, "over the limit of 65,536"),
    "deep metadata": ({"metadata": nested(33)}, "32 levels"),
    "odd metadata": ({"metadata": {"a": {1, 2}}}, "not JSON"),
    "misspelt": ({"tag": "ops"}, "did you mean tags"),
    "pinned": ({"pinned": "no"}, "true or false"),
}


@pytest.mark.parametrize(("fields", "message"), BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_is_named_and_changes_nothing(well, fields, message):
    kept = well.remember("kept")
    with pytest.raises(InvalidInput, match=message):
        well.remember(**{"text": "fine", **fields})
    with pytest.raises(InvalidInput, match=message):
        well.update(kept.id, **fields)
    assert list(well.list()) == [kept]


def test_values_at_the_limits_are_taken(well):
    text = "lorem ipsum " * 87_380 + "findable-ending!"
    tags = [str(n).ljust(512, "t") for n in range(100)]
    memory = well.remember(text, key="k" * 512, tags=tags, metadata=nested(32))
    assert len(text.encode()) == 2**20
    assert [hit.memory for hit in well.recall("findable")] == [memory]


def test_remember_many_counts_and_goes_on_past_a_bad_record(well):
    records = [{"text": "a", "key": "k"}, {"text": "b", "key": "k"}, {"text": "c"}, {"text": "C"}]
    counts = well.remember_many(iter([*records, {"text": ""}, "d", {"text": "e", "replaces": "x"}]))

    assert (counts.created, counts.updated, counts.skipped, counts["failed"]) == (2, 1, 1, 3)
    assert [error.partition(":")[0] for error in counts.errors] == [
        f"record {n}" for n in (5, 6, 7)
    ]
    assert texts(well.list()) == ["b", "c"]


def test_remember_many_streams_and_keeps_what_came_before_a_failing_source(well):
    def source():
        yield from ({"text": f"note {n}"} for n in range(1500))
        assert well.stats()["memories"] == 1000
        raise OSError("the source broke")

    with pytest.raises(OSError, match="broke"):
        well.remember_many(source())
    assert well.stats()["memories"] == 1500


def test_messages_become_turns_and_extracted_facts_cite_them(well):
    messages = [
        {"role": "user", "content": "I moved to Oslo"},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": [{"type": "text", "text": "Noted"}, {"type": "image"}]},
    ]
    facts = ["The user lives in Oslo", {"text": "The assistant took note", "turns": [2]}]
    *turns, home, note = well.remember_messages(messages, scope="u", extract=lambda _: facts)

    assert [(t.author, t.text) for t in turns] == [
        ("user", "I moved to Oslo"),
        ("assistant", "Noted"),
    ]
    assert {t.type for t in turns} == {"conversation"}
    assert len({each.session for each in (*turns, home)} - {None}) == 1
    assert home.metadata == {"cites": [turn.id for turn in turns]}
    assert (note.scope, note.metadata) == ("u", {"cites": [turns[1].id]})


def test_one_bad_message_stores_none(well):
    with pytest.raises(InvalidInput, match='Message 2 has no "role"'):
        well.remember_messages([{"role": "user", "content": "a"}, {"content": "b"}])
    assert not list(well.list())
