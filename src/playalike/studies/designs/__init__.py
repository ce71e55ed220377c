"""The designs: how each builds its trials, and what their answers mean."""

from collections.abc import Mapping

from playalike.studies.answers import Design
from playalike.studies.designs.base import TrialBuilder
from playalike.studies.designs.pairwise import Pairwise
from playalike.studies.designs.rating import Rating
from playalike.studies.designs.sorting import Grouping, Matching
from playalike.studies.designs.substitution import SubstitutionDesign

TRIAL_BUILDERS: Mapping[Design, type[TrialBuilder]] = {
    "pairwise": Pairwise,
    "matching": Matching,
    "grouping": Grouping,
    "rating": Rating,
    "substitution": SubstitutionDesign,
}
