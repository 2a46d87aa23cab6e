"""Log-likelihoods for `fit_likelihood`, and ways to draw data for them at any scale."""

from functools import cache

import numpy as np
import sympy
from scipy import special

from mlebook.fitting import LogLikelihood, Parameter

DOMAINS = {"": {}, "+": {"low": 0}, "%": {"low": 0, "high": 1}}
FUNCTIONS = {
    "polygamma": lambda order, x: special.digamma(x) if order == 0 else special.zeta(2, x),
    "loggamma": special.gammaln,
}


@cache
def from_formula(formula, parameters):
    """A sum over rows. In `parameters`, k+ is positive, p% is in (0, 1), and b:2 multiplies x's 2 columns.

    Nothing guards against overflow, so the climb has to.
    """
    specs = [
        Parameter(word[0], int(word[2:])) if ":" in word else Parameter(word[0], **DOMAINS[word[1:]])
        for word in parameters.split()
    ]
    letters = {letter: sympy.Symbol(letter, real=True) for letter in "abcdghkmnpqrstuvwxyz"}
    term, inner = sympy.sympify(formula, letters), [letters[spec.name] for spec in specs]
    columns = sorted(term.free_symbols - set(inner), key=str)
    slopes = [term.diff(symbol) for symbol in inner]
    bends = [slope.diff(symbol) for slope in slopes for symbol in inner]
    value, everything = (
        sympy.lambdify(inner + columns, parts, [FUNCTIONS, "scipy", "numpy"], cse=True)
        for parts in ([term], [term, *slopes, *bends])
    )
    cuts = np.cumsum([spec.size or 1 for spec in specs])[:-1]

    def by_row(function, theta, block):
        ones = np.ones((len(next(iter(block.values()))), 1))
        designs = [block["x"] if spec.size else ones for spec in specs]
        arguments = [design @ part for design, part in zip(designs, np.split(theta, cuts), strict=True)]
        return designs, [
            part * ones[:, 0] for part in function(*arguments, *(block[str(c)] for c in columns))
        ]

    def scores(theta, block):
        designs, parts = by_row(everything, theta, block)
        return np.hstack([design * part[:, None] for design, part in zip(designs, parts[1:], strict=False)])

    def derivatives(theta, block):
        designs, (terms, *parts) = by_row(everything, theta, block)
        parts = iter(parts)
        gradient = np.concatenate([next(parts) @ design for design in designs])
        return terms.sum(), gradient, np.block([[A.T * next(parts) @ B for B in designs] for A in designs])

    return LogLikelihood(specs, lambda *given: by_row(value, *given)[1][0].sum(), derivatives, scores)


def _bell_terms(weights, means, spreads, x):
    z = (x - means[:, None]) / spreads[:, None]
    logs = np.log(weights / spreads / np.sqrt(2 * np.pi))[:, None] - z * z / 2
    top = logs.max(axis=0)
    parts = np.exp(logs - top)
    total = parts.sum(axis=0)
    return z, parts / total, (top + np.log(total)).sum()


def bells(parameters, spread_out, shift=0):
    """A normal mixture. The weights, means and spreads are spread_out @ theta + shift."""
    spread_out = np.array(spread_out, dtype=float)

    def value(theta, block):
        return _bell_terms(*(spread_out @ theta + shift).reshape(3, -1), block["x"])[2]

    def derivatives(theta, block):
        weights, _, spreads = own = (spread_out @ theta + shift).reshape(3, -1)
        z, shares, total = _bell_terms(*own, block["x"])
        first, square = shares * z, z * z
        second = first * z
        scores = np.concatenate([shares, first, second - shares])
        m0, m1, m2 = shares.sum(axis=1), first.sum(axis=1), second.sum(axis=1)
        m3, m4 = np.vecdot(first, square), np.vecdot(second, square)
        hessian, k = -scores @ scores.T, np.arange(len(weights))
        hessian.reshape(3, len(k), 3, len(k))[:, k, :, k] += np.array(
            [[0 * m0, m1, m2 - m0], [m1, m2 - m0, m3 - 3 * m1], [m2 - m0, m3 - 3 * m1, m4 - 5 * m2 + 2 * m0]]
        ).T
        chain = spread_out / np.concatenate([weights, spreads, spreads])[:, None]
        return total, np.concatenate([m0, m1, m2 - m0]) @ chain, chain.T @ hessian @ chain

    return LogLikelihood(parameters, value, derivatives)


