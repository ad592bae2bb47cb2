"""Keep glibc from returning a block's temporaries to the system between one block and the next.

Until a process has once freed a large array, glibc gives such memory back and faults it in again,
which makes a fit several times slower. Freeing this one raises that threshold, for the whole
process, as any other array of its size would. Its pages are never touched. The benchmark has a
row for the gain.
"""

import numpy as np

np.empty(2**21)
