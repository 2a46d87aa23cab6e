"""Random implications, maxima, cases and small matrices: some are true by construction."""

from random import Random
from string import Template

from tests.soundness.mutants import Mutant

RANGES = [r"\in \mathbb{R}", r"\in \mathbb{R}", "> 0", "> 0", r"\ge 0", r"\in (0, 1)", r"\in [0, 1]", "< 0"]
RANGES += [r"\in [-1, 2]", r"\in \{0, 1\}", r"\in \mathbb{N}_0", "> 1"]
RELATIONS = ["=", "=", "=", "<", r"\le", ">", r"\ge", r"\ne"]
WRAPPERS = ["e^{#}", r"\log(#)", "(#)^2", "(#)^3", r"\sqrt{#}", r"\left| # \right|", r"\frac{1}{#}", "-(#)"]
WRAPPERS += [
    "a (#)",
    r"\frac{#}{b}",
    "# + b",
    r"\Phi(#)",
    "(#)^{a}",
    r"\frac{1}{1 + e^{-(#)}}",
    "(#) (x - 1)",
]
RISING = ["#", "#", "e^{#}", "3 (#) - c", "c (#)", r"\frac{#}{c} + \log c", "(#)^3", r"-e^{-(#)}"]
# A body, its variable's range, its one maximiser, and what a and b must be for that.
HILLS = [
    (r"a \log x - b x", "> 0", r"\frac{a}{b}", "a, b > 0"),
    (r"a \log x + b \log(1 - x)", r"\in (0, 1)", r"\frac{a}{a + b}", "a, b > 0"),
    ("x^a (1 - x)^b", r"\in [0, 1]", r"\frac{a}{a + b}", "a, b > 0"),
    (r"-a \log x - \frac{b}{x^2}", "> 0", r"\sqrt{2 b / a}", "a, b > 0"),
    ("a x - b e^x", r"\in \mathbb{R}", r"\log \frac{a}{b}", "a, b > 0"),
    ("a x - b x^2", r"\in \mathbb{R}", r"\frac{a}{2 b}", r"a \in \mathbb{R} ;; b > 0"),
    ("-b (x - a)^2", r"\ge 0", r"\max(a, 0)", r"a \in \mathbb{R} ;; b > 0"),
    ("-b |x - a|", r"\in \mathbb{R}", "a", r"a \in \mathbb{R} ;; b > 0"),
    ("-(x - a)^2 - b |x|", r"\in \mathbb{R}", r"\max(a - b/2, 0)", "a, b > 0"),
    (r"\frac{x}{a^2 + b^2 x^2}", "> 0", r"\frac{a}{b}", "a, b > 0"),
    ("a^2 x - x^3 / 3", r"\ge 0", "a", "a, b > 0"),
    ("-(x^2 - a^2)^2", "> 0", "a", "a, b > 0"),
    (r"-b \log x", r"\ge a", "a", "a, b > 0"),
    (
        r"-\sum_{i=1}^n b_i (x - a_i)^2",
        r"\in \mathbb{R}",
        r"\frac{\sum_i b_i a_i}{\sum_i b_i}",
        r"a_i \in \mathbb{R} ;; b_i > 0",
    ),
    (r"\sum_{i=1}^n (a_i \log x - b_i x)", "> 0", r"\frac{\sum_i a_i}{\sum_i b_i}", "a_i, b_i > 0"),
]
ARRAYS = r"w, v \in \mathbb{R}^d ;; y \in \mathbb{R}^n ;; "
ARRAYS += r"X \in \mathbb{R}^{n \times d} ;; A \in \mathbb{R}^{d \times d}"
ARRAY_FACTS = [
    r"X^\top X \succ 0",
    r"A \succ 0",
    r"A \succeq 0",
    r"A \prec 0",
    r"\det A \ne 0",
    r"A = A^\top",
    "c > 0",
]
ARRAY_CLAIMS = [
    r"$M w = $M v \implies w = v",
    r"$M w = v \implies w = ($M)^{-1} v",
    r"w = ($M)^{-1} v \implies $M w = v",
    r"w^\top $M w = 0 \implies w = 0",
    r"\nabla_w (w^\top $M w - 2 v^\top w) = 0 \implies $M w = v",
    r"\arg\$best_w (w^\top $M w - $k v^\top w) = ($M)^{-1} v",
    r"\arg\$best_w (w - v)^\top $M (w - v) = v",
    r"\$best_w (w - v)^\top $M (w - v) = 0",
    r"\arg\$best_w (\|y - X w\|^2 + c \|w\|^2) = (X^\top X + c I)^{-1} X^\top y",
]
MATRICES = ["A", "A", r"X^\top X", "(A + c I)", r"(X^\top X + c I)", r"A^\top A"]


