"""`ascendsim tune matmul` beside one `ascendsim estimate` of the same product, as whole processes.

Run from the checkout:  python -m benchmarks.tune [SIZE]
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from ascendsim.tools.tune.matmul import DEFAULT_BUDGET_SECONDS
from benchmarks.whole_process import measure, ours

TARGET_SECONDS = DEFAULT_BUDGET_SECONDS / 2
TARGET_LEGAL = 1000
CORES = 2


def main():
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 4096
    tune = ["tune" if word == "estimate" else word for word in ours(size)]
    tune += [f"--jobs={CORES}", "--budget=inf", "--cache=cache", "--json=tuning.json"]
    with tempfile.TemporaryDirectory() as folder:
        estimates = [measure(ours(size), folder)[0] for _ in range(3)]
        first = measure(tune, folder)[0]
        estimates += [measure(ours(size), folder)[0] for _ in range(3)]
        again = measure(tune, folder)[0]
        report = json.loads(Path(folder, "tuning.json").read_text())
    estimate, legal = statistics.median(estimates), report["legal"]
    print(f"{legal} legal tilings (target {TARGET_LEGAL}), {len(report['candidates'])} simulated")
    print(f"speed-up over the default: {report['candidates'][0]['speedup']:.3f}")
    print(f"estimate {estimate:.2f} s, tune {first:.1f} s, and {again:.1f} s from its cache")
    print(f"tune / estimate = {first / estimate:.1f}; the target is {TARGET_SECONDS:.0f} s")
    return first > TARGET_SECONDS or legal < TARGET_LEGAL


if __name__ == "__main__":
    sys.exit(main())
