"""How each architecture's checkpoint maps onto our transformer."""

from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.families import bart, gpt2, t5
from corpusmill_workers.engine.families.loader import Loader, UnsupportedModelError
from corpusmill_workers.engine.transformer import Transformer

BUILDERS = {
    "t5": t5.build,
    "mt5": t5.build,
    "gpt2": gpt2.build,
    **dict.fromkeys(bart.DIALECTS, bart.build),
}


def load_transformer(checkpoint: Checkpoint, backend: Backend) -> Transformer:
    if checkpoint.model_type not in BUILDERS:
        raise UnsupportedModelError(f"the {checkpoint.model_type} architecture")
    loader = Loader(checkpoint, backend)
    model = BUILDERS[checkpoint.model_type](loader)
    model.weights = loader.weights
    return model
