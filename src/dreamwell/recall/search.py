"""One recall, from the query to the hits. A lane that cannot answer leaves a notice, not a gap."""

import time
from datetime import datetime

import numpy as np

from dreamwell.engine import Engine
from dreamwell.errors import ModelError
from dreamwell.recall.evidence import Request, gather
from dreamwell.recall.query import read_query
from dreamwell.recall.signals import SIGNALS
from dreamwell.records import Hit, Recall
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import Reader


def recall(
    engine: Engine, text: str, where: Filter, limit: int, *, now: datetime, deep: bool = False
) -> Recall:
    query = read_query(text, now, engine.settings.language)
    patience = engine.settings.recall.deadline_secs
    notices: list[str] = []
    vector, embedded, model = None, 0, None
    try:
        model = engine.models.current()
        if model and query.text:
            name = model.name
            embedded, _ = engine.store.read(lambda r: r.corpus(where.scopes, name).embedded())
            if embedded and model.knows(query.language or "english"):
                vector = model.embed_query(query.text, patience)
    except ModelError as error:
        notices.append(str(error))
    request = Request(query, where, limit, vector, embedded, time.monotonic() + patience, patience)

    def search(reader: Reader) -> Recall:
        evidence = gather(
            reader, reader.corpus(where.scopes, model.name if model else None), request
        )
        shares = {name: weight * signal(evidence) for name, (weight, signal) in SIGNALS.items()}
        score = np.sum(list(shares.values()), axis=0)
        order = [i for i in np.argsort(-score) if evidence.columns.wanted[i]][:limit]
        memories = reader.by_number(evidence.columns.number[order].tolist())
        hits = [
            Hit(
                memories[int(evidence.columns.number[i])],
                float(score[i]),
                {name: float(share[i]) for name, share in shares.items() if share[i]},
                None if np.isnan(evidence.similarity[i]) else float(evidence.similarity[i]),
                float(evidence.coverage[i]),
            )
            for i in order
        ]
        return Recall(hits, evidence.lanes, notices + evidence.notices)

    return engine.store.read(search)
