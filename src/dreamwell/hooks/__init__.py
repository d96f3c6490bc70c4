"""The door for coding clients' events. An event goes only as far down this list as it must.

| Module | Does |
|---|---|
| `thin` | Reads the event, and imports next to nothing |
| `quiet` | Knows from a small file that a tool call needs no advice |
| `host` | Answers inside a running server, where the model and the index are loaded |
| `process` | Answers in the hook's own process, and detaches what is slow |

The last two share `answering`.
"""
