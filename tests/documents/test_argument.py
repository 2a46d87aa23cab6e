"""Near misses, and steps that lean on earlier displays."""

from random import Random

import pytest

import mlebook

SCORE = r"$$\ell(p) = k \log p + (n - k) \log(1 - p)$$ "
SCORE += r"$$\frac{d}{dp} \ell(p) = \frac{k}{p} - \frac{n - k}{1 - p}$$"


def last(text):
    return mlebook.check_text(text).findings[-1]


@pytest.mark.parametrize(
    ("claim", "repair"),
    [
        (
            r"\sum_{i=1}^n (y_i - m)^2 = \sum_{i=1}^n y_i^2 - 2 m \sum_{i=1}^n y_i + m^2",
            "multiply $m^2$ by $n$",
        ),
        (r"\log(t^{a} (1 - t)^{b}) = a \log t + a \log(1 - t)", "write $b$ for $a$"),
        (r"9 t^8 (1 - t)^4 - 4 t^9 (1 - t)^3 = t^8 (1 - t)^3 (9 - 4t)", "write 13 for $4$"),
        (
            r"\frac{2}{s^2} - \left(\frac{1}{s}\right)^2 = \frac{2}{s^2} - \frac{1}{s}",
            r"square $\frac{1}{s}$",
        ),
        (r"(Aw - b)^T (Aw - b) = w^T A^T A w + 2 b^T A w + b^T b", "change the sign of $2 b^T A w$"),
    ],
)
def test_a_near_miss_is_refuted_with_its_repair(claim, repair):
    finding = last(f"$${claim}$$")
    assert finding.verdict == "refuted" and repair in finding.message


@pytest.mark.parametrize(
    "claim",
    [
        r"\phi = 1",
        "b_n = b_0 + n",
        r"b - r \frac{\partial}{\partial b} (3 \pi) = b - r (b - y)",
        r"E[(X - m)^2] = E[(X - E[X])^2]",
        r"\sum_i (a_i + r_i)^2 = \sum_i a_i^2 + \sum_i r_i^2 + 0",
        r"c \sum_j y_j + d = c + d",
        r"\frac{k}{\theta} - n = \frac{k}{\hat\theta} - n",
        r"\frac{a}{t} - \frac{b}{1 - t} = 0",
    ],
)
def test_what_a_fact_about_its_names_could_make_true_is_not_refuted(claim):
    assert last(rf"Hence $${claim}$$").verdict == "undecided"


def test_a_dropped_constant_is_remarked_on_and_an_altered_one_is_a_slip():
    start = (
        r"$$\log \left( \frac{1}{\sqrt{2 \pi}} e^{-x^2 / 2} \right) - \log \frac{1}{\sqrt{2 \pi}} + \log c = "
    )
    dropped, altered = last(start + r"-\frac{x^2}{2}$$"), last(start + r"-\frac{x^2}{2} - \log c$$")
    assert (dropped.verdict, dropped.provided) == ("undecided", []) and "constant" in dropped.message
    assert altered.verdict == "refuted"


def test_a_step_holds_given_an_earlier_display_that_was_not_proved():
    start = "So\n$$\\operatorname{KL}[P \\| Q] = a (a + b)$$\nand so\n$$\\operatorname{KL}[P \\| Q] = "
    finding = last(start + "a^2 + a b$$")
    assert finding.provided == [r"\operatorname{KL}[P \| Q] = a (a + b)"] and "<text>:2" in finding.message
    assert last(start + "a^2 - a b$$").verdict == "refuted"
    assert last(start + "a (a + b)$$").provided == []


def test_a_theorem_is_no_premise_of_its_own_proof():
    text = "**Theorem.** $$\\operatorname{KL}[P \\| Q] = 2a$$\n\n"
    text += "**Proof.** So $$\\operatorname{KL}[P \\| Q] = a + a$$"
    assert (last(text).verdict, last(text).provided) == ("undecided", [])


@pytest.mark.parametrize(
    ("estimate", "is_right"), [(r"\frac{k}{n}", True), (r"\frac{k}{n - k}", False), (r"\frac{n}{k}", False)]
)
def test_an_estimate_is_checked_against_its_score_equation(estimate, is_right):
    finding = last(rf"Let $0 < p < 1$. {SCORE} Solving, $$\hat p = {estimate}$$")
    assert (bool(finding.provided), finding.verdict) == (is_right, "undecided" if is_right else "refuted")


def test_each_row_of_a_solution_follows_from_the_last():
    rows = r"Solving, \begin{align} k (1 - p) &= (n - k) p \\ k - k p &= n p %s k p \end{align}"
    assert last(rows % "-").provided == ["k (1 - p) = (n - k) p"]
    assert last(rows % "+").verdict == "refuted"


def test_setting_a_slope_to_zero_does_not_have_to_follow_from_the_curvature():
    text = r"So $$\frac{d^2 L(m)}{dm^2} = -\frac{n}{v}$$ and we solve $$\frac{d L(\hat m)}{dm} = 0$$"
    assert last(text).verdict == "undecided"


def test_a_row_that_rests_on_more_than_the_row_before_is_no_slip():
    rows = r"Solving, \begin{align} \sum_{j=1}^m (c - b t_j) &= 0 \\ m c - b &= 0 \end{align}"
    assert last(rows).verdict == "undecided"


def test_two_cases_of_one_quantity_are_no_rows_of_a_solution():
    assert last(r"So $$X | Z = 0$$ $$X | Z = 1$$").verdict == "undecided"


def test_a_macro_that_uses_internals_costs_only_itself():
    macros = r"\makeatletter \def\norm{\@ifstar\norm@a\norm@b} \def\norm@a#1{|#1|} \makeatother"
    macros += r"\newcommand{\two}{2}"
    report = mlebook.check_text(macros + r"$$\two a = a + a$$ $$\norm{a} + a = 2a$$", "tex")
    assert [each.verdict for each in report.findings] == ["proved", "undecided"]


@pytest.mark.parametrize("seed", range(10))
def test_an_altered_coefficient_never_holds_and_the_right_one_does(seed):
    a, b, c, slip = (Random(seed + at).randint(2, 9) for at in range(0, 400, 100))
    claim = rf"$$\frac{{({a} u + {b}) (u + {c})}}{{v}} = \frac{{{a} u^2 + %d u + {b * c}}}{{v}}$$"
    assert last(claim % (a * c + b)).provided == [r"v \ne 0"]
    assert last(claim % (a * c + b + slip)).verdict == "refuted"


def test_a_chain_with_a_link_that_was_not_proved_proves_nothing_later():
    finding = last(r"$$\sin(t) \approx t = 2t - t$$ so $$\sin(t) = 3t - 2t$$")
    assert finding.verdict == "undecided"
