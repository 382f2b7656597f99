"""Times `frame` beside one `predict` call for each submodel. Run: python -m benchmarks.submodels"""

import argparse
import resource
import time
from itertools import combinations, product
from random import Random

from pennylab.analysis import predict
from pennylab.analysis.submodels import frame
from pennylab.experiment import Network

PARAMETERS = {"base_rate": 0.3, "strength": 0.7, "background": 0.05}
TIMED_SUBSETS = 64


def generate_network(size: int, links: int, rng: Random) -> Network:
    """Every variable is an ancestor of the last, so that none is irrelevant to the query."""
    pairs = {(cause, rng.randrange(cause + 1, size)) for cause in range(size - 1)}
    pairs |= set(rng.sample(sorted(set(combinations(range(size), 2)) - pairs), links - len(pairs)))
    return Network.parse(", ".join(f"V{cause}->V{effect}" for cause, effect in pairs))


def measure_baseline(network: Network, target: str, observed: list[str], cut: str, rng: Random) -> float:
    """Extrapolated from a sample of the subsets. It leaves out the losses and the costs."""
    start_time = time.process_time()
    for _ in range(TIMED_SUBSETS):
        names = [name for name in network.variables if cut == "links" or name == target or rng.random() < 0.5]
        part = network.select_subnetwork(
            names, [link for link in network.links if cut == "nodes" or rng.random() < 0.5]
        )
        cases = product(*([f"{name}=0", f"{name}=1"] for name in observed if name in names))
        predict(part, "normative", PARAMETERS, [f"{target}|{','.join(case)}" for case in cases])
    subsets = 2 ** (len(network.links) if cut == "links" else len(network.variables) - 1)
    return (time.process_time() - start_time) / TIMED_SUBSETS * subsets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    rng = Random(parser.parse_args().seed)
    frame("A->B", PARAMETERS, "B", samples=[2]), predict("A->B", "normative", PARAMETERS, "B")  # loads the kernels
    cases = [
        (6, 8, {}),
        (12, 16, {}),
        (12, 40, {"cost": "treewidth"}),
        (12, 66, {}),
        (12, 16, {"samples": [1, 2, 4, 8, 16, 32, 64]}),
        (12, 16, {"cut": "links"}),
        (12, 20, {"cut": "links", "cost": "treewidth"}),
    ]
    print("| Variables | Links | Options | Rows | CPU seconds | Times as fast as plain | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    for size, links, options in cases:
        network, target, observed = generate_network(size, links, rng), f"V{size // 2}", ["V0", f"V{size - 1}"]
        start_time = time.process_time()
        rows = len(frame(network, PARAMETERS, target, observed, **options).table)
        seconds = time.process_time() - start_time
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        plain = measure_baseline(network, target, observed, options.get("cut", "nodes"), rng)
        ratio = "" if "samples" in options else f"{plain / seconds:.0f}"
        shown = ", ".join(f"{name}={value}" for name, value in options.items())
        print(f"| {size} | {links} | {shown} | {rows:,} | {seconds:.2f} | {ratio} | {megabytes:.0f} |", flush=True)
