"""A tiny BERT whose files are the same, byte for byte, whatever the library versions."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

WIDTH, DEPTH, POSITIONS = 16, 2, 64
WORDS = """the a an and but or because so if to of in on for with at by from is are was were be
have has do not it they we i you he she that this there their them my our can will should would
school student students people time phone phones class work learn help think more some many
good bad day home town money library book books read food water city cat dog sat mat"""


def build_tiny_encoder(folder: Path, seed=0) -> Path:
    letters = string.ascii_lowercase + string.digits
    pieces = [*letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, *WORDS.split()]
    vocabulary = list(dict.fromkeys(vocabulary))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(_config(len(vocabulary))))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer(vocabulary)))
    save_file(_weights(len(vocabulary), seed), folder / "model.safetensors")
    return folder


def _config(words):
    return {
        "model_type": "bert",
        "vocab_size": words,
        "hidden_size": WIDTH,
        "num_hidden_layers": DEPTH,
        "num_attention_heads": 2,
        "intermediate_size": 2 * WIDTH,
        "max_position_embeddings": POSITIONS,
    }


def _tokenizer(vocabulary):
    return {
        "version": "1.0",
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(vocabulary)},
        },
    }


def _weights(words, seed):
    random = np.random.RandomState(seed)  # The legacy generator's stream never changes.
    tables = {"word": words, "position": POSITIONS, "token_type": 2}
    weights = {
        f"embeddings.{name}_embeddings.weight": random.normal(0, 0.5, (rows, WIDTH))
        for name, rows in tables.items()
    }
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        square = ["self.query", "self.key", "self.value", "output.dense"]
        shapes = {f"attention.{name}": (WIDTH, WIDTH) for name in square}
        shapes |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
        for name, shape in shapes.items():
            weights[f"{layer}.{name}.weight"] = random.normal(0, 0.2, shape)
            weights[f"{layer}.{name}.bias"] = np.zeros(shape[0])
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    for norm in norms:
        weights |= {f"{norm}.weight": np.ones(WIDTH), f"{norm}.bias": np.zeros(WIDTH)}
    return {name: value.astype(np.float32) for name, value in weights.items()}
