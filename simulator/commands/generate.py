"""`boardless generate`."""

from pathlib import Path

import click

from simulator.commands.options import warn
from simulator.errors import InputError
from simulator.files import write_whole

_EXAMPLES = """\b
Examples:
  boardless generate mul --bits 256 --method roc -o mul.S
  boardless generate field --prime '5*2^248-1' -o field.S
"""


@click.command("generate", epilog=_EXAMPLES)
@click.argument("kind", type=click.Choice(["mul", "sqr", "field"], case_sensitive=False))
@click.option("--arch", type=click.Choice(["cortex-m4"], case_sensitive=False), expose_value=False, help="The core.")
@click.option("--bits", type=int, metavar="N", help="For mul and sqr: a multiple of 32 from 64 to 2048.")
@click.option("--method", metavar="NAME", help="For those: os, ps, hs, oc, roc, karatsuba or fastest (the default).")
@click.option("--prime", metavar="EXPRESSION", help="For field: an odd prime of 128 to 1024 bits.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path),
    help="Write to this file, not to standard output.",
)
def command(kind: str, bits: int | None, method: str | None, prime: str | None, output: Path | None) -> None:
    """Write an assembly kernel.

    mul defines mp_mul(product, a, b), and sqr mp_sqr(product, a). field defines fp_add(c, a, b), fp_sub(c, a, b),
    fp_mul(c, a, b) and fp_sqr(c, a) on Montgomery residues below 2p.
    """
    from simulator.studies.kernels import field_source, product_source
    from simulator.studies.primes import looks_prime, parse_prime

    if kind == "field":
        if prime is None or bits is not None or method is not None:
            raise InputError("generate field needs --prime, such as '2^255-19', and takes neither --bits nor --method")
        modulus = parse_prime(prime)
        text = field_source(modulus)
        if not looks_prime(modulus):
            warn(["the modulus is not prime; the kernels are right for it, but check it for a typing mistake"])
    else:
        if bits is None or prime is not None:
            raise InputError(f"generate {kind} needs --bits, such as 256, and takes no --prime")
        text = product_source(bits, "fastest" if method is None else method, squaring=kind == "sqr")
    if output and output != Path("-"):
        write_whole(output, text)
    else:
        click.echo(text, nl=False)
