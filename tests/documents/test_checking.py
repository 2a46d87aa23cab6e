"""What each formula of a document is taken to be."""

import pytest

import mlebook

G = r"$$g(z) = \frac{1}{1 + e^{-z}}$$" + "\n\n"


def kinds(text, format="markdown"):
    """The kind of each finding, leaving out declarations; or "holds if"."""
    findings = mlebook.check_text(text, format).findings
    return ["holds if" if each.provided else each.kind for each in findings if each.kind != "assumption"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$$(a + b)^2 = a^2 + 2ab + b^2 \ge 0$$", "proved proved"),
        (r"$$(a + b)^2$$ expands to $$= a^2 + 2ab + b^2$$", "not-a-claim proved"),
        (r"$$f(x) = x^2 = x \cdot x$$", "definition proved"),
        (r"$$x \cdot x = x^2 =: f(x)$$ $$f(2) = 4$$", "proved definition proved"),
        (r"$$x \cdot x = x^2 = f(x)$$ $$f(2) = 4$$", "proved definition proved"),
        (r"$$2a = a + a, \qquad 3a = a + a$$", "proved refuted"),
        (r"\begin{align} 2a &= a + a & 3a &= a + a \end{align}", "proved refuted"),
        (r"\begin{align} -2a &= -a - a \\ -3a &= -a - a \end{align}", "proved refuted"),
        (r"\begin{align} 0 \cdot a &= a \\ &\quad - a \\ &= 0 \end{align}", "proved proved"),
        (r"\begin{multline} 3a = a + \\ a + a \end{multline}", "proved"),
        (r"$$2a = \left( a \right. \\ \left. + a \right)$$", "proved"),
        (r"$$2a = a + a \quad \text{(as $1 + 1 = 2$)} \\ = a \cdot 2 \qquad (3.1)$$", "proved proved"),
        (r"$$2a = a + a \quad \text{by the definition of } 2$$", "proved"),
        (r"$$\text{RSS}(w) = w^2$$ $$2\,\text{RSS}(w) = 2w^2$$", "definition proved"),
        (r"$$RSS(w) = w^2$$ $$RSS(2) = 4$$", "definition proved"),
        (r"$$\sqrt{a^2} = a \quad \text{for } a > 0$$ $$\sqrt{a^2} = a$$", "proved holds-if"),
        (r"$$\sqrt{a^2} = a \quad \text{if $a > 0$}$$ $$\sqrt{a^2} = a$$", "proved holds-if"),
        (r"$$\sqrt{a^2} = a, \quad a > 0$$ $$\sqrt{a^2} = a$$", "proved holds-if"),
        (r"$$\sqrt{a^2} = a \qquad (a > 0)$$ $$\sqrt{a^2} = a$$", "proved holds-if"),
        (r"$$\sqrt{a^2} = a$$ where $a > 0$.", "proved"),
        (r"If $a > 0$, $$\sqrt{a^2} = a.$$ Always, $$\sqrt{a^2} = a$$", "proved holds-if"),
        (r"If $a > 0$ then $$|a| = a$$ if $a < 0$ then $$|a| = -a$$", "proved proved"),
        ("For $a > 0$, $$|a| = a$$\n\n# Next\n\n$$|a| = a$$", "proved holds-if"),
        (r"Let $a > 0$. $$|a| = a$$ Now let $a \in \mathbb{R}$. $$|a| = a$$", "proved refuted"),
        (r"$$h(x) = w^\top x$$ where $w, x \in \mathbb{R}^d$. $$h(x) = x^\top w$$", "definition proved"),
        (
            r"$$f(x) := x^2$$ $$f(2) = 4$$ $$f(x) := x^3$$ $$f(2) = 4$$",
            "definition proved definition refuted",
        ),
        (
            r"Let $f(x) = x$. $$f(2) = 2$$ Now let $f(x) = 2x$. $$f(2) = 2$$",
            "definition proved definition refuted",
        ),
        (r"Let $p := 1$. $$p^2 = p$$ Let $p \in (0, 1)$. $$p^2 = p$$", "definition proved refuted"),
        (r"$f: \mathbb{R} \to \mathbb{R}$ $$f(x) = x^2$$ $$f'(x) = 2x$$", "definition proved"),
        (r"$y_1, \dots, y_n \in \{0, 1\}$ $$y_i^2 = y_i, \quad i = 1, \dots, n$$", "proved"),
        (r"$y \in \{0, 1\}^n$ $$y_i^2 = y_i$$ Let $y_i \in \mathbb{N}_0$. $$y_i^2 = y_i$$", "proved refuted"),
        (r"$x \in \mathbb{R}^N$ $$N \ge 1$$", "proved"),
        (r"$A \in \mathbb{R}^{d \times d}$. Assume $$A \succ 0$$ Then $$A A^{-1} = I$$", "proved"),
        (G + r"$$g(z) \in (0, 1)$$", "definition proved proved"),
        ("% mlebook: skip\n$$\\int f = 1$$ $$2a = a + a$$", "skipped proved"),
        ("<!-- mlebook: skip -->\n$$1 = 2$$\n$$1 = 2$$", "skipped refuted"),
        ("$$1 = 2 % mlebook: skpi\n$$", "error"),
        (r"$$2a = 1 \implies 4a = 2$$", "undecided holds-if"),
        (r"$$2a = a + a \implies 4a = 2a + 2a$$", "proved proved"),
        (r"$$= a$$", "error"),
        (r"$$b = 2a$$ Suppose $$b > 0$$ Then $$|a| = a$$", "definition proved"),
        (r"$(x, y) \in \mathbb{R}^d \times \{0, 1\}$ $$y^2 x^\top x = y \|x\|^2$$", "proved"),
        (r"$$2a = a + a \\ \pause = \alert<2>{a \cdot 2}$$", "proved proved"),
        (r"$$3a = a \\ 2a = 1 \\ \Rightarrow 4a = 2$$", "refuted undecided holds-if"),
        (r"$$& 2a \\ &= a + a \\ & 3a \\ &= a + a$$", "proved refuted"),
        (r"$$2a = a + a, \quad i = 1, 2, ..., n \\ u > 0$$ $$|u| = u$$", "proved undecided holds-if"),
        (r"$$f(x) = \log x, \quad x > 0$$ $$f(x^2) = 2 f(x)$$", "definition proved"),
        (
            r"$$2a = a + a \quad (\text{by definition}) \\ = a \cdot 2 \quad (j = 1, \dots, p)$$",
            "proved proved",
        ),
    ],
)
def test_each_formula_is_read_as_its_author_meant(text, expected):
    assert kinds(text) == [kind.replace("-", " ") for kind in expected.split()]


