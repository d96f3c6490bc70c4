"""The calls that consolidate memories."""

from dreamwell.well.facet import Facet


class Dreaming(Facet):
    pass
