"""The log of a product as a sum of logs, where that is what a lecturer would write."""

from mlebook.modelling.signs import Signs
from mlebook.modelling.terms import ONE, Term, add, bind, log, product, when

_SPLIT = ("exp", "power", "gamma", "prod", "Phi", "when")


def with_logs_split(term: Term, signs: Signs) -> Term:
    if term.op == "named":
        return term
    term = term.map(lambda arg: with_logs_split(arg, signs))
    return log_of(term.args[0], signs) if term.op == "log" else term


def is_density(term: Term) -> bool:
    """Whether it has a factor that is simpler in logs."""
    return any(base.op in _SPLIT or (base.op == "named" and is_density(base.opened)) for base in term.factors)


def _comes_apart(factor: Term, signs: Signs) -> bool:
    if factor.op == "named":
        return factor.data.is_call and is_density(factor)
    return is_density(factor) and (factor.op != "when" or signs.is_positive(factor))


def log_of(term: Term, signs: Signs) -> Term:
    """A plain ratio such as t / λ stays under one log, and so does a defined name."""
    match term.op:
        case "named" if term.data.is_call and is_density(term.opened):
            return log_of(term.args[0], signs)
        case "prod" if signs.is_nonnegative(term.args[0]):
            return bind("sum", term.indices[0], log_of(with_logs_split(term.args[0], signs), signs))
        case "power" if signs.is_positive(term.args[0]) or not signs.is_nonnegative(term.args[0]):
            return term.args[1] * log_of(term.args[0], signs)
        case "when":
            return when(term.args[0], *(log_of(each, signs) for each in term.args[1:]))
    if term.op not in ("add", "mul") or term.is_sum:
        return log(term)
    apart = {
        base: power
        for base, power in term.factors.items()
        if power.denominator > 1 or _comes_apart(base, signs)
    }
    rest = term / product(apart.items())
    is_inverted = rest != ONE and rest.scaled[0].numerator == 1 and max(rest.factors.values(), default=-1) < 0
    logs = (log_of(base, signs) * power for base, power in apart.items())
    return add(-log(ONE / rest) if is_inverted else log(rest), *logs)
