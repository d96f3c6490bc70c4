"""The tables, and the numbered migrations that lead to them."""

from psycopg import errors

from dreamwell.errors import StoreError
from dreamwell.progress import migrating
from dreamwell.store.postgres.address import Address
from dreamwell.store.postgres.connections import Connection

_MIGRATING = 0x4452574C  # "DRWL": the advisory lock, one for all schemas since they share pgvector
_LEAST_PGVECTOR = (0, 8)  # the first whose filtered searches go on until they fill their limit

# Append only: a released migration never changes. `format.version` counts those applied.
MIGRATIONS = (
    """
    CREATE TABLE format (version integer NOT NULL);
    INSERT INTO format VALUES (0);

    -- Two names together can be too long for an index entry. Ids also rise with time, and in
    -- their own order all writers would meet on the index's last page, and conflict.
    CREATE FUNCTION digest_of(text) RETURNS bytea IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE plpgsql AS $$ BEGIN RETURN sha256(convert_to($1, 'UTF8')); END $$;

    CREATE SEQUENCE numbers;
    CREATE SEQUENCE threads;
    CREATE TABLE memories (
        scope text COLLATE "C" NOT NULL,
        number bigint NOT NULL,
        place bigint NOT NULL,
        fingerprint bigint,
        created_at bigint NOT NULL,
        updated_at bigint NOT NULL,
        accessed_at bigint,
        expires_at bigint,
        importance double precision NOT NULL,
        centrality double precision NOT NULL,
        access_count bigint NOT NULL,
        length integer NOT NULL,
        traits integer NOT NULL,
        type_guessed boolean NOT NULL,
        pinned boolean NOT NULL,
        type text NOT NULL,
        state text NOT NULL,
        tier text NOT NULL,
        protection text NOT NULL,
        language text NOT NULL,
        labels text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        key text COLLATE "C",
        replaced_by text COLLATE "C",
        session text COLLATE "C",
        author text COLLATE "C",
        source text,
        tags text NOT NULL,
        metadata text NOT NULL,
        text text COLLATE "C" NOT NULL,
        PRIMARY KEY (scope, number)
    ) WITH (fillfactor = 85);
    CREATE UNIQUE INDEX memories_by_key ON memories (scope, digest_of(key)) WHERE key IS NOT NULL;
    CREATE INDEX memories_by_time ON memories (scope, created_at, number);
    CREATE INDEX memories_by_fingerprint ON memories (scope, fingerprint) WHERE key IS NULL;
    CREATE INDEX memories_by_session ON memories (scope, digest_of(session), place);
    CREATE INDEX lessons ON memories (scope, type, number) WHERE type IN ('lesson', 'attempt');
    -- For look-ups that come without a scope. None is unique, so each may be local to a shard.
    -- Ids stay unique because a writer reads an id before it adds one, and is serializable.
    CREATE INDEX memories_by_id ON memories (digest_of(id));
    CREATE INDEX memories_by_number ON memories (number);
    CREATE INDEX memories_by_place ON memories (place) WHERE place > 0;
    CREATE INDEX memories_by_successor ON memories (replaced_by) WHERE replaced_by IS NOT NULL;

    CREATE TABLE revisions (
        scope text COLLATE "C" NOT NULL,
        number bigint NOT NULL,
        revision bigserial,
        at bigint NOT NULL,
        change text NOT NULL,
        before text NOT NULL,
        PRIMARY KEY (scope, number, revision)
    );

    CREATE TABLE terms (
        scope text COLLATE "C" NOT NULL,
        number bigint NOT NULL,
        terms text[] COLLATE "C" NOT NULL,
        PRIMARY KEY (scope, number)
    );
    -- Every search reads the whole pending list, so it is kept short.
    CREATE INDEX terms_index ON terms USING gin ((ARRAY[scope]), terms)
    WITH (gin_pending_list_limit = 256);

    CREATE TABLE models (
        model serial PRIMARY KEY,
        name text NOT NULL UNIQUE,
        width integer NOT NULL
    );
    -- Each model gets an HNSW index of its own, since an index needs one width.
    CREATE TABLE vectors (
        scope text COLLATE "C" NOT NULL,
        number bigint NOT NULL,
        model integer NOT NULL,
        chunk integer NOT NULL,
        digest bigint NOT NULL,
        vector vector NOT NULL,
        PRIMARY KEY (scope, number, model, chunk)
    );
    CREATE INDEX vectors_by_digest ON vectors (digest);
    CREATE INDEX vectors_by_lot ON vectors (scope, (number % 1000003 * 618034 % 1000003))
    WHERE chunk = 0;

    -- A count is the sum of its slots, so that writers to one scope seldom want the same row.
    CREATE TABLE totals (
        scope text COLLATE "C" NOT NULL,
        language text NOT NULL,
        slot integer NOT NULL DEFAULT pg_backend_pid() % 16,
        memories bigint NOT NULL,
        length bigint NOT NULL,
        PRIMARY KEY (scope, language, slot)
    ) WITH (fillfactor = 50);
    CREATE TABLE embedded (
        scope text COLLATE "C" NOT NULL,
        model integer NOT NULL,
        slot integer NOT NULL DEFAULT pg_backend_pid() % 16,
        memories bigint NOT NULL,
        PRIMARY KEY (scope, model, slot)
    ) WITH (fillfactor = 50);

    CREATE TABLE ledger (
        scope text COLLATE "C" NOT NULL,
        kind text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        about text[] COLLATE "C" NOT NULL,
        value text NOT NULL
    );
    CREATE UNIQUE INDEX ledger_by_key ON ledger (scope, kind, digest_of(key));
    CREATE INDEX ledger_by_kind ON ledger (kind, scope, left(key, 64));
    CREATE INDEX ledger_by_subject ON ledger USING gin (about) WITH (fastupdate = off);

    -- A null among the numbers means that anything may have changed.
    CREATE TABLE changes (
        scope bigint NOT NULL,
        xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
        at timestamptz NOT NULL DEFAULT now(),
        numbers bigint[] NOT NULL
    );
    CREATE INDEX changes_by_scope ON changes (scope, xid);
    CREATE INDEX changes_by_transaction ON changes (xid);
    CREATE INDEX changes_by_time ON changes (at);

    CREATE TABLE receipts (
        receipt uuid PRIMARY KEY,
        committed boolean NOT NULL,
        at timestamptz NOT NULL DEFAULT now()
    );
    CREATE INDEX receipts_by_time ON receipts (at);

    -- Statistics are samples of a column, and would outlive an erasure.
    ALTER TABLE memories ALTER text SET STATISTICS 0, ALTER key SET STATISTICS 0,
        ALTER tags SET STATISTICS 0, ALTER metadata SET STATISTICS 0, ALTER source SET STATISTICS 0,
        ALTER session SET STATISTICS 0, ALTER author SET STATISTICS 0;
    ALTER TABLE revisions ALTER before SET STATISTICS 0;
    ALTER TABLE terms ALTER terms SET STATISTICS 0;
    ALTER TABLE ledger ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0;
    ALTER INDEX ledger_by_kind ALTER 3 SET STATISTICS 0;
    """,
    r"""
    ALTER TABLE memories ADD COLUMN reworded_at bigint;
    -- PostgreSQL's JSON functions refuse NUL, which `rows.escaped` spells otherwise in a text.
    CREATE TEMPORARY TABLE rewordings ON COMMIT DROP AS
    SELECT scope, number, id, revision, at, created_at, old FROM revisions
    JOIN memories USING (scope, number),
    LATERAL (SELECT replace(before, '\u0000', '\uffff0')::jsonb AS old) parsed
    WHERE old ->> 'text' != text;
    -- A rewrite that gave a date of its own moved `created_at`, and then that is when it was said.
    UPDATE memories m SET reworded_at = r.at FROM (
        SELECT DISTINCT ON (scope, number) * FROM rewordings ORDER BY scope, number, revision DESC
    ) r WHERE (m.scope, m.number) = (r.scope, r.number)
    AND abs(extract(epoch FROM (old ->> 'created_at')::timestamptz) - r.created_at / 1e6) <= 1;

    -- The turns that a memory cites, or cited before it was reworded, become its sources.
    WITH citing (id, scope, cites, reworded) AS (
        SELECT id, scope, replace(metadata, '\u0000', '\uffff0')::jsonb -> 'cites', false
        FROM memories WHERE strpos(metadata, '"cites":[') > 0 AND source IS DISTINCT FROM 'dream'
        UNION ALL SELECT id, scope, old #> '{metadata,cites}', true FROM rewordings
    ), listed AS MATERIALIZED (SELECT * FROM citing WHERE jsonb_typeof(cites) = 'array')
    INSERT INTO ledger (scope, kind, key, about, value)
    SELECT c.scope, 'source', c.id || ' ' || turn.id, ARRAY[c.id, turn.id], json_build_object(
        'says', min(jsonb_array_length(cites)) <= 4, 'reworded', bool_or(reworded)
    )::text FROM listed c CROSS JOIN jsonb_array_elements_text(cites) cited
    JOIN memories turn ON digest_of(turn.id) = digest_of(cited)
    WHERE turn.scope = c.scope AND turn.type = 'conversation' GROUP BY c.scope, c.id, turn.id
    ON CONFLICT DO NOTHING;

    -- "*" stood for a whole scope, but is also an id that a caller may choose.
    UPDATE ledger SET about = '{}' WHERE kind IN ('shown', 'dream-roster', 'topics', 'topic-index');

    CREATE TABLE stamps (
        name text COLLATE "C" PRIMARY KEY,
        scopes text NOT NULL,
        origin text NOT NULL,
        written bigint NOT NULL,
        serial bigint,
        value text NOT NULL
    );
    CREATE INDEX stamps_in_order ON stamps (serial, written);
    ALTER TABLE stamps ALTER value SET STATISTICS 0;

    INSERT INTO ledger (scope, kind, key, about, value)
    SELECT '', 'stale terms', '', '{}', 'true' WHERE EXISTS (SELECT FROM memories);

    -- Whoever installed the hooks of format 1 has not agreed to a record of commands.
    INSERT INTO ledger (scope, kind, key, about, value)
    SELECT '', 'commands-switch', '', '{}', 'false' WHERE EXISTS (SELECT FROM memories);
    """,
)

