"""`--jobs`, for the commands whose work falls into independent pieces."""

import click

from simulator.commands.options import Command
from simulator.parallel import MAX_JOBS


def jobs_option(command: Command) -> Command:
    """`jobs`, as `simulator.parallel.in_order` takes it."""
    help_text = "Processes to spread the work over; 0 is one for each core. The results are the same."
    count = click.IntRange(0, MAX_JOBS)
    return click.option("-j", "--jobs", type=count, default=1, metavar="N", help=help_text)(command)
