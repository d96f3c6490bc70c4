"""The calls that put memories before an agent."""

from dreamwell.well.facet import Facet


class Briefing(Facet):
    pass