@pytest.mark.parametrize(
    "rule",
    [
        r"w = w - \alpha v",
        r"w := w - \alpha v",
        r"w \leftarrow w - \alpha v",
        r"w^{(t+1)} = w^{(t)} - \alpha v",
        r"w^{k+1} = w^k - \alpha v",
        r"w_{t+1} = w_t - \alpha v",
        r"w_t = w_{t-1} - \alpha v",
        r"w^{\text{new}} = w^{\text{old}} - \alpha v",
        r"w_j := w_j - \alpha v_j",
    ],
)
def test_an_update_rule_is_not_a_claim_and_changes_nothing(rule):
    text = rf"$w, v \in \mathbb{{R}}^d$ $${rule}$$ $$w^\top v = v^\top w$$"
    assert kinds(text) == ["not a claim", "proved"]


@pytest.mark.parametrize(
    "wrong",
    [
        r"$$g(z) = \frac{1}{1 + e^z}$$",
        r"$$g(t) = \frac{1}{1 + e^t}$$",
        r"$$g(z; a) = 1$$",
        r"$$g'(z) = g(z)$$",
        r"$$g'(z) := g(z)$$",
        r"$$g(z) = g(z) + t$$",
        r"$$g(z) > 1$$",
        r"$$g(z) \in (1, 2)$$",
        r"$$g(z) \in \{0, 1\}$$",
        r"$$z = \log g(z)$$",
        r"$$p = g(z)$$ $$z = \log p$$",
        r"$$p = g(z)$$ $$p > 1$$",
        r"$$p = g(z)$$ so $p > 1$, and $$p > 1$$",
        r"$$p = g(z)$$ with $p \in (0, 0.5)$. $$p < 0.5$$",
        r"$$\log \frac{g(z)}{1 - g(z)} = x$$",
        r"Recall that $g(z) = e^z$.",
        r"Note that $\log x \le 0$. $$\log x \le 0$$",
        r"Hence $x > 0$. $$|x| = x$$",
        r"The label is $y = 1$ or $y = 0$. $$y^2 = y$$",
        r"When $y = 1$ it is easy. $$y^2 = y$$",
        r"The case of $a = b$ is special. $$a - b = 0$$",
        r"$u \in \mathbb{R}$. Use it with $u = t^2$. $$u \ge 0$$",
        r"Recall that it is defined as $$g(z) = e^z$$",
        r"Define \begin{align} h(z) &= 2z \\ h(z) &= z + 1 \end{align}",
        r"$$x^{(n+1)} = x^n + x$$",
        r"$A \in \mathbb{R}^{d \times d}$ $$A^{n+1} = A^n + A$$",
        r"Let us simplify: $$g(z) = 1$$",
        r"$a, b \in \mathbb{R}$ $$a = b$$",
        r"$a \in \mathbb{R}$ $$a > 0$$",
        r"$a \in \mathbb{R}$, and hence $$a \in (0, 1)$$",
        r"$$(a + b)^2 \ge 0$$ $$a = b$$",
        r"$$a < b$$",
        r"$$a = a + 1$$",
        r"$$y = y - m + 2m$$",
        r"$$x^{n+1} = x^n + x$$",
        r"$$x^2 = -1$$",
        r"$$x^k = kx$$",
        r"$$ab = a + b$$",
        r"$$e = 3$$",
        r"$$\pi < 3$$",
        r"$$\Gamma(x) = x!$$",
        r"$$\delta_{ij} = 1$$",
        r"$$\sin(x) = x$$",
        r"$y \sim \mathrm{Poisson}(t)$ $$E(y) = t^2$$",
        r"$y \sim \mathrm{Poisson}(t)$ $$\mathbb{E}[y] = t^2$$",
        r"$y \sim \mathrm{Poisson}(t)$ $$\mathrm{Var}(y) = t^2$$",
        r"$x \in \mathbb{R}^d$ $$x_1 = 0$$",
        r"$x \in \mathbb{R}^d$ $$x_i = 0$$",
        r"$A \in \mathbb{R}^{d \times d}$ $$A = A^\top$$",
        r"$$s_n = 2^n$$ $$s_{n+1} = s_n + 1$$",
        r"$$h_\theta(x) = g(\theta x)$$ $$h(x) = x$$",
        r"$$P(y | x) = g(x)^y (1 - g(x))^{1 - y}$$ $$P(y = 1 | x) = x$$",
        r"$$2t = 1 \implies \hat{t} = 7$$",
        r"$$2a = a + a \quad \text{and clearly also} \quad 3a = a$$",
        r"$$2a = 2a$$ $$+ 1$$",
        r"$${1 = 2}$$",
        pytest.param("$$1" + " " * 20_000 + "= 2$$", id="padded"),
        r"$$(1 = 2$$",
        r"$$1 \approxeq 2$$",
        r"$$1 \approx 2$$",
        r"$$\boxed{1 = 2}$$",
        r"$$2 \cdot 3 = \boxed{1 + 1} \cdot 3$$",
        r"$$\begin{cases} 1 = 2 \\ 3 = 4 \end{cases}$$",
        r"$$2a = 2a \text{ (twice) } + 1$$",
        r"$$2a = 2a \text{ (twice) } - 1$$",
        r"$$p = g(z)$$ $$2p = p + p, \quad p > 1$$",
        r"$$2a = 2a \cdot \quad (3)$$",
        r"$$1 = 2",
        r"\[ 1 = 2",
        r"\begin{align} 1 &= 2",
        "It costs US$ 5:$$1 = 2$$",
        "It costs $5.\n$$1 = 2$$",
    ],
)
def test_nothing_false_passes(wrong):
    sound = G + "$$g(0) = 0.5$$\n\n"
    assert mlebook.check_text(sound).passed
    report = mlebook.check_text(sound + wrong)
    assert not report.passed, report
    assert "a bug" not in str(report)


