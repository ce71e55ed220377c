"""Running exported clones beside native ones."""

import json
import os

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

from playalike.clones.export.file import serialised
from playalike.clones.methods.style.history_dropout import HistoryMasks
from playalike.core.spec import Choice
from playalike.io.codes import codes

ONLY = np.zeros(1, np.int64)
_OPERATORS = """Abs Add And ArgMax Atan Cast Concat ConstantOfShape Cos CumSum Div Equal Exp Floor Gather
GatherElements Greater GreaterOrEqual Identity Less LessOrEqual Log MatMul Max Min Mul Neg Not Or
RandomUniformLike ReduceMax ReduceSum Reshape Round Shape Sign Sin Slice Sqrt Sub Tanh Tile Where"""
OPERATORS = set(_OPERATORS.split())
"""All that exports use. test_unity_runtimes.py checks them against Unity's lists."""


class Session:
    """From a path, or from a graph that has not been written."""

    def __init__(self, source, seed=0):
        onnxruntime.set_seed(seed)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = serialised(source.inputs, source.outputs, {}) if isinstance(source, tuple) else str(source)
        self._session = onnxruntime.InferenceSession(model, options)
        self.inputs = {one.name: one for one in self._session.get_inputs()}
        self.outputs = {one.name: one for one in self._session.get_outputs()}
        self.about = json.loads(self._session.get_modelmeta().custom_metadata_map["playalike"])

    def zeros(self, batch=1):
        return {name: np.zeros((batch, *one.shape[1:]), np.float32) for name, one in self.inputs.items()}

    def __call__(self, **given):
        feed = {name: np.asarray(given[name], np.float32) for name in self.inputs}
        return dict(zip(self.outputs, self._session.run(None, feed), strict=True))


def without_probabilities(graph):
    """With several heads, they are most of its work."""
    del graph.outputs["probabilities"]
    return Session(graph)


def coded(fields, array):
    """From the array form to the numbers that a game passes."""
    array = array.copy()
    for column, field in enumerate(fields):
        if isinstance(field, Choice):
            known = ~np.isnan(array[:, column])
            array[known, column] = codes(field)[array[known, column].astype(int)]
    return array


def chances(agents, observations, masks=None):
    return np.hstack([shares for _, shares in agents.probabilities(ONLY, observations, masks)])


def blanked_chances(agents, observations):
    """As they are measured for a clone without its memory."""
    features = agents.look(ONLY, observations)[0] * ~HistoryMasks(agents.model.encoder.architecture).history
    return agents.distribution(ONLY, features, None).marginals()
