"""What using a part of the package loads."""

import subprocess
import sys


def test_the_distributions_load_no_heavy_library():
    code = (
        "import sys; from nigstats import norminvgauss as d\n"
        "d.cdf(0, *d.fit(d.rvs(1, 0, size=500, random_state=0)))\n"
        "print({'pandas', 'statsmodels', 'arch', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_fit_and_a_forecast_load_neither_arch_nor_matplotlib():
    code = (
        "import sys, nigstats as ns\n"
        "x = ns.norminvgauss.rvs(1, 0, size=500, random_state=0)\n"
        "ns.NIGModel(x).fit().summary(), ns.forecast(x).risk()\n"
        "print({'arch', 'loky', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