def mixture(count):
    parameters = [Parameter("w", count, simplex=True), Parameter("m", count), Parameter("s", count, low=0)]
    return bells(parameters, np.eye(3 * count))


def _logistic(beta, block):
    x, sign = block["x"], 2 * block["y"] - 1
    miss = special.expit(-sign * (x @ beta))
    return special.log_expit(sign * (x @ beta)).sum(), sign * miss @ x, -x.T * (miss * (1 - miss)) @ x


def multinomial(counts):
    """It has no rows: the counts are part of the formula."""
    counts = np.array(counts, dtype=float)
    return LogLikelihood(
        [Parameter("p", len(counts), simplex=True)],
        lambda p, _: counts @ np.log(p),
        lambda p, _: (counts @ np.log(p), counts / p, -np.diag(counts / p**2)),
    )


TWO_BELLS = bells(
    [Parameter("p", low=0, high=1), Parameter("a"), Parameter("b"), Parameter("sigma", low=0)],
    np.eye(4)[[0, 0, 1, 2, 3, 3]] * [[1], [-1], [1], [1], [1], [1]],
    np.eye(6)[1],
)
WEIBULL = "c * log(k / s) + c * (k - 1) * log(t / s) - exp(k * log(t / s))", "k+ s+"
GAMMA = "a * log(b) - loggamma(a) + (a - 1) * log(y) - b * y", "a+ b+"
NEGATIVE_BINOMIAL = (
    "loggamma(y + r) - loggamma(r) - loggamma(y + 1) + r * log(r) + y * b - (r + y) * log(r + exp(b))",
    "b:2 r+",
)
CAUCHY = "log(s / pi / (s**2 + (x - m)**2))", "m s+"
EXTRA_ZEROS = "log(p * z + (1 - p) * exp(y * log(m) - m - loggamma(y + 1)))", "p% m+"
NORMAL = "-log(s) - (x - m)**2 / (2 * s**2) - log(2 * pi) / 2", "m s+"
LOGISTIC = LogLikelihood([Parameter("b", 2)], lambda *given: _logistic(*given)[0], _logistic)
STUDENT = (
    "loggamma((v + 1) / 2) - loggamma(v / 2) - log(pi * v) / 2 - log(s) "
    "- (v + 1) / 2 * log(1 + (x - m)**2 / (v * s**2))",
    "m s+ v+",
)
BETA_BINOMIAL = (
    "loggamma(y + a) + loggamma(n - y + b) - loggamma(n + a + b) "
    "+ loggamma(a + b) - loggamma(a) - loggamma(b)",
    "a+ b+",
)
GROWING_SPREAD = "-g - (y - b)**2 * exp(-2 * g) / 2 - log(2 * pi) / 2", "b:2 g:2"


def _curve(mean, parameters):
    return f"-log(s) - (y - ({mean}))**2 / (2 * s**2)", parameters + " s+"