@pytest.mark.parametrize("broken", [r"(a + a", r"\frac{a{2}", r"a + a\right)"])
def test_an_unreadable_row_does_not_sink_its_neighbours(broken):
    rows = ["2a &= a + a", f"&= {broken}", r"&= a \cdot 2", "&= 3a"]
    report = mlebook.check_text("\\begin{align}\n" + " \\\\\n".join(rows) + "\n\\end{align}", "tex")
    found = [(finding.line, finding.verdict) for finding in report.findings]
    assert found == [(2, "proved"), (3, "error"), (4, "proved"), (5, "refuted")]


@pytest.mark.parametrize("unread", [r"\int a", r"\lim_{t \to 0} a"])
def test_a_part_that_is_not_read_is_equal_only_to_itself(unread):
    assert kinds(f"$$2a = {unread}$$ $$2 ({unread}) = ({unread}) + ({unread})$$") == ["undecided", "proved"]


def test_an_unknown_command_is_a_function_of_its_arguments_and_otherwise_a_name():
    assert kinds(r"$$\myexp{a + b} = \myexp{a} + \myexp{b}$$") == ["undecided"]
    assert kinds(r"$$\th (a + b) = a \th + b \th$$") == ["holds if"]


def test_a_missing_delimiter_does_not_sink_the_rest():
    assert kinds("$$ 1 = 1\n\nThen some words follow.\n\n$$ 1 = 2 $$") == ["error", "refuted"]


