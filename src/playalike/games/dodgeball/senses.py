"""What the observations and controls mean, for human limits."""

from playalike.core.schema.senses import Senses, Thing

SENSES = Senses(
    place=("own_x", "own_z"),
    facing="own_heading",
    health="own_lives",
    things=[
        Thing(["other_*"], ("other_x", "other_z"), "foe", "other_lives"),
        Thing(["ball_*", "to_ball_*"], ("ball_x", "ball_z")),
        Thing(["threat_*"]),
    ],
    aim=["rotate"],
    moves={"x": [-1, 1], "z": [-1, 1]},
    attacks={"shoot": [True]},
    frolics={"z": [-1, 1], "dash": [True]},
)
