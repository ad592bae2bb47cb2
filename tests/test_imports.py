"""What using a part of the package loads."""

import subprocess
import sys


def _loaded_by(script):
    """Return the modules that a new interpreter holds after the script."""
    code = f"import sys\n{script}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_distributions_load_no_heavy_library():
    loaded = _loaded_by(
        "from nigstats import norminvgauss as d\n"
        "d.cdf(0, *d.fit(d.rvs(1, 0, size=500, random_state=0)))"
    )
    assert "scipy" in loaded
    assert not loaded & {"pandas", "statsmodels", "arch", "matplotlib"}


def test_a_fit_and_a_forecast_load_neither_arch_nor_matplotlib():
    loaded = _loaded_by(
        "import nigstats as ns\n"
        "x = ns.norminvgauss.rvs(1, 0, size=500, random_state=0)\n"
        "ns.NIGModel(x).fit().summary(), ns.forecast(x).risk()"
    )
    assert "statsmodels" in loaded
    assert not loaded & {"arch", "loky", "matplotlib"}