OF_MEMORIES = ("terms", "vectors", "revisions")
"""The tables whose rows belong to a memory, by its scope and number."""
TABLES = (
    "memories",
    *OF_MEMORIES,
    *"totals embedded models ledger changes receipts stamps".split(),
)

WIDEST_STORED = 16_000
WIDEST_INDEXED = 4000
"""pgvector's limits. Wider vectors than this are always searched exactly."""


def prepare(connection: Connection, address: Address) -> str:
    """Bring the schema up to date. Returns the search path: ours, then pgvector's."""
    if _version(connection, address) < len(MIGRATIONS):
        # The lock comes first, and each statement then sees what an earlier holder has done.
        connection.execute(
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_MIGRATING})"
        )
        _migrate(connection, address, _version(connection, address))
        connection.commit()
    return _search_path(connection, address)


def _version(connection: Connection, address: Address) -> int:
    """0 for a schema that is empty or absent. Refuses one that is not ours to touch."""
    [(encoding, names)] = connection.execute(
        """SELECT current_setting('server_encoding'), array(
            SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname = %s AND relkind IN ('r', 'p'))""",
        [address.schema],
    )
    if encoding != "UTF8":
        raise StoreError(
            f"{address.location} is encoded in {encoding}; make a database for the store with "
            "`createdb --encoding UTF8 --template template0`."
        )
    if not names:
        return 0
    if not {"format", "memories"} <= set(names):
        raise StoreError(
            f"The schema {address.schema} of {address.location} holds another program's tables; "
            "name a new one by ending the address with ?schema=NAME."
        )
    [(version,)] = connection.execute(f'SELECT version FROM "{address.schema}".format')
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{address.location} has format {version}, newer than the {len(MIGRATIONS)} that this "
            "release reads; upgrade Dreamwell."
        )
    return int(version)


