"""The calls that learn which strategies work."""

from dreamwell.well.facet import Facet


class Learning(Facet):
    pass
