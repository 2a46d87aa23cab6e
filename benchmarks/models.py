"""Time `model.fit` beside statsmodels' GenericLikelihoodModel and scipy.optimize.minimize.

usage: OPENBLAS_NUM_THREADS=1 python benchmarks/models.py [MODEL...] [--rows 300 30000 300000]

Times are processor time. All three get the same rough start. The peers get NumPy in free coordinates, with
constants dropped. Each is timed with its quickest method and loosest tolerance that end within 0.01 standard
errors of the maximum, and with standard errors from a numerical Hessian.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special
from statsmodels.base.model import GenericLikelihoodModel
from statsmodels.tools.numdiff import approx_hess1

import mlebook

SUM, REGRESSION = r"\sum_{i=1}^n ", r"\beta, x_i \in \mathbb{R}^d"
BETA = np.array([0.5, 0.4, -0.3, 0.2, 0.1])
TOLERANCES = [1e-3, 1e-4, 1e-5, 1e-6, 1e-8]


class Case(NamedTuple):
    statement: tuple[str, list[str], list[str]]
    draw: Callable[..., dict[str, Any]]
    terms: Callable[..., np.ndarray]  # of the log-likelihood, less any that are free of the parameters
    user: Callable[[np.ndarray], np.ndarray]  # from free coordinates
    start: Callable[..., Any]  # in free coordinates


def design(rng: np.random.Generator, n: int) -> np.ndarray:
    return np.column_stack([np.ones(n), rng.normal(size=(n, len(BETA) - 1))])


def lifetimes(rng: np.random.Generator, n: int) -> dict[str, Any]:
    life, limit = 900 * rng.weibull(2, n), rng.uniform(300, 2000, n)
    return {"t": np.minimum(life, limit), "c": 1.0 * (life < limit)}


def weibull(z: np.ndarray, t: np.ndarray, c: np.ndarray) -> np.ndarray:
    k, scaled = np.exp(z[0]), np.log(t) - z[1]
    return c * (z[0] - z[1] + (k - 1) * scaled) - np.exp(k * scaled)


def counts(rng: np.random.Generator, n: int) -> dict[str, Any]:
    x = design(rng, n)
    return {"x": x, "y": 1.0 * rng.negative_binomial(2, 2 / (2 + np.exp(x @ BETA)))}


def negative_binomial(z: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    r, eta = np.exp(z[-1]), x @ z[:-1]
    return (
        special.gammaln(y + r) - special.gammaln(r) + r * z[-1] + y * eta - (r + y) * np.log(r + np.exp(eta))
    )


def spreading(rng: np.random.Generator, n: int) -> dict[str, Any]:
    x = design(rng, n)
    return {"x": x, "y": rng.normal(x @ BETA, np.exp(x @ BETA / 2))}


def growing_spread(z: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    spread = x @ z[len(BETA) :]
    return -spread - ((y - x @ z[: len(BETA)]) * np.exp(-spread)) ** 2 / 2


def excess_zeros(rng: np.random.Generator, n: int) -> dict[str, Any]:
    y = 1.0 * rng.poisson(3, n) * (rng.random(n) > 0.4)
    return {"y": y, "z": 1.0 * (y == 0)}


def zero_inflated(free: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    p = special.expit(free[0])
    return np.log(p * z + (1 - p) * np.exp(y * free[1] - np.exp(free[1])))


def bells(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return {"x": np.where(rng.random(n) < 0.4, rng.normal(55, 5, n), rng.normal(80, 7, n))}


def two_bells(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    p, (s, t) = special.expit(z[0]), np.exp(z[3:])
    return np.log(
        p / s * np.exp(-(((x - z[1]) / s) ** 2) / 2) + (1 - p) / t * np.exp(-(((x - z[2]) / t) ** 2) / 2)
    )


CASES = {
    "weibull": Case(
        (
            SUM + r"[c_i \log\frac{k}{\lambda} + c_i (k - 1) \log\frac{t_i}{\lambda} - (t_i / \lambda)^k]",
            [r"k, \lambda, t_i > 0", r"c_i \in \{0, 1\}"],
            ["k", r"\lambda"],
        ),
        lifetimes,
        weibull,
        np.exp,
        lambda t, c: [0, np.log(t.mean())],
    ),
    "cauchy": Case(
        (SUM + r"\log \frac{s}{\pi (s^2 + (x_i - m)^2)}", ["s > 0"], ["m", "s"]),
        lambda rng, n: {"x": 50 + 3 * rng.standard_cauchy(n)},
        lambda z, x: z[1] - np.log(np.exp(2 * z[1]) + (x - z[0]) ** 2),
        lambda z: np.array([z[0], np.exp(z[1])]),
        lambda x: [np.median(x[:100]), 0],
    ),
    "negative-binomial": Case(
        (
            SUM + r"\log \frac{\Gamma(y_i + r) r^r \mu_i^{y_i}}{\Gamma(r) y_i! (r + \mu_i)^{r + y_i}}",
            [REGRESSION, "r > 0", r"y_i \in \mathbb{N}_0", r"\mu_i := \exp(\beta^\top x_i)"],
            [r"\beta", "r"],
        ),
        counts,
        negative_binomial,
        lambda z: np.append(z[:-1], np.exp(z[-1])),
        lambda x, y: np.zeros(len(BETA) + 1),
    ),
    "growing-spread": Case(
        (
            SUM + r"\log \mathcal{N}(y_i \mid \beta^\top x_i, e^{2 \gamma^\top x_i})",
            [rf"\gamma, {REGRESSION}"],
            [r"\beta", r"\gamma"],
        ),
        spreading,
        growing_spread,
        lambda z: z,
        lambda x, y: np.zeros(2 * len(BETA)),
    ),
    "zero-inflated": Case(
        (
            SUM + r"\log(p z_i + (1 - p) \mathrm{Poisson}(y_i \mid \lambda))",
            [r"p \in (0, 1)", r"\lambda > 0", r"y_i \in \mathbb{N}_0", r"z_i \in \{0, 1\}"],
            ["p", r"\lambda"],
        ),
        excess_zeros,
        zero_inflated,
        lambda z: np.array([special.expit(z[0]), np.exp(z[1])]),
        lambda y, z: [0, np.log(y.mean())],
    ),
    "two-bells": Case(
        (
            SUM + r"\log(p \mathcal{N}(x_i \mid a, s^2) + (1 - p) \mathcal{N}(x_i \mid b, u^2))",
            [r"p \in (0, 1)", "s, u > 0"],
            ["p", "a", "b", "s", "u"],
        ),
        bells,
        two_bells,
        lambda z: np.array([special.expit(z[0]), z[1], z[2], *np.exp(z[3:])]),
        lambda x: [0, 50, 90, 2, 2],
    ),
}


def with_scipy(case: Case, data: dict[str, Any], method: str, tolerance: float) -> np.ndarray:
    def loss(z: np.ndarray) -> float:
        return -case.terms(z, **data).mean()

    scaled = tolerance**2 if method in ("L-BFGS-B", "SLSQP") else tolerance  # these test the value
    found = optimize.minimize(loss, case.start(**data), method=method, tol=scaled).x
    np.linalg.inv(approx_hess1(found, loss))
    return case.user(found)


def with_statsmodels(case: Case, data: dict[str, Any], method: str, tolerance: float) -> np.ndarray:
    class Likelihood(GenericLikelihoodModel):
        def loglikeobs(self, z: np.ndarray) -> np.ndarray:
            return case.terms(z, **data)

    start = np.array(case.start(**data), float)
    limits = {
        "bfgs": {"gtol": tolerance},
        "lbfgs": {"pgtol": tolerance, "factr": 10},
        "newton": {"tol": tolerance},
        "nm": {"xtol": tolerance, "ftol": tolerance},
    }
    names = [f"z{j}" for j in range(len(start))]
    likelihood = Likelihood(list(data.values())[-1], extra_params_names=names)
    fit = likelihood.fit(start, method, maxiter=30 if method == "newton" else 2000, disp=0, **limits[method])
    fit.bse  # noqa: B018
    return case.user(fit.params)


PEERS = {
    with_statsmodels: ["bfgs", "lbfgs", "newton", "nm"],
    with_scipy: ["BFGS", "L-BFGS-B", "SLSQP", "Nelder-Mead"],
}


def seconds(run: Callable[[], Any]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def arrivals(
    peer: Callable, case: Case, data: dict[str, Any], fit: Any
) -> Iterator[tuple[float, str, Callable]]:
    """Each method that reaches the maximum, at the loosest tolerance that does."""
    methods = (
        PEERS[peer] if len(fit.coef) <= 3 or fit.nobs < 1000 else PEERS[peer][:-1]
    )  # a simplex is far behind
    for method in methods:
        for run in (partial(peer, case, data, method, tolerance) for tolerance in TOLERANCES):
            try:
                start, error = time.process_time(), abs((run() - fit.coef) / fit.stderr).max()
            except (ValueError, np.linalg.LinAlgError):
                break
            if error < 0.01:
                yield time.process_time() - start, method, run
            if not 0.01 <= error < 30:
                break


def measure(name: str, model: mlebook.Model, rows: int) -> list[str]:
    case = CASES[name]
    data = case.draw(np.random.default_rng(0), rows)
    start = case.user(np.array(case.start(**data), float))
    runs = [("mlebook", ours := partial(model.fit, data, start)), ("unaided", partial(model.fit, data))]
    fit = ours()
    for peer in PEERS:
        runs += [each[1:] for each in sorted(arrivals(peer, case, data, fit))[: 2 if rows < 1000 else 1]]
    rounds = [[seconds(run) for _, run in runs] for _ in range(15 if rows < 1000 else 3)]
    best = dict(zip((method for method, _ in runs), 1000 * np.min(rounds, axis=0), strict=True))
    quickest = [min((best.get(each, np.inf), each) for each in methods) for methods in PEERS.values()]
    tracemalloc.start()
    ours()
    memory = tracemalloc.get_traced_memory()[1] / sum(each.nbytes for each in data.values())
    tracemalloc.stop()
    cells = [
        *(f"{best[each]:.3g}" for each in ("unaided", "mlebook")),
        *(f"{took:.4g} ({method})" for took, method in quickest),
    ]
    return [*cells, f"{min(quickest)[0] / best['mlebook']:.1f}", f"{memory:.2f}" if rows >= 10_000 else "–"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(CASES))
    parser.add_argument("--rows", nargs="+", type=int, default=[300, 30_000, 300_000])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    mlebook.model("-a^2", parameters=["a"])  # so that no model is charged for the imports
    print("| Model | Proof, s | Rows | No start | mlebook | statsmodels | SciPy | Speed-up | Memory |")
    print("| --- | --: | --: | --: | --: | --: | --: | --: | --: |")
    for name in arguments.models:
        start = time.process_time()
        model = mlebook.model(*CASES[name].statement)
        proof = f"{time.process_time() - start:.1f}"
        for rows in arguments.rows:
            print("|", " | ".join([name, proof, f"{rows:,}", *measure(name, model, rows)]), "|", flush=True)
            proof = ""


if __name__ == "__main__":
    main()
