"""Trains the bundled digit classifier with MXNet, and exports it beside this script.

Run it with the reference environment, which `./dev test` installs:

    .dev/reference/bin/python examples/digits/train.py
"""

from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
HELD_OUT = 360
EPOCHS = 30


def make_network() -> Any:
    network = gluon.nn.HybridSequential(prefix="")
    for filters in (16, 32):
        network.add(
            gluon.nn.Conv2D(filters, kernel_size=3, padding=1, use_bias=False),
            gluon.nn.BatchNorm(),
            gluon.nn.Activation("relu"),
            gluon.nn.MaxPool2D(),
        )
    network.add(gluon.nn.Dropout(0.2), gluon.nn.Dense(10))
    network.initialize(mx.init.Xavier())
    network.hybridize()
    return network


def train(network: Any, dataset: Any) -> None:
    trainer = gluon.Trainer(network.collect_params(), "adam", {"learning_rate": 0.003})
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    for _ in range(EPOCHS):
        for images, labels in gluon.data.DataLoader(dataset, batch_size=32, shuffle=True):
            with autograd.record():
                loss = cross_entropy(network(images), labels)
            loss.backward()
            trainer.step(len(labels))


def main() -> None:
    mx.random.seed(0)
    np.random.seed(0)  # noqa: NPY002 (Gluon shuffles with the global generator)
    digits = load_digits()
    images = digits.images[:, np.newaxis].astype(np.float32)
    labels = digits.target.astype(np.float32)

    network = make_network()
    train(network, gluon.data.ArrayDataset(images[:-HELD_OUT], labels[:-HELD_OUT]))
    network.export(str(HERE / "digits"))

    images, labels = images[-HELD_OUT:], labels[-HELD_OUT:]
    logits = network(mx.nd.array(images)).asnumpy()
    print(f"held-out accuracy: {np.mean(logits.argmax(axis=1) == labels):.1%}")
    np.savez_compressed(
        HERE / "held-out.npz",
        images=images.astype(np.uint8),
        labels=labels.astype(np.uint8),
        mxnet_logits=logits,
    )


if __name__ == "__main__":
    main()
