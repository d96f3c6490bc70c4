import pytest
from support import texts

from dreamwell import Dreamwell, InvalidInput
from dreamwell.settings import config_path, data_folder, load_settings


def test_the_default_store_is_made_in_the_data_folder(home):
    with Dreamwell(model="none") as well:
        well.remember("x")
    assert data_folder().is_relative_to(home)
    assert (data_folder() / "memory.db").is_file()


def test_flag_beats_variable_beats_file(shell, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("[memory.sqlite]\npath = 'file.db'\n")

    def store(*flags, variable=None):
        variables = {"DREAMWELL_DB": variable, "DREAMWELL_CONFIG": str(config)}
        return shell.json(*flags, "stats", env=variables)["store"]

    assert store().endswith("file.db")
    assert store(variable="variable.db").endswith("variable.db")
    assert store("--db", "flag.db", variable="variable.db").endswith("flag.db")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_default_file_is_read_and_a_variable_beats_it(monkeypatch, encoding):
    config_path().parent.mkdir(parents=True)
    config_path().write_bytes("[memory]\r\nmax_recall = 3\r\n".encode(encoding))
    assert load_settings()[0].max_recall == 3
    monkeypatch.setenv("DREAMWELL_MAX_RECALL", "4")
    assert load_settings()[0].max_recall == 4


def test_ignored_keys_get_a_notice_with_the_reason(caplog):
    config = {"kernel": {}, "memory": {"max_recal": 3, "sqlite": {"wal_mode": False}}}
    with Dreamwell(":memory:", model="none", config=config) as well:
        assert well.doctor().notices == caplog.messages
    assert caplog.messages == [
        "Settings outside [memory] are ignored: kernel.",
        "The setting memory.max_recal is ignored: did you mean max_recall?",
        "The setting memory.sqlite.wal_mode is ignored: the write-ahead log is always on.",
    ]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[memory]\nmax_recall = 'ten'", "memory.max_recall must be a whole number, not 'ten'"),
        ("[memory]\nmax_recall = 0", "between 1 and 1000"),
        ("[memory.recall]\nfusion = 'best'", "one of 'score', 'rrf'"),
        ("[memory.recall]\ndeadline_secs = nan", "at least"),
        ("memory = 3", "must be a table"),
        ("[memory", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_an_error_and_makes_no_store(tmp_path, path, toml, message):
    (config := tmp_path / "settings.toml").write_text(toml)
    with pytest.raises(InvalidInput, match=message):
        Dreamwell(path, config=config)
    assert not path.exists()


def test_max_recall_is_the_default_limit(open_well):
    well = open_well(max_recall=2)
    well.remember_many({"text": f"note {n}"} for n in range(5))
    assert (len(well.recall("note")), len(well.recall("note", limit=4))) == (2, 4)


def test_the_language_picks_the_stemmer_and_reindex_applies_it(well, open_well):
    well.remember("Haus gekauft")
    assert not well.recall("Häuser")
    german = open_well(language="de")
    german.reindex()
    assert texts(german.recall("Häuser")) == texts(well.recall("Häuser")) == ["Haus gekauft"]
