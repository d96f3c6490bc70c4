"""What went wrong on the server, as a sentence with the fix."""

import psycopg

_RIGHTS = (
    "refused for lack of a right ({}); connect as the role that owns the store's schema, or see "
    "docs/postgres.md for the grants"
)
_READ_ONLY = "is read-only, as a replica is ({}); write to the primary"
# By SQLSTATE.
_ADVICE = {
    "42501": _RIGHTS,
    "25006": _READ_ONLY,
    "0A000": _READ_ONLY,  # how a replica refuses a serializable transaction
    "42P01": "cannot be found ({}); grant this role USAGE on the schema, or restore a backup",
    "53100": "cannot grow ({}); free some space on the server and try again",
    "55P03": "is being held by another process ({}); let that finish and try again",
    "57014": "did not finish in time ({}); raise the role's statement_timeout",
    "XX002": "has a damaged index ({}); run `dreamwell doctor --repair`",
}
# A failure to connect has no SQLSTATE, only the server's words.
_REFUSALS = {
    "password": "check the user and the password",
    "does not exist": "check the names, or create it with `createdb` or `createuser`",
    "too many": "lower memory.postgres.connections, or raise the server's max_connections",
    "pg_hba.conf": "allow this host in the server's pg_hba.conf, or check sslmode",
    "permission denied": "grant this role CONNECT on the database",
}


def cause_of(error: psycopg.Error) -> str:
    """Without the server's details, which may quote a row."""
    first_line = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return " ".join(first_line.removeprefix("connection failed: ").split())


def explain(error: psycopg.Error, location: str) -> str:
    advice = _ADVICE.get(error.sqlstate or "", "reported an error ({}); run `dreamwell doctor`")
    return f"The store {location} {advice.format(cause_of(error))}."


def explain_refusal(error: psycopg.Error, location: str) -> str:
    cause = cause_of(error)
    fixes = (fix for words, fix in _REFUSALS.items() if words in cause)
    fix = next(fixes, "check the address, and that the server is running")
    return f"Cannot connect to {location} ({cause}); {fix}."
