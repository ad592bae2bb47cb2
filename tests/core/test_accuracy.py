"""The NIG against mpmath. Errors are scaled by what rounding x to a double already costs."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nigstats import norminvgauss as nig

LIMIT = 1e-13
TABLE = np.genfromtxt(
    Path(__file__).parents[1] / "stored" / "reference.csv", delimiter=",", names=True
)
X, A, B = TABLE["x"], TABLE["a"], TABLE["b"]
LOG_TAIL = np.minimum(TABLE["logcdf"], TABLE["logsf"])
HAZARD = np.exp(TABLE["logpdf"] - LOG_TAIL)
CONDITION = 1 + abs(LOG_TAIL) + abs(X) * HAZARD


@pytest.fixture(params=["together", "one by one", "in long vectors"])
def call(request):
    def evaluate(name, *args):
        method = getattr(nig, name)
        if request.param == "together":
            return method(*args)
        rows = np.column_stack(args)
        if request.param == "one by one":
            return np.array([method(*row) for row in rows])
        # These take their nodes from a recurrence, and only as many as their own law needs.
        return np.array([method(*np.tile(row, (256, 1)).T)[0] for row in rows])

    return evaluate


@pytest.mark.parametrize("name", ["pdf", "cdf", "sf"])
def test_function_and_its_log(call, name):
    exact = TABLE["log" + name]
    size = 1 if name == "pdf" else np.clip(abs(exact), 1e-290, 1)
    assert np.max(abs(call("log" + name, X, A, B) - exact) / size / CONDITION) < LIMIT
    rows = exact > -690
    relative = call(name, X, A, B)[rows] / np.exp(exact[rows]) - 1
    assert np.max(abs(relative) / CONDITION[rows]) < LIMIT


@pytest.mark.parametrize(("name", "tail"), [("ppf", "logcdf"), ("isf", "logsf")])
def test_quantile(call, name, tail):
    rows = (TABLE[tail] == LOG_TAIL) & (LOG_TAIL > -690)
    found = call(name, np.exp(LOG_TAIL[rows]), A[rows], B[rows])
    assert np.max(abs(found - X[rows]) * (HAZARD / CONDITION)[rows]) < LIMIT


@pytest.mark.parametrize("name", ["mean_below", "mean_above"])
def test_tail_mean(call, name):
    size = abs(TABLE[name]) + abs(X) + abs(nig.mean(A, B))
    assert np.max(abs(call(name, X, A, B) - TABLE[name]) / size / CONDITION) < LIMIT


@pytest.mark.parametrize("row", range(0, len(TABLE), 25))
def test_many_points_of_one_law_lose_nothing_to_their_table(row):
    x, a, b = X[row], A[row], B[row]
    tail, inverse = ("logcdf", nig.ppf) if TABLE["logcdf"][row] < -0.69 else ("logsf", nig.isf)
    found = getattr(nig, tail)(np.full(20_000, x), a, b)[0]
    assert abs(found - LOG_TAIL[row]) / CONDITION[row] < LIMIT
    if LOG_TAIL[row] > -690:
        found = inverse(np.full(20_000, np.exp(LOG_TAIL[row])), a, b)[0]
        assert abs(found - x) * HAZARD[row] / CONDITION[row] < LIMIT


@pytest.mark.parametrize(
    ("method", "args", "expected"),
    [
        ("sf", ([0, 1, 2, np.inf], 1, 0), [0.5, 0.12403477889946835, 0.027222857445034384, 0]),
        ("isf", ([0, 0.01, 0.1, 0.5], 1, 0), [np.inf, 2.7018943411151968, 1.1389893760767933, 0]),
        ("cdf", ([100, 1e300, 1.7e308], 1, 0), [1, 1, 1]),
        ("cdf", (1500, 0.1, 0.09), 0.9999999999364564),
        ("cdf", (-30, 1, 0.5), 1.0613041789105973e-22),
        ("logpdf", ([800, 1e200], 1, 0), [-809.946013839351, -1e200]),
        ("logsf", ([800, 1e200], 1, 0), [-809.9478845564353, -1e200]),
        ("ppf", (0.01, 30, 0), -0.4288595576297079),
        ("isf", (0.5, 1e6, 5e5), 0.577349935856565),
        ("isf", (1e-12, 1e-4, 0), 135214.26464614508),
        ("moment", (5, 1, 0.5), 238.1166598774635),
        ("moment", (6, 1, 0), 105),
        ("moment", (200, 1, 0), np.inf),
        ("moment", (201, 1, [0, -0.5]), [0, -np.inf]),
        ("moment", (2, 1, 0, 1e-100), 1),
        ("entropy", (1e6, 5e5), -5.27305540794465),
        ("pdf", (0, 10**10, 0), 39894.22804163928),
        ("var", (np.int32(50000), np.int32(0)), 2e-5),
        ("pdf", (np.float32(0.5), np.float32(100001), np.float32(44721)), 106.71591906755884),
    ],
)
def test_values_on_which_other_implementations_fail(method, args, expected):
    assert_allclose(getattr(nig, method)(*args), expected, rtol=1e-9)


def test_agrees_with_ghyp():
    law = nig.from_classical(alpha=53.7, beta=-5.8, mu=0.00098, delta=0.0077)
    assert_allclose(law.value_at_risk(0.975), 0.0262143555, rtol=1e-7)
    assert_allclose(law.expected_shortfall(0.975), 0.03883348, rtol=1e-6)
