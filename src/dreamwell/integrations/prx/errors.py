"""PRX reports every failure as a JSON-RPC error."""

from dreamwell import DreamwellError

BAD_JSON = -32700
BAD_REQUEST = -32600
UNKNOWN = -32601
BAD_ARGUMENTS = -32602
INTERNAL = -32603
STORAGE = -32001
EMBEDDING = -32002


class Refusal(DreamwellError):
    def __init__(self, message: str, code: int = BAD_ARGUMENTS) -> None:
        super().__init__(message)
        self.code = code
