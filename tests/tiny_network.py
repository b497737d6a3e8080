"""A speaker network small enough to build in a test: the deviations of its filters, times a random matrix."""

import numpy as np

from support import unavailable

FILTERS, DIM = 80, 24
WEIGHTS = np.random.default_rng(3).normal(size=(FILTERS, DIM)).astype("f")


def embedding_of(frames):
    return np.log(np.mean(frames**2, 0) + 1) @ WEIGHTS


def build(input_name="feats", shape=("B", "T", FILTERS), weights=WEIGHTS, **metadata):
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError:
        unavailable("onnx")
    nodes = [
        helper.make_node("Mul", [input_name, input_name], ["squares"]),
        helper.make_node("ReduceMean", ["squares"], ["variances"], axes=[1], keepdims=0),
        helper.make_node("Add", ["variances", "one"], ["raised"]),
        helper.make_node("Log", ["raised"], ["logs"]),
        helper.make_node("MatMul", ["logs", "weights"], ["embs"]),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(input_name, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(np.ones(1, "f"), "one")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    helper.set_model_props(model, metadata)
    return model


def write_network(path="tiny.onnx", **keywords):
    with open(path, "wb") as file:
        file.write(build(**keywords).SerializeToString())
    return str(path)
