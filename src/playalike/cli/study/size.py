"""`playalike study size`"""

from typing import Annotated

import typer

from playalike.cli.output import AsJson, print_json, say
from playalike.cli.study.options import Design


def size(
    design: Design = "pairwise",
    difference: Annotated[float, typer.Option(help="The smallest worth finding, as a share.")] = 0.15,
    margin: Annotated[float, typer.Option(help="What counts as no difference, as a share.")] = 0.1,
    conditions: Annotated[int, typer.Option(help="How many are compared, people among them.")] = 3,
    answers_each: Annotated[
        int | None,
        typer.Option(help="By one judge, on one pair or condition."),
    ] = None,
    likeness: Annotated[float, typer.Option(help="The correlation between one judge's answers.")] = 0.1,
    power: Annotated[float, typer.Option(help="The chance of finding what is there.")] = 0.8,
    alpha: Annotated[float, typer.Option(help="The rate of false findings.")] = 0.05,
    as_json: AsJson = False,
) -> None:
    """Work out how many judges a study needs."""
    from playalike.studies.analysis import size as sizes

    needed = sizes.size(
        design,
        difference=difference,
        margin=margin,
        answers_each=answers_each,
        likeness=likeness,
        conditions=conditions,
        power=power,
        alpha=alpha,
    )
    if as_json:
        return print_json(needed)
    return say(
        f"It takes {needed['judges_for_difference']:,} judges to find a difference of {difference:g}, "
        f"and {needed['judges_for_equivalence']:,} to show that there is none beyond {margin:g}.",
        needed["assumptions"],
    )
