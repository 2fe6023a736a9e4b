"""Compiles the bundled MXNet model with remx, and classifies digits that it was not trained on."""

import statistics
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import remx

HERE = Path(__file__).parent


def main() -> None:
    with np.load(HERE / "held-out.npz") as samples:
        images = samples["images"].astype(np.float32)
        labels, mxnet_logits = samples["labels"], samples["mxnet_logits"]

    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "digits.remx"
        began = time.perf_counter()
        # Naming the batch extent makes one module serve every batch size.
        remx.compile(HERE / "digits-symbol.json", shapes={"data": ("n", 1, 8, 8)}).save(module)
        seconds, kilobytes = time.perf_counter() - began, module.stat().st_size / 1000
        print(f"compiled    digits-symbol.json to {kilobytes:.0f} kB in {seconds:.2f} s")
        model = remx.load(module)

    [logits] = model.run({"data": images})
    correct = np.count_nonzero(logits.argmax(axis=1) == labels)
    error = np.abs(logits - mxnet_logits).max() / np.abs(mxnet_logits).max()
    print(f"accuracy    {correct / len(labels):.1%} ({correct} of {len(labels)} held-out digits)")
    print(f"difference  {error:.1e} from MXNet's logits, relative to the largest")

    one = images[:1]
    latency = statistics.median(timeit.repeat(lambda: model(one), number=1, repeat=2000))
    print(f"latency     {latency * 1e6:.1f} µs for one digit")


if __name__ == "__main__":
    main()
