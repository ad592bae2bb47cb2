"""What a summary says of its standard errors: which they are, and why."""

from nigstats.models._covariance.symptoms import Dependence

TOO_SHORT = (
    "The sample is too short to refit without a row, so its standard errors are NaN. Use fewer "
    "regressors, or NormalModel."
)
FOR_PANEL = (
    "Several rows share a date, as in a panel. To allow for dependence within each firm or other "
    "member, index the rows by member and date, and use cov_type='panel'."
)
FOR_CROSS_SECTION = "If the rows' order is not that of time, use cov_type='sandwich' or 'cluster'."
# Why a joint fit gets a jackknife.
NO_HESSIAN = "The fit is no maximum inside the family, so the Hessian gives no errors."
TOO_MANY_COLUMNS = "The Hessian of so many columns would be slow to compute."
TOO_FEW_ROWS = "With so few rows for each column, the Hessian's errors would be too small."


def hessian(*, is_checked: bool) -> str:
    """Describe the Hessian's errors."""
    assumption = "Standard errors assume independent observations from the fitted law."
    return f"{assumption} The data show no sign that this is wrong." if is_checked else assumption


def jackknife(n_blocks: int) -> str:
    """Describe the errors of a joint fit that come from refits."""
    return (
        f"Standard errors come from refits that each leave out one of {n_blocks} blocks of "
        "consecutive rows, which allows for volatility clustering. Tests use Student's t with "
        f"{n_blocks - 1} degrees of freedom."
    )


def panel(*, chosen: bool, n_members: int, n_blocks: int | None, df: int) -> str:
    """Describe a panel's errors; `n_blocks` is None unless they allow for dependence in time."""
    sentences = []
    if chosen:
        sentences.append("The rows of each member of the panel are not independent.")
    sentences.append(f"Standard errors come from how much the {n_members} members differ.")
    if n_blocks is not None:
        sentences.append(
            "The residuals also depend on those of other members at about the same time, so the "
            f"errors include how much {n_blocks} blocks of time differ."
        )
    sentences.append(f"Tests use Student's t with {df} degrees of freedom.")
    return " ".join(sentences)


def symptom(dependence: Dependence) -> str:
    """Say what kind of dependence was found."""
    if dependence.clustered:
        return "Large residuals follow large ones (volatility clustering)"
    return "Residuals follow those of their own sign (autocorrelation)"


def not_independent(dependence: Dependence) -> str:
    """Say why runs of rows are compared."""
    return f"{symptom(dependence)}, so the rows are not independent."


def widened(
    kind: str,
    *,
    chosen: bool,
    dependence: Dependence,
    n_blocks: int,
    is_short: bool,
    has_leverage: bool,
    least_squares: bool,
) -> str:
    """Describe errors that are at least the Hessian's."""
    sentences = []
    if kind == "blocks":
        if chosen:
            sentences.append(not_independent(dependence))
        sentences.append(
            f"Standard errors come from how much {n_blocks} blocks of consecutive rows differ, and "
            f"tests use Student's t with {n_blocks - 1} degrees of freedom."
        )
    if kind == "sandwich":
        if chosen:
            sentences.append("The residuals' spread is not the one that the model describes.")
        sentences.append("Standard errors are the larger of the Hessian's and White's sandwich's.")
    if is_short and least_squares:
        sentences.append(
            "The sample is short, so the coefficients' standard errors start from those of least "
            "squares."
        )
    elif is_short:
        sentences.append(
            "The sample is short, so the coefficients' standard errors are at least those of a "
            "leave-one-out jackknife."
        )
    elif has_leverage or kind == "leverage":
        sentences.append(
            "A coefficient that rests on a few rows, as an event's dummy does, gets a standard "
            "error at least as large as the spread of those rows' errors implies."
        )
    if kind != "blocks":
        sentences.append("The errors assume independent observations.")
    return " ".join(sentences)