def test_a_definition_that_cannot_be_read_costs_only_itself():
    assert kinds("$$m = (x$$\n$$2m = m + m$$\n$$2a = a + a$$") == ["error", "proved", "proved"]


def test_a_proof_names_the_assumptions_behind_it():
    report = mlebook.check_text("Let $a > 0$ and $b > 0$.\n\n$$|a| = a$$")
    assert "Assuming $a > 0$ (<text>:1)." in report.findings[-1].message


def test_inline_relations_that_are_not_checked_are_counted():
    report = mlebook.check_text("$$2a = a + a \\text{ as 1 = 2}$$\n\nNote that $3a = a$.")
    assert [place.line for place in report.unchecked] == [1, 3]
    assert "not checked" in report.summary()


@pytest.mark.parametrize("text", ["", "Only words.", G, "Inline $1 = 1$.", "```\n$$1 = 1$$\n```"])
def test_a_document_without_a_step_does_not_pass(text):
    report = mlebook.check_text(text)
    assert not report.passed
    assert "nothing to check" in report.summary()


def test_a_step_is_given_only_the_lines_that_it_needs(monkeypatch):
    from mlebook.documents import judging

    sizes, build = [], judging.setting_of
    monkeypatch.setattr(judging, "setting_of", lambda entries: sizes.append(len(entries)) or build(entries))
    parts = [rf"Let $x > {k}$. $$f_{{{k}}}(x) = {k} x$$ $$f_{{{k}}}(2) = {2 * k}$$" for k in range(1, 31)]
    assert mlebook.check_text("\n\n".join(parts)).passed
    assert sizes == [2] * 30


