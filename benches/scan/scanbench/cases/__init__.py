"""Every row of the benchmark, in the order in which they run."""

from . import approximate, classic, cliffs, device, growth, inputs, peers, seqkit

CASES = [
    case
    for module in (device, peers, seqkit, inputs, cliffs, approximate, classic, growth)
    for case in module.cases()
]
GROUPS = list(dict.fromkeys(case.id.split("/")[0] for case in CASES))
