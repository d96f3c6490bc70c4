"""The MCP reference server's `memory.jsonl`: a memory for each observation and each relation."""

from dreamwell.exchange.sources import Record, leftovers

KIND = "knowledge graph records"

_SOURCE = "server-memory"


def is_part(record: Record) -> bool:
    return "text" not in record and ("entityType" in record or "relationType" in record)


def statements(record: Record) -> list[Record]:
    common = {"source": _SOURCE, "type": "fact"}
    if "relationType" in record:
        relation = record["relationType"].replace("_", " ")
        text = " ".join([record["from"], relation, record["to"]])
        return [common | {"text": text, "metadata": leftovers(record, "type")}]
    name, kind, observations = record["name"], record["entityType"], record.get("observations", [])
    if isinstance(observations, str):
        observations = [observations]
    metadata = {"entity": name} | leftovers(record, "type", "name", "observations")
    # An observation such as "Speaks Korean" means nothing without its subject.
    texts = [": ".join([name, each]) for each in observations] or [f"{name} ({kind})"]
    return [common | {"text": text, "tags": kind or None, "metadata": metadata} for text in texts]
