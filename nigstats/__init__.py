"""The Normal Inverse Gaussian law for scipy, statsmodels and arch.

Names load on first use, so that the distributions cost little more to import than scipy.stats.
`__init__.pyi` lists them, for the loader and for editors alike.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