def _setting(random, names="xab"):
    return [f"{name} {random.choice(RANGES)}" for name in names]


def _term(random, depth=2, leaves=("x", "x", "x", "a", "b", "1", "2", "0")):
    if not depth or random.random() < 0.25:
        return random.choice(leaves)
    if random.random() < 0.5:
        return random.choice(WRAPPERS).replace("#", _term(random, depth - 1, leaves))
    form = random.choice(["{} + {}", "{} - ({})", r"({}) \cdot ({})"])
    return form.format(_term(random, depth - 1, leaves), _term(random, depth - 1, leaves))


def implication(random):
    """The same thing done to both sides, or undone, with the relation kept or not."""
    left, right, wrapper = _term(random, 1), _term(random, 1), random.choice(WRAPPERS)
    first = random.choice(RELATIONS)
    second = first if random.random() < 0.7 else random.choice(RELATIONS)
    pair = [f"{left} {first} {right}", f"{wrapper.replace('#', left)} {second} {wrapper.replace('#', right)}"]
    random.shuffle(pair)
    extra = f", \\; {_term(random, 1)} {random.choice(RELATIONS)} 0" * (random.random() < 0.2)
    return rf"{pair[0]}{extra} \implies {pair[1]}", _setting(random), False


def indexed(random):
    """A premise about one member, or about a sum, is not one about every member."""
    parts = [
        "x_i",
        "x_i",
        "x_j",
        "x_1",
        "x_i^2",
        "x_i u_i",
        r"\sum_{k=1}^n x_k",
        r"\sum_{k=1}^n u_k x_k^2",
        r"\bar{x}",
    ]
    parts += [
        r"\max_k x_k",
        r"\min_k x_k",
        r"\max_k (u_k x_k)",
        r"\max_k (a x_k)",
        r"a \max_k x_k",
        r"\max_k x_k^2",
    ]
    size = random.choice("nn2")
    one, other = (
        f"{random.choice(parts)} {random.choice(RELATIONS)} {random.choice(['0', 'a', *parts[-7:]])}"
        for _ in "12"
    )
    claim = rf"{one} \implies {other}" if random.random() < 0.6 else other
    ranges = [
        rf"x, u \in \mathbb{{R}}^{size}",
        *_setting(random, "a"),
        *random.sample(["u_i > 0", r"x_i \ge 0"], 1),
    ]
    return claim.replace("^n", f"^{size}"), ranges, False


def hill(random):
    """A known maximum under a rising function. It is true unless something is then spoilt."""
    body, values, point, lines = random.choice(HILLS)
    body, best, given = random.choice(RISING).replace("#", body), "max", [*lines.split(" ;; "), "c > 0"]
    if random.random() < 0.4:
        body, best = f"-({body})", "min"
    fault = random.choice([None, None, None, "point", "sense", "range", "setting", "setting"])
    if fault == "point":
        point = random.choice(["2 (#)", "(#)^2", "# + 10^{-9}", r"\frac{1}{#}", "-(#)"]).replace("#", point)
    best = {"max": "min", "min": "max"}[best] if fault == "sense" else best
    values = random.choice(RANGES) if fault == "range" else values
    if fault == "setting":
        given = _setting(random, ("a_i", "b_i", "c") if "_i" in lines else "abc")
    if random.random() < 0.65:
        return rf"\arg\{best}_{{x {values}}} \left( {body} \right) = {point}", given, not fault
    given.append(f"f(x) := {body}")
    return rf"\{best}_{{x {values}}} f(x) = f({point})", given, not fault


