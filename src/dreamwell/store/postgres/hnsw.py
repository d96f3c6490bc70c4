"""Each model's HNSW index. It holds half precision; what it finds is scored in full."""

WIDEST_STORED = 16_000
WIDEST_INDEXED = 4000
"""pgvector's limits. Wider vectors than this are always searched exactly."""


def index_name(model: int) -> str:
    return f"vectors_near_{model}"


def creation(model: int, width: int) -> str:
    return f"""CREATE INDEX IF NOT EXISTS {index_name(model)} ON vectors
        USING hnsw ((vector::halfvec({width})) halfvec_ip_ops) WHERE model = {model}"""


def ranking(model: int, width: int, test: str) -> str:
    """The vectors that pass a test, nearest first. Binds the test's values, then the query."""
    return f"""SELECT scope, number FROM vectors WHERE {test} AND model = {model}
        ORDER BY vector::halfvec({width}) <#> ?::halfvec({width}) OFFSET 0"""


def search_settings(limit: int) -> str:
    """An iterative scan goes on past the first candidates until enough have passed the filter."""
    return f"""SET LOCAL enable_sort = off; SET LOCAL hnsw.iterative_scan = relaxed_order;
        SET LOCAL hnsw.ef_search = {min(4 * limit, 1000)}"""