def _migrate(connection: Connection, address: Address, version: int) -> None:
    if version == 0:
        _create_extension(connection, address)
        _create_schema(connection, address)
    connection.execute(f"SET LOCAL search_path = {_search_path(connection, address)}")
    if version:
        connection.execute("LOCK format IN EXCLUSIVE MODE")  # as a writer that runs alone
    with migrating(version):
        for migration in MIGRATIONS[version:]:
            connection.execute(migration)
    connection.execute("UPDATE format SET version = %s", [len(MIGRATIONS)])


def _create_extension(connection: Connection, address: Address) -> None:
    [(available,)] = connection.execute(
        "SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')"
    )
    if not available:
        raise StoreError(
            f"The server of {address.location} lacks pgvector; install it there (on Debian, the "
            f"package postgresql-{connection.info.server_version // 10000}-pgvector)."
        )
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except errors.InsufficientPrivilege as error:
        raise StoreError(
            f"This role may not add pgvector to {address.location}; have a superuser run "
            "`CREATE EXTENSION vector` in that database."
        ) from error


def _create_schema(connection: Connection, address: Address) -> None:
    # IF NOT EXISTS would ask for the right to create it even where it has been made for us.
    [(role, may_fill)] = connection.execute(
        """SELECT quote_ident(current_user),
            (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = %s)""",
        [address.schema],
    )
    if may_fill is False:
        raise StoreError(
            f"This role may not create tables in {address.location}; have the schema's owner run "
            f"`GRANT USAGE, CREATE ON SCHEMA {address.schema} TO {role}`."
        )
    try:
        if may_fill is None:
            connection.execute(f'CREATE SCHEMA "{address.schema}"')
    except errors.InsufficientPrivilege as error:
        raise StoreError(
            f"This role may not create a schema in {address.location}; have the database's owner "
            f"run `CREATE SCHEMA {address.schema} AUTHORIZATION {role}`."
        ) from error


