"""A sentence-embedding model in ONNX form, which runs on this computer with no PyTorch."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from study_note.text.errors import StudyNoteError

# In the order of preference. The first is small, and runs on any processor.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
# An English model sees little of a Chinese text, and would find all such texts alike.
_MOST_UNKNOWN = 0.15


class NoModel(StudyNoteError):
    """The embedding model cannot be used. Search and links then use the words alone."""


class Encoder:
    def __init__(self, folder: Path) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise NoModel("meaning.not_installed") from None
        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if not weights or not (folder / TOKENIZER).is_file():
            raise NoModel("meaning.not_fetched", folder=folder)
        self.name = f"{folder} {weights.stat().st_size}"  # vectors of two models do not compare
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
            tokenizer.truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
            tokenizer.padding = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
            self.size = len(self._vector(self._tokenizer.encode("a").ids))
        except Exception as error:  # neither library has a base class for its errors
            raise NoModel("meaning.unusable", folder=folder, error=str(error)[:200]) from None

    def encode(self, text: str) -> Any:
        """Return a vector of length one, or of zeros if the model cannot read the text."""
        import numpy

        ids = self._tokenizer.encode(text).ids
        is_readable = sum(each in self._unknown for each in ids) <= _MOST_UNKNOWN * len(ids)
        return self._vector(ids) if is_readable else numpy.zeros(self.size, numpy.float32)

    def _vector(self, ids: Sequence[int]) -> Any:
        import numpy

        tokens = numpy.array([ids], numpy.int64)
        given = {
            "input_ids": tokens,
            "attention_mask": numpy.ones_like(tokens),
            "token_type_ids": numpy.zeros_like(tokens),
        }
        wanted = {each.name: given[each.name] for each in self._session.get_inputs()}
        mean = self._session.run(None, wanted)[0][0].mean(axis=0)
        return mean / numpy.linalg.norm(mean)
