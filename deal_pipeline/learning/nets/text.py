"""A pretrained text classifier from Hugging Face, or from a folder."""

from typing import Any

import pandas as pd

from deal_pipeline.errors import PipelineError

BATCH_TEXTS = 64
MAX_TOKENS = 128


def label_chances(texts: list[str], model: str) -> pd.DataFrame:
    """A row for each text, with its chance of each of the model's labels."""
    try:
        from transformers import pipeline
    except ImportError:
        raise PipelineError(f'the model {model!r} needs an extra: pip install ".[transformers]"') from None
    try:
        classify = pipeline("text-classification", model=model, top_k=None, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise PipelineError(f"{model!r} cannot be loaded as a text classifier: {str(error).splitlines()[0]}") from None
    answers: Any = classify(texts, batch_size=BATCH_TEXTS, truncation=True, max_length=MAX_TOKENS)
    return pd.DataFrame([{each["label"]: each["score"] for each in answer} for answer in answers])
