"""One file for each design: how its trials are dealt, and what their answers mean."""

from collections.abc import Mapping

from playalike.studies.answers import Design
from playalike.studies.designs.base import Dealer
from playalike.studies.designs.grouping import Grouping
from playalike.studies.designs.matching import Matching
from playalike.studies.designs.pairwise import Pairwise
from playalike.studies.designs.rating import Rating
from playalike.studies.designs.substitution import SubstitutionDesign

DEALERS: Mapping[Design, type[Dealer]] = {
    "pairwise": Pairwise,
    "matching": Matching,
    "grouping": Grouping,
    "rating": Rating,
    "substitution": SubstitutionDesign,
}
