"""The calls that a server answers for a remote `Dreamwell`. Naming one here is all that it needs.

The server runs them on the token's view of the store. So none may take a model or a function, read
or write the server's files, or start a program. A path among the arguments stays with the client.
"""

from inspect import Signature

READS = frozenset(
    """recall warm get get_many page conversation similar closeness history sources scopes
    scope_names shown dreams dream_report dream_changes conflicts topics topic related suggest route
    lessons stats growth activity doctor tokens scopes_of_clone rules sessions
    advice_marks actions standing""".split()
)
WRITES = frozenset(
    """remember remember_all remember_many remember_messages extract update forget restore erase
    used context advise rename_scope dream undo resolve learn feedback distill create_token
    revoke_token capture_sent capturing capture_commands announcements revise""".split()
)
SERVED = READS | WRITES

ACCESS = "access"
"""Not a method, but asked in the same way: what the token allows."""

PATH = "/call/"
"""Followed by the call's name. The body has `arguments`, `view` and `request`."""


def paths_in(signature: Signature) -> set[str]:
    """The parameters that name a file or a folder."""
    return {name for name, each in signature.parameters.items() if "Path" in str(each.annotation)}