def _search_path(connection: Connection, address: Address) -> str:
    found = connection.execute(
        "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension "
        "WHERE extname = 'vector'"
    ).fetchone()
    if found is None or tuple(map(int, found[1].split(".")[:2])) < _LEAST_PGVECTOR:
        command = "ALTER EXTENSION vector UPDATE" if found else "CREATE EXTENSION vector"
        raise StoreError(
            f"{address.location} needs pgvector 0.8 or newer; install that on the server, and have "
            f"a superuser run `{command}`."
        )
    return f'"{address.schema}", {found[0]}'


def hnsw_name(model: int) -> str:
    return f"vectors_near_{model}"


def hnsw_creation(model: int, width: int) -> str:
    return f"""CREATE INDEX IF NOT EXISTS {hnsw_name(model)} ON vectors
        USING hnsw ((vector::halfvec({width})) halfvec_ip_ops) WHERE model = {model}"""


def hnsw_ranking(model: int, width: int, test: str) -> str:
    """The vectors that pass a test, nearest first. Binds the test's values, then the query."""
    return f"""SELECT scope, number FROM vectors WHERE {test} AND model = {model}
        ORDER BY vector::halfvec({width}) <#> ?::halfvec({width}) OFFSET 0"""


def hnsw_settings(limit: int) -> str:
    """An iterative scan goes on past the first candidates until enough have passed the filter."""
    return f"""SET LOCAL enable_sort = off; SET LOCAL hnsw.iterative_scan = relaxed_order;
        SET LOCAL hnsw.ef_search = {min(4 * limit, 1000)}"""