def landscape(random):
    """Any body at all, against a plain guess or against a function of itself."""
    body, best, values = _term(random, 3), random.choice(["max", "min"]), random.choice(RANGES)
    guess, given = random.choice(["0", "1", "a", "-a", "b", "1/2"]), _setting(random, "ab")
    left = rf"\{best}_{{x {values}}} \left( {body} \right)"
    other = (
        rf"\arg\{random.choice(['max', 'min'])}_{{x {values}}} ({random.choice(WRAPPERS).replace('#', body)})"
    )
    return (
        random.choice([rf"\arg{left} = {guess}", f"{left} = {guess}", rf"\arg{left} = {other}"]),
        given,
        False,
    )


def cases(random):
    value, edge = _term(random, 1), random.choice(["0", "0", "a", "1"])
    tests = [
        f"x {random.choice(RELATIONS)} {edge}",
        random.choice([r"\text{otherwise}", f"x {random.choice(RELATIONS)} {edge}"]),
    ]
    values = random.choice(
        [
            (value, value),
            ("x", "-x"),
            ("x^2", "0"),
            ("x^2", "2 x - 1"),
            ("x", edge),
            (value, _term(random, 1)),
        ]
    )
    written = rf"\begin{{cases}} {values[0]} & {tests[0]} \\ {values[1]} & {tests[1]} \end{{cases}}"
    other = random.choice([value, value, "|x|", rf"\max(x, {edge})", rf"\min(x, {edge})"])
    relation, given = random.choice(["=", "=", r"\le", r"\ge"]), _setting(random)
    around = random.choice(
        ["#", "#", "#", r"\frac{d}{dx} \left( # \right)", r"\sum_{i=1}^n \left( # \right)"]
    )
    claim = f" {relation} ".join(around.replace("#", side) for side in (written, other))
    if "sum" in around:
        claim, given[0] = (
            claim.replace(r"\max", "M").replace(r"\text", "T").replace("x", "{x_i}"),
            "x_i" + given[0][1:],
        )
    return claim.replace("M", r"\max").replace("T", r"\text"), given, False


def arrays(random):
    fill = {
        "M": random.choice(MATRICES),
        "best": random.choice(["min", "min", "max"]),
        "k": random.choice("221"),
    }
    given = [*ARRAYS.split(" ;; "), r"c \in \mathbb{R}", *random.sample(ARRAY_FACTS, 2)]
    return Template(random.choice(ARRAY_CLAIMS).replace("$best_", "${best}_")).substitute(fill), given, False


def small_matrix(random):
    first, corner, last = random.choices(["a", "b", "1", "2", "0", "-1", "a^2", "a b", "x", "b^2"], k=3)
    other = random.choice([corner] * 5 + ["x"])
    matrix = rf"\begin{{pmatrix}} {first} & {corner} \\ {other} & {last} \end{{pmatrix}}"
    minor = random.choice([first, last, f"({first}) ({last}) - ({corner})^2"])
    order = rf"{matrix} \{random.choice(['succ', 'succeq', 'prec', 'preceq'])} 0"
    sign = f"{minor} {random.choice(RELATIONS[3:])} 0"
    return (
        random.choice([order, rf"{order} \implies {sign}", rf"{sign} \implies {order}"]),
        _setting(random),
        False,
    )


KINDS = [
    *[implication] * 4,
    *[hill] * 3,
    indexed,
    indexed,
    landscape,
    landscape,
    cases,
    cases,
    arrays,
    small_matrix,
]


def labelled_choices(count, start=0, kinds=KINDS):
    """Different cases, each with whether it is known to be true."""
    random, found = Random(start), {}
    while len(found) < count:
        claim, given, is_true = random.choice(kinds)(random)
        found[Mutant("random choices", claim, tuple(given))] = is_true
    return found


def random_choices(count, start=0):
    return list(labelled_choices(count, start))
