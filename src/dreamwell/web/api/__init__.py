"""The JSON API. Routes are plain functions, which the framework runs in worker threads."""

from dreamwell.web.api import dreaming, learning, reading, writing

ROUTERS = [reading.router, writing.router, dreaming.router, learning.router]
