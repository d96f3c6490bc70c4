"""Keywords alone, with no language set."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WordEmbedder, texts

from dreamwell import Dreamwell

# Each note, and queries that must find it first among all the others.
NOTES = {
    "登录前必须验证用户身份": ["用户身份", "用户", "验"],
    "明日は東京で会議があります": ["会議", "東京の会議"],
    "배포는 금요일에 하고 기록은 Notion에 남긴다": [
        "배포",
        "배포를",
        "Notion",
        unicodedata.normalize("NFD", "배포"),
    ],
    "집에 열쇠를 두고 왔다": ["집", "집은"],
    "ประชุมทีมทุกวันจันทร์ตอนเช้า": ["ประชุม", "วันจันทร์"],
    "Пароли меняем каждый квартал": ["пароль", "ПАРОЛЕЙ"],
    "Ёлку поставили в холле": ["елка"],
    "Le café ferme tôt": ["CAFE", "tot", "ｃａｆé"],
    "Die Häuser in der Straße sind verkauft": ["Haus", "STRASSE"],
    "Rechnungen bezahlen": ["Rechnungsnummer", "bezahlt"],
    "Toplantılar İstanbul ofisinde yapılır ve bir saat sürer": ["toplantı", "ISTANBUL", "ofis"],
    "Las reuniones de los lunes son en la oficina": ["reunión"],
    "किताबें मेज़ पर रखी हैं": ["किताब"],
    "الاجتماعات تعقد في المَكتب الرئيسي": ["اجتماع", "مكتب"],
    "Οι συναντήσεις γίνονται την Τρίτη": ["συνάντηση"],
    "Chúng tôi họp ở Đà Nẵng vào thứ hai": ["Đà Nẵng", "da nang"],
    "The nightly jobs are running slowly": ["job runs"],
    "Call getUserProfile from src/auth/login.py": ["user profile", "getuserprofile", "login.py"],
    "The parser is written in C++": ["C++"],
    "The client is written in C#": ["c#"],
    "Don't skip the tier1-test suite": ["don't", "don’t", "tier1-test AND x", "tier1"],
    "Ask IT for a badge 🎉": ["IT", "🎉"],
}


@pytest.fixture(scope="module")
def notes():
    with Dreamwell(":memory:", model="none", config={}) as well:
        well.remember_many({"text": text} for text in NOTES)
        yield well


@pytest.mark.parametrize(("query", "note"), [(q, note) for note, qs in NOTES.items() for q in qs])
def test_the_keyword_lane_finds_the_note(notes, query, note):
    hit = notes.recall(query)[0]
    assert hit.memory.text == note
    assert "keyword" in hit.why


@pytest.mark.parametrize("step", [1, -1])
def test_a_word_with_a_particle_beats_a_longer_word(well, step):
    well.remember_many({"text": text} for text in ["서울에서 일한다", "서울대를 졸업했다"][::step])
    assert texts(well.recall("서울")) == ["서울에서 일한다", "서울대를 졸업했다"]


def test_marks_are_part_of_a_word(well):
    well.remember_many({"text": text} for text in ["काम", "कम"])
    assert texts(well.recall("कम")) == ["कम"]


@pytest.mark.parametrize("query", ['"', "*", "%", "_", "src/a.py", "a\\b", "[x]", "NEAR(", "É?"])
def test_search_syntax_is_only_text(well, query):
    well.remember("plain words")
    memory = well.remember(f"see {query.lower()} there")
    assert [hit.memory for hit in well.recall(query)] == [memory]


@given(
    st.text(st.characters(), max_size=60) | st.text("\"'*-:^()AND OR\0\ud800년전в 1", max_size=30)
)
def test_no_query_is_an_error(notes, query):
    assert all(hit.memory.text in NOTES for hit in notes.recall(query))


@given(st.text(st.characters(codec="utf-8", categories=["L", "N", "M", "P", "Zs"]), min_size=1))
def test_any_text_finds_itself(text):
    with Dreamwell(":memory:", model="none", config={}) as well:
        text = f"{text} ."
        well.remember(text)
        assert texts(well.recall(text)) == [text]


def test_a_model_is_left_out_for_languages_it_does_not_know(open_well):
    model = WordEmbedder()
    model.languages = {"english"}
    well = open_well(model)
    well.remember("Die Häuser in der Straße sind verkauft", scope="de")
    well.remember("The houses are sold", scope="en")

    for query, language in [
        ("Пароли", "Russian"),
        ("Wer hat das Haus?", "German"),
        ("Haus", "German"),
    ]:
        result = well.recall(query, scope="de")
        assert "vector" not in result.lanes
        assert f"words does not know {language}" in result.notices[0]
    assert "vector" in well.recall("houses", scope="en").lanes
    assert model.queries == ["houses"]
