"""The tables, and the numbered migrations that lead to them."""

import apsw

from dreamwell.errors import StoreError
from dreamwell.progress import migrating

APPLICATION_ID = 0x4452574C  # "DRWL"

# Append only: a released migration never changes. `user_version` counts those applied.
MIGRATIONS = (
    """
    CREATE TABLE memories (
        number INTEGER PRIMARY KEY,
        -- What ranking reads comes first, so that it never has to page in a long text.
        length INTEGER NOT NULL,
        place INTEGER NOT NULL,
        language TEXT NOT NULL,
        traits INTEGER NOT NULL,
        fingerprint INTEGER,
        labels TEXT NOT NULL,
        id TEXT NOT NULL UNIQUE,
        scope TEXT NOT NULL,
        key TEXT,
        type TEXT NOT NULL,
        type_guessed INTEGER NOT NULL,
        state TEXT NOT NULL,
        replaced_by TEXT,
        importance REAL NOT NULL,
        pinned INTEGER NOT NULL,
        tier TEXT NOT NULL,
        protection TEXT NOT NULL,
        access_count INTEGER NOT NULL,
        centrality REAL NOT NULL,
        session TEXT,
        author TEXT,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        accessed_at INTEGER,
        expires_at INTEGER,
        source TEXT,
        tags TEXT NOT NULL,
        metadata TEXT NOT NULL,
        text TEXT NOT NULL
    ) STRICT;
    CREATE INDEX memories_by_scope ON memories (scope);
    CREATE INDEX memories_by_time ON memories (scope, created_at);
    CREATE UNIQUE INDEX memories_by_key ON memories (scope, key) WHERE key IS NOT NULL;
    CREATE INDEX memories_by_fingerprint ON memories (fingerprint) WHERE key IS NULL;
    CREATE INDEX lessons_by_scope ON memories (scope) WHERE type IN ('lesson', 'attempt');
    CREATE INDEX memories_by_place ON memories (place) WHERE place > 0;
    CREATE INDEX memories_by_successor ON memories (replaced_by) WHERE replaced_by IS NOT NULL;

    CREATE TABLE revisions (
        number INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        at INTEGER NOT NULL,
        change TEXT NOT NULL,
        before TEXT NOT NULL
    ) STRICT;
    CREATE INDEX revisions_by_memory ON revisions (number);

    CREATE TABLE threads (
        thread INTEGER PRIMARY KEY,
        scope TEXT NOT NULL,
        session TEXT NOT NULL,
        UNIQUE (scope, session)
    ) STRICT;

    CREATE TABLE totals (
        scope TEXT NOT NULL,
        language TEXT NOT NULL,
        memories INTEGER NOT NULL,
        length INTEGER NOT NULL,
        PRIMARY KEY (scope, language)
    ) STRICT, WITHOUT ROWID;

    CREATE TABLE terms (
        number INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        terms TEXT NOT NULL
    ) STRICT;
    -- Terms are made in Python; the tokenizer only has to split them at spaces.
    CREATE VIRTUAL TABLE terms_index USING fts5 (
        terms, content = terms, content_rowid = number, columnsize = 0,
        tokenize = "ascii tokenchars '!""#$%&''()*+,-./:;<=>?@[\\]^_`{|}~'"
    );
    CREATE VIRTUAL TABLE term_instances USING fts5vocab (terms_index, instance);

    CREATE TABLE models (
        model INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        width INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE vectors (
        number INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        model INTEGER NOT NULL,
        chunk INTEGER NOT NULL,
        digest INTEGER NOT NULL,
        vector BLOB NOT NULL,
        UNIQUE (number, model, chunk)
    ) STRICT;
    CREATE INDEX vectors_by_digest ON vectors (digest);

    CREATE TABLE ledger (
        entry INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        about TEXT NOT NULL,
        value TEXT NOT NULL,
        UNIQUE (kind, scope, key)
    ) STRICT;
    CREATE TABLE ledger_subjects (
        id TEXT NOT NULL,
        entry INTEGER NOT NULL REFERENCES ledger ON DELETE CASCADE,
        PRIMARY KEY (id, entry)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX ledger_subjects_by_entry ON ledger_subjects (entry);

    -- A null number means that anything may have changed.
    CREATE TABLE changes (position INTEGER PRIMARY KEY, number INTEGER) STRICT;
    """,
    """
    ALTER TABLE memories ADD COLUMN reworded_at INTEGER;
    -- A rewrite that gave a date of its own moved `created_at`, and then that is when it was said.
    UPDATE memories SET reworded_at = (
        SELECT iif(
            abs(unixepoch(before ->> 'created_at') - memories.created_at / 1000000) <= 1, at, NULL
        ) FROM revisions r WHERE r.number = memories.number
        AND json_valid(before) AND before ->> 'text' != memories.text
        ORDER BY r.rowid DESC LIMIT 1
    ) WHERE number IN (SELECT number FROM revisions);

    -- The turns that a memory cites, or cited before it was reworded, become its sources.
    WITH citing (id, scope, cites, reworded) AS (
        SELECT id, scope, metadata -> 'cites', 0 FROM memories
        WHERE instr(metadata, '"cites":[') AND json_valid(metadata) AND source IS NOT 'dream'
        UNION ALL
        SELECT id, scope, before -> '$.metadata.cites', 1
        FROM revisions JOIN memories USING (number)
        WHERE instr(before, '"cites":[') AND json_valid(before) AND before ->> 'text' != text
    )
    INSERT INTO ledger (kind, scope, key, about, value)
    SELECT 'source', c.scope, c.id || ' ' || turn.id, json_array(c.id, turn.id), json_object(
        'says', json(iif(min(json_array_length(cites)) <= 4, 'true', 'false')),
        'reworded', json(iif(max(reworded), 'true', 'false'))
    ) FROM citing c CROSS JOIN json_each(cites) cited
    CROSS JOIN memories turn ON turn.id = cited.value
    WHERE +turn.scope = c.scope AND turn.type = 'conversation' GROUP BY c.id, turn.id
    ON CONFLICT DO NOTHING;
    INSERT OR IGNORE INTO ledger_subjects
    SELECT subject.value, entry FROM ledger, json_each(about) subject WHERE kind = 'source';

    -- "*" stood for a whole scope, but is also an id that a caller may choose.
    UPDATE ledger SET about = '[]' WHERE kind IN ('shown', 'dream-roster', 'topics', 'topic-index');
    DELETE FROM ledger_subjects
    WHERE id = '*' AND (SELECT about FROM ledger WHERE entry = ledger_subjects.entry) = '[]';

    -- Partial in name only, so that no query within a scope is tempted to take it.
    CREATE INDEX memories_by_age ON memories (created_at) WHERE length >= 0;
    CREATE INDEX memories_by_session ON memories (scope, session) WHERE session IS NOT NULL;
    CREATE INDEX memories_by_standing
        ON memories (scope, pinned, tier, type, importance, created_at)
        WHERE state = 'live' AND type != 'conversation';
    -- The label of the tag `rule`.
    CREATE INDEX rules_by_scope ON memories (scope) WHERE instr(labels, '=f4cbcd7983829d99');

    -- A copy of the file comes to the same positions by other changes, but not to the same marks.
    ALTER TABLE changes ADD COLUMN mark INTEGER;
    UPDATE changes SET mark = random();

    CREATE TABLE stamps (
        name TEXT NOT NULL UNIQUE,
        scopes TEXT NOT NULL,
        origin TEXT NOT NULL,
        written INTEGER NOT NULL,
        serial INTEGER,
        value TEXT NOT NULL
    ) STRICT;
    CREATE INDEX stamps_in_order ON stamps (serial, written);

    INSERT INTO ledger (kind, scope, key, about, value)
    SELECT 'stale terms', '', '', '[]', 'true' WHERE EXISTS (SELECT 1 FROM memories);

    -- Whoever installed the hooks of format 1 has not agreed to a record of commands.
    INSERT INTO ledger (kind, scope, key, about, value)
    SELECT 'commands-switch', '', '', '[]', 'false' WHERE EXISTS (SELECT 1 FROM memories);
    """,
)


def format_version(connection: apsw.Connection, location: str) -> int:
    """0 for an empty database. Refuses one that is not ours to touch."""
    application, version, objects = connection.execute(
        """SELECT *, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version"""
    ).get
    if application != APPLICATION_ID and (application or version or objects):
        raise StoreError(
            f"{location} is another program's database; choose another path for the store, and "
            f"bring this one in with `dreamwell import {location}`."
        )
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{location} has format {version}, newer than the {len(MIGRATIONS)} that this release "
            "reads; upgrade Dreamwell."
        )
    return int(version)


def migrate(connection: apsw.Connection, location: str) -> None:
    """Inside a write transaction, since another process may be doing the same."""
    with migrating(version := format_version(connection, location)):
        for migration in MIGRATIONS[version:]:
            connection.execute(migration)
    connection.execute(
        f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {len(MIGRATIONS)}"
    )