def draws(random, n, u):
    """name -> (formula or model, data, the true parameters), for n rows in the unit u."""
    normal, t = random.normal(size=(3, n)), random.uniform(0, 10, n)
    x, slope = np.c_[np.ones(n), u * (normal[0] + 5)], np.array([-1.5, 0.5 / u])
    life, counts = 3 * u * random.weibull(2.5, n), random.poisson(3, n) * (random.random(n) > 0.3)
    group, mean = random.choice(3, n, p=[0.5, 0.3, 0.2]), np.exp(x @ slope)
    return {
        "weibull": (WEIBULL, {"t": np.minimum(life, 3.5 * u), "c": life < 3.5 * u}, [2.5, 3 * u]),
        "gamma": (GAMMA, {"y": random.gamma(2.5, u, n)}, [2.5, 1 / u]),
        "tight gamma": (GAMMA, {"y": random.gamma(4000, u, n)}, [4000, 1 / u]),
        "negative binomial": (
            NEGATIVE_BINOMIAL,
            {"x": x, "y": random.negative_binomial(1.5, 1.5 / (1.5 + mean))},
            [*slope, 1.5],
        ),
        "cauchy": (CAUCHY, {"x": u * (1e4 + random.standard_cauchy(n))}, [1e4 * u, u]),
        "student": (STUDENT, {"x": u * (random.standard_t(2, n) - 50)}, [-50 * u, u, 2]),
        "normal": (NORMAL, {"x": u * (1e8 + normal[0])}, [1e8 * u, u]),
        "extra zeros": (EXTRA_ZEROS, {"y": counts, "z": counts == 0}, [0.3, 3]),
        "logistic": (LOGISTIC, {"x": x, "y": random.logistic(size=n) < x @ slope}, slope),
        "beta-binomial": (
            BETA_BINOMIAL,
            {"n": np.full(n, 30), "y": random.binomial(30, random.beta(2, 5, n))},
            [2, 5],
        ),
        "growing spread": (
            GROWING_SPREAD,
            {"x": x, "y": u * (x @ slope + mean * normal[1])},
            [*u * slope, slope[0] + np.log(u), slope[1]],
        ),
        "gumbel": (
            ("-log(s) - (x - m) / s - exp(-(x - m) / s)", "m s+"),
            {"x": u * random.gumbel(900, 2, n)},
            [900 * u, 2 * u],
        ),
        "log-normal": (
            ("-log(v) / 2 - (log(y) - m)**2 / (2 * v)", "m v+"),
            {"y": u * np.exp(normal[0])},
            [np.log(u), 1],
        ),
        "gompertz": (
            ("log(a) + b * t - a / b * (exp(b * t) - 1)", "a+ b+"),
            {"t": u * np.log1p(random.exponential(size=n) * 1000) / 0.1},
            [1e-4 / u, 0.1 / u],
        ),
        "decay": (
            _curve("a * exp(-k * t)", "a k"),
            {"t": u * t, "y": (5 * np.exp(-0.4 * t) + 0.2 * normal[1]) / u},
            [5 / u, 0.4 / u, 0.2 / u],
        ),
        "saturation": (
            _curve("v * t / (k + t)", "v+ k+"),
            {"t": u * t, "y": 200 * t / (2 + t) + 8 * normal[1]},
            [200, 2 * u, 8],
        ),
        "growth": (
            _curve("a / (1 + exp(-k * (t - m)))", "a k+ m"),
            {"t": u * (1900 + 10 * t), "y": 300 * special.expit(t - 6) + 10 * normal[1]},
            [300, 0.1 / u, 1960 * u, 10],
        ),
        "two rates": (
            ("log(p * a * exp(-a * t) + (1 - p) * b * exp(-b * t))", "p% a+ b+"),
            {"t": u * random.exponential(np.where(group, 1, 20))},
            [0.5, 1 / u, 0.05 / u],
        ),
        "two bells": (
            TWO_BELLS,
            {"x": u * (500 + 4 * (group == 1) + normal[0])},
            [0.7, 500 * u, 504 * u, u],
        ),
        "three bells": (
            mixture(3),
            {"x": u * (100 + 7 * group + normal[0] * (1 + group / 4))},
            [0.5, 0.3, 0.2, *u * np.array([100, 107, 114, 1, 1.25, 1.5])],
        ),
    }


def built(model):
    return model if isinstance(model, LogLikelihood) else from_formula(*model)
