"""The order of each method's word products, drawn from the schedule that generates its code."""

from collections.abc import Iterable

from simulator.firmware.m4.builder import WordProduct
from simulator.firmware.m4.field import fp_mul, fp_sqr
from simulator.firmware.m4.reduction import Modulus
from simulator.firmware.sike.parameters import SETS, load_set
from simulator.render.charts import Rhombi, Rhombus
from simulator.render.page import Comparison, Page, Picture, Row, Table
from simulator.studies.tables.accesses import METHOD_NAMES
from simulator.studies.tables.jobs import Look, generated_kernel
from simulator.studies.tables.papers import ROUND2, citation

_BITS = 256
_WIDE_BITS = 512


def rhombus(title: str, products: Iterable[WordProduct], first: str = "a") -> Rhombus:
    """Of the products whose first factor is a word of `first`."""
    chosen = [product for product in products if product.x == first]
    names = first, max(product.y for product in chosen)
    places = [(product.row, product.i, product.j) for product in chosen]
    return Rhombus(title=title, names=names, products=places, square=any(product.y == first for product in chosen))


def _multiplications() -> Picture:
    panels = []
    for method, name in METHOD_NAMES.items():
        products = generated_kernel(_BITS, method, False).products
        if method == "karatsuba":
            panels += [rhombus(f"{name}: the halves", products), rhombus(f"{name}: the differences", products, "da")]
        else:
            panels.append(rhombus(name, products))
    chart = Rhombi(title=f"{_BITS}-bit multiplication", columns=4, panels=panels)
    return Picture(
        "multiplication", "Refined operand caching is the paper's figure 5, and operand caching its figure 3.", chart
    )


def _squarings() -> Picture:
    panels = [
        rhombus(f"{name}, {bits} bits", generated_kernel(bits, method, True).products)
        for bits in (_BITS, _WIDE_BITS)
        for method, name in (("roc", "The paper's method"), ("fastest", METHOD_NAMES["fastest"]))
    ]
    caption = (
        "The lowest line holds the squares of words. Above it, each product is by a word of d = 2a. The paper, in its "
        "figure 11, multiplies the halves first; we square the low half first, which doubles it on the way."
    )
    return Picture("squaring", caption, Rhombi(title="Squaring", columns=4, panels=panels))


def _fields() -> Picture:
    moduli = {name: Modulus(load_set(name).p) for name in SETS}
    products = {name: fp_mul(modulus).products for name, modulus in moduli.items()}
    panels = [
        *(rhombus(f"{name}: multiplication", products[name]) for name in SETS),
        *(rhombus(f"{name}: squaring", fp_sqr(moduli[name]).products) for name in SETS),
        *(rhombus(f"{name}: reduction", products[name], "m") for name in SETS),
    ]
    caption = (
        "The paper's figures 8, 12 and 16. A reduction multiplies the quotient q by m = p + 1, and leaves out the low "
        "words of m, which are zero."
    )
    return Picture("fields", caption, Rhombi(title="SIKE's fields by the paper's method", columns=4, panels=panels))


def schedules_page(_look: Look) -> Page:
    pictures = _multiplications(), _squarings(), _fields()
    rows = [
        Row(
            (picture.chart.title, panel.title),
            [Comparison(None, count) for count in (len(panel.products), len({row for row, _, _ in panel.products}))],
        )
        for picture in pictures
        if isinstance(picture.chart, Rhombi)
        for panel in picture.chart.panels
    ]
    return Page(
        title="The order of word products",
        blocks=[
            f"The rhombus of {citation(ROUND2)}, drawn from our generator's own schedules.",
            "Each dot is a product of two words. Dots on one vertical line add to the same word of the result, with "
            "the lowest word at the right. A colour is one row of the method, which starts at its number and follows "
            "the thin line.",
            *pictures,
            Table(
                title="Word products",
                labels=("Figure", "Rhombus"),
                columns=("Products", "Rows"),
                rows=rows,
                counted=True,
            ),
        ],
    )
