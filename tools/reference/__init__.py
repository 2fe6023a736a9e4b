"""Real MXNet as the source of expected values, for the tests and the benchmark.

MXNet needs an older Python and NumPy than remx, so it runs in a process of its own. Only `oracle`,
`nodes` and `seeding` import it; the other modules load on either side.
"""
