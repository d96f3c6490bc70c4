"""The JSON API. Routes are plain functions, which the framework runs in worker threads."""

from dreamwell.web.api import agents, dreams, lessons, memories, replication, search, tokens

ROUTERS = [
    search.router,
    memories.router,
    agents.router,
    dreams.router,
    lessons.router,
    replication.router,
    tokens.router,
]
