"""Small networks of GluonCV, exported with seeded weights. Like `oracle`, this is served in MXNet's
process."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import mxnet as mx
from gluoncv import model_zoo

from reference import oracle
from reference.agreement import Array
from reference.nodes import to_mxnet

_CLASSES = ["cat", "dog", "bird"]


def _yolo() -> Any:
    layers = model_zoo.get_model("mobilenet0.25").features
    stages = [layers[:33], layers[33:69], layers[69:-2]]
    anchors = [[10, 13, 16, 30, 33, 23], [30, 61, 62, 45, 59, 119], [116, 90, 156, 198, 373, 326]]
    return model_zoo.YOLOV3(stages, [64, 32, 16], anchors, [8, 16, 32], _CLASSES)


def _faster_rcnn() -> Any:
    base = model_zoo.resnet18_v1b()
    features, top = mx.gluon.nn.HybridSequential(), mx.gluon.nn.HybridSequential()
    features.add(
        base.conv1, base.bn1, base.relu, base.maxpool, base.layer1, base.layer2, base.layer3
    )
    top.add(base.layer4)
    return model_zoo.FasterRCNN(
        features,
        top,
        _CLASSES,
        roi_size=(6, 6),
        clip=4.14,
        rpn_channel=64,
        scales=(1, 2, 4),
        rpn_test_pre_nms=300,
        rpn_test_post_nms=40,
        rpn_min_size=8,
        nms_topk=-1,
        post_nms=60,
    )


def _deeplab() -> Any:
    return model_zoo.DeepLabV3(5, "resnet50", pretrained_base=False, base_size=64, crop_size=64)


_NETWORKS: dict[str, Callable[[], Any]] = {
    "yolov3": _yolo,
    "faster-rcnn": _faster_rcnn,
    "deeplab": _deeplab,
    "centernet": lambda: model_zoo.center_net_resnet18_v1b_voc(pretrained_base=False),
    "centernet-deformable": lambda: model_zoo.center_net_resnet18_v1b_dcnv2_voc(
        pretrained_base=False
    ),
    "r2plus1d": lambda: model_zoo.r2plus1d_resnet18_kinetics400(nclass=7, pretrained_base=False),
}


def export(name: str, symbol: Path, params: Path, inputs: Mapping[str, Array]) -> None:
    """Anchors and other constants keep GluonCV's values."""
    with mx.name.NameManager():
        network = _NETWORKS[name]()
        network.initialize()
        network.hybridize()
        network(*map(to_mxnet, inputs.values()))
    network.export(str(symbol).removesuffix("-symbol.json"))
    constants = {
        key: value.data().asnumpy()
        for key, value in network.collect_params().items()
        if isinstance(value, mx.gluon.Constant)
    }
    oracle.seed_params(symbol, params, inputs, weights=constants)