class TestGiven:
    @pytest.fixture
    def check(self, tmp_path):
        def check(setting, text, name="setting.md"):
            (tmp_path / name).write_text(setting, encoding="utf-8")
            return mlebook.check_text(text, given=tmp_path / name)

        return check

    def test_its_lines_may_come_in_any_order(self, check):
        setting = r"$q := x^\top A x$, $A = A^\top$, $A \in \mathbb{R}^{d \times d}$, $x \in \mathbb{R}^d$"
        assert check(setting, r"$$\nabla_x q = 2 A x$$").passed

    def test_a_text_file_needs_no_delimiters(self, check):
        assert check("a > 0\nf(x) := \\log x\n", "$$f(a^2) = 2 f(a)$$", "setting.txt").passed

    def test_it_can_hold_macros(self, check):
        assert check(r"\newcommand{\twice}[1]{2 #1}", r"$$\twice{a} = a + a$$", "macros.sty").passed

    def test_a_document_is_held_to_its_definitions(self, check):
        assert not check("$f(x) := x^2$", "Define $$f(x) = x^3$$ $$2a = a + a$$").passed

    @pytest.mark.parametrize("setting", ["Words.", "$a > 0$ $a < 0$", r"$f(x) := (x$", "$$a = b = c$$"])
    def test_one_that_cannot_be_used_is_refused(self, check, setting):
        with pytest.raises(mlebook.DocumentError, match="setting.md"):
            check(setting, "$$1 = 1$$")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (r"$$l(a, b) = a b$$ $$\frac{\partial l}{\partial a} = b$$", "definition proved"),
        (r"$$l(a, b) = a b$$ $$\frac{\partial l}{\partial a} = a$$", "definition refuted"),
        (r"$$l(a) = a^3$$", "refuted"),
        (r"$$l(t; x) = t^3$$", "undecided"),
    ],
)
def test_a_function_moves_on_only_when_all_its_arguments_change(later, expected):
    assert kinds(r"$$l(t) = t^2$$ $$l'(t) = 2t$$ " + later) == ["definition", "proved", *expected.split()]


def test_a_bound_on_a_densitys_argument_is_not_about_the_observations():
    start = r"Let $a > 0$ and $f(x) = a e^{-a x}$ for $x > 0$. Write $\bar x = \frac1n \sum_{i=1}^n x_i$. "
    steps = r"$$\prod_{i=1}^n f(x_i) = a^n e^{-a n \bar x}$$ $$|x| = x$$ $$|x_i| = x_i$$ $$-n < 0$$"
    assert kinds(start + steps)[2:] == ["proved", "holds if", "holds if", "proved"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Setting the slope to zero gives $$2a - 1 = 0$$", "undecided"),
        ("Solving $$2a = 1 - a$$", "undecided"),
        ("We solve it later. Now $$2a = 1 - a$$", "undecided"),
        ("Solving $$2a = a + 1 = 1 + a$$", "refuted proved"),
    ],
)
def test_an_equation_being_solved_is_not_called_false(text, expected):
    assert kinds(text) == expected.split()


def test_an_unspecified_density_is_no_hypothesis_on_its_arguments():
    report = mlebook.check_text(r"$$p(y \mid t) := t y$$ Assume $p(x; t) > 0$. $$t + t = 2t$$")
    assert report.passed
    assert not mlebook.check_text(r"Assume $p(x; t) > 0$. $$|t| = t$$").passed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(f"Assume $x^2 + {k} > 0$. " for k in range(300)), "90 assumptions hold of x"),
        (f"${'x + ' * 50}1$ and " * 1100, "characters of inline maths"),
    ],
    ids=["hypotheses", "inline"],
)
def test_a_setting_past_the_limits_is_refused(text, cause):
    with pytest.raises(mlebook.DocumentError, match=cause):
        mlebook.check_text(text)
