"""Random claims about integrals, series and shifted sums: true, nearly true, or outside their conditions."""

from random import Random

from tests.soundness.mutants import Mutant

GIVEN = (
    r"a, b \in \mathbb{R}",
    r"u, w > 0",
    r"v \ge 0",
    r"p \in (0, 1)",
    r"q \in [0, 1]",
    r"r \in (-1, 1)",
    r"m \in \mathbb{N}_0",
    r"n \in \mathbb{N}",
    r"z_i \in \mathbb{R}",
    r"t_i > 0",
    r"f: \mathbb{R} \to \mathbb{R}",
)
# What may stand for each capital. Most choices meet a law's conditions; the rest are at or past their edge.
CHOICES = {
    "A": "u ; w ; u ; w ; p ; n ; 2 ; \\frac{1}{2} ; u + 1 ; u w ; v ; a ; m ; u - 1 ; -u ; r",
    "B": "u ; w ; w ; p ; n ; 1 ; 3 ; w + p ; v ; b ; q ; 1 - w ; 0",
    "C": "a ; b ; u ; 0 ; 1 ; -2 ; a - u ; r ; 30",
    "P": "p ; p ; q ; r ; 1 - p ; e^{-u} ; \\frac{1}{3} ; -p ; u ; 1 ; 0",
    "N": "n ; m ; n + 1 ; m + 2 ; n - 1 ; 2 n ; 3 ; 0",
    "L": "0 ; 1 ; -1 ; a ; u ; p ; -u ; v ; 0 ; -\\infty",
    "H": "1 ; 2 ; b ; w ; u + 1 ; 0 ; \\pi ; \\infty ; \\infty",
    "S": "0 ; 1 ; 2 ; m",
}
LAWS = r"""
\int_0^\infty x^{#A - 1} e^{-#B x} dx = \frac{\Gamma(#A)}{#B^{#A}}
\int_0^\infty x^{-#A - 1} e^{-#B / x} dx = \frac{\Gamma(#A)}{#B^{#A}}
\int_0^\infty x^{#A - 1} e^{-x^{#B}} dx = \frac{\Gamma(#A / #B)}{#B}
\int_0^\infty \log(x) x^{#A - 1} e^{-#B x} dx = \frac{\Gamma(#A)}{#B^{#A}} (\psi(#A) - \log #B)
\int_0^1 x^{#A - 1} (1 - x)^{#B - 1} dx = B(#A, #B)
\int_0^\infty \frac{x^{#A - 1}}{(1 + x)^{#A + #B}} dx = B(#A, #B)
\int_{#B}^\infty x^{-#A - 1} dx = \frac{#B^{-#A}}{#A}
\int_{-\infty}^\infty x e^{-#A x^2 + #C x} dx = \frac{#C}{2 #A} \sqrt{\pi / #A} e^{#C^2 / (4 #A)}
\int_{-\infty}^\infty \cos(#C x) e^{-#A x^2} dx = \sqrt{\pi / #A} e^{-#C^2 / (4 #A)}
\int_{-\infty}^\infty \Phi(#C x + #B) \mathcal{N}(x \mid 0, #A) dx = \Phi(#B / \sqrt{1 + #A #C^2})
\int_{-\infty}^\infty \frac{1}{#A + (x - #C)^2} dx = \frac{\pi}{\sqrt{#A}}
\int_{-\infty}^\infty e^{-#A |x - #C|} x \, dx = \frac{2 #C}{#A}
\int_{-\infty}^\infty \frac{e^{#P x}}{1 + e^x} dx = \frac{\pi}{\sin(\pi #P)}
\int_0^\infty x^{-3/2} e^{-#A x - #B / x} dx = \sqrt{\pi / #B} e^{-2 \sqrt{#A #B}}
\int_0^1 |x - #P| dx = #P^2 - #P + \frac{1}{2}
\int_{#L}^{#H} #G dx = [#F]_{#L}^{#H}
\int_{#L}^{#H} #G dx = [#F]_{#L}^{#H}
\int_{#L}^{#H} \frac{d}{dx} (#F #E) dx = [#F #E]_{#L}^{#H}
\int_{#L}^{#H} \frac{d}{dx} (#F #E) dx = [#F #E]_{#L}^{#H}
\int_{#L}^{#H} #G #E dx = \int_{#L}^{#C} #G #E dx + \int_{#C}^{#H} #G #E dx
\int_{#L}^{#H} (#G + #C #E) dx = \int_{#L}^{#H} #G dx + #C \int_{#L}^{#H} #E dx
\int_{#L}^{#H} #G #E dx \ge 0
\frac{d}{du} \int_{#L}^{#H} #G dx = \frac{d}{du} [#F]_{#L}^{#H}
\frac{d}{du} \int_{#L}^{#H} #G dx = \int_{#L}^{#H} \frac{\partial}{\partial u} (#G) dx
\sum_{k=0}^{#N} k \binom{#N}{k} #P^k #B^{#N - k} = #N #P (#P + #B)^{#N - 1}
\sum_{k=1}^{n} \binom{n}{k} #P^k #C^{n - k} = (#P + #C)^n - #C^n
\sum_{k=0}^{#N} \binom{#N}{k} \frac{#P^{k+1}}{k + 1} = \frac{(1 + #P)^{#N + 1} - 1}{#N + 1}
\sum_{k=0}^{#N} \binom{#N}{k} B(k + #A, #N - k + #B) = B(#A, #B)
\sum_{k=0}^{#N} k \binom{#N}{k}^2 = #N \binom{2 #N}{#N} / 2
\sum_{k=#S}^{#N} #P^k = \frac{#P^{#S} - #P^{#N + 1}}{1 - #P}
\sum_{k=#S}^\infty #P^k = \frac{#P^{#S}}{1 - #P}
\sum_{k=1}^\infty k^2 #P^{k - 1} = \frac{1 + #P}{(1 - #P)^3}
\sum_{k=1}^\infty \frac{#P^k}{k (k + 1)} = 1 + \frac{1 - #P}{#P} \log(1 - #P)
\sum_{k=#S}^\infty k \frac{#P^k}{(k - #S)!} = (#P + #S) #P^{#S} e^{#P}
\sum_{k=0}^\infty \frac{\Gamma(k + #A)}{k!} #P^k = \Gamma(#A) (1 - #P)^{-#A}
\sum_{k=0}^\infty \frac{1}{(k + #A)(k + #A + 1)} = \frac{1}{#A}
\sum_{k=#S}^{#N} (f(k + 1) - f(k)) = f(#N + 1) - f(#S)
\sum_{k=0}^{#N} \log(k + #A) = \log \Gamma(#N + 1 + #A) - \log \Gamma(#A)
\sum_{i=1}^{n-1} #T = \sum_{i=2}^n #U
\sum_{i=1}^{n} #T = \sum_{i=2}^{n+1} #U
\sum_{i=1}^{n} \sum_{j=1}^i z_i t_j = \sum_{j=1}^n \sum_{i=j}^n z_i t_j
\sum_{i=1}^{n} \sum_{j=1}^{i-1} z_i z_j = \frac{1}{2} (\sum_{i=1}^n z_i)^2 - \frac{1}{2} \sum_{i=1}^n z_i^2
\prod_{i=1}^{n-1} \frac{t_{i+1}}{t_i} = \frac{t_n}{t_1}
#P^{#N + m} #C^{#N} = (#P #C)^{#N} #P^m
(#P^{#A})^2 #P^{#B} = #P^{2 #A + #B}
\Gamma(#A) \Gamma(#A + 1/2) = 2^{1 - 2 #A} \sqrt{\pi} \Gamma(2 #A)
\sin(#C + 2 #A - \pi / 2) = \sin(#C) \sin(2 #A) - \cos(#C) (1 - 2 \sin^2(#A))
\arctan(#A) + \arctan(1 / #A) = \frac{\pi}{2}
""".strip().split("\n")
SLOPES = [  # a function of x, and its derivative
    ("x^3", "3 x^2"),
    ("x^{#A}", "#A x^{#A - 1}"),
    (r"\frac{1}{x - #C}", r"\frac{-1}{(x - #C)^2}"),
    (r"\log(x)", r"\frac{1}{x}"),
    (r"\log(x^2 + #A)", r"\frac{2 x}{x^2 + #A}"),
    (r"(x \log(x) - x)", r"\log(x)"),
    ("e^{-#A x}", "(-#A) e^{-#A x}"),
    ("x e^{-#A x}", "(1 - #A x) e^{-#A x}"),
    (r"\Phi(#A x)", r"#A \mathcal{N}(#A x \mid 0, 1)"),
    (r"\arctan(x / #A)", r"\frac{#A}{#A^2 + x^2}"),
    (r"\arctan(1 / x)", r"\frac{-1}{1 + x^2}"),
    (r"\sin(#A x)", r"#A \cos(#A x)"),
    (r"\tan(x)", r"\frac{1}{\cos^2(x)}"),
    (r"\frac{1}{1 + e^{-x}}", r"\frac{e^{-x}}{(1 + e^{-x})^2}"),
    (r"\sqrt{x}", r"\frac{1}{2 \sqrt{x}}"),
    (r"x \left|x\right|", r"2 \left|x\right|"),
    ("f(x)", "f'(x)"),
]
FACTORS = ["e^{-x}", "e^{-x^2}", "x", r"\frac{1}{1 + x^2}", r"\frac{1}{x}", r"\cos(x)", "e^{-#B x}", "1"]
NEIGHBOURS = ["z_{#1} z_{#0}", "(z_{#1} - a z_{#0})^2", r"\log(t_{#1} + t_{#0})", "z_{#0} t_{#1}^2"]
SLIPS = [
    *((" + ", " - "), (" - ", " + "), (" - 1", ""), (" + 1", ""), ("2", "3"), ("k=1", "k=0"), ("k=0", "k=1")),
    *(
        ("i=2", "i=1"),
        ("n-1", "n"),
        ("i-1", "i"),
        ("{-", "{"),
        (" = ", " = -"),
        (r"-\infty", "0"),
        ("^2", ""),
    ),
]


def _claim(random):
    claim, (function, slope), pair = random.choice(LAWS), random.choice(SLOPES), random.choice(NEIGHBOURS)
    claim = claim.replace("#F", function).replace("#G", slope).replace("#E", random.choice(FACTORS))
    for mark, (later, earlier) in {"#T": ("i+1", "i"), "#U": ("i", "i-1")}.items():
        claim = claim.replace(mark, pair.replace("#1", later).replace("#0", earlier))
    if random.random() < 0.4 and (slips := [each for each in SLIPS if each[0] in claim]):
        old, new = random.choice(slips)
        at = random.choice([place for place in range(len(claim)) if claim.startswith(old, place)])
        claim = claim[:at] + new + claim[at + len(old) :]
    for mark, choices in CHOICES.items():
        value = random.choice(choices.split(" ; "))
        claim = claim.replace(f"{{#{mark}}}", f"{{{value}}}").replace(f"=#{mark}", f"={value}")
        claim = claim.replace(f"#{mark}", f"({value})")
    return claim


def random_calculus(count, start=0):
    random, found = Random(start), {}
    while len(found) < count:
        found[Mutant("random integrals and series", _claim(random), GIVEN)] = None
    return list(found)
