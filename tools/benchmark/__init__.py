"""Times remx beside ONNX Runtime, OpenVINO and MXNet. `./dev bench` runs it."""
