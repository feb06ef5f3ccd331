import pytest
import torch
from transformers import CLIPConfig, CLIPModel

from workers.embed import inversion, regressors


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """CLIP's architecture at the paper's size of picture, with few and random weights."""
    torch.manual_seed(0)
    tower = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    vision = tower | {"image_size": 336, "patch_size": 28}
    folder = tmp_path_factory.mktemp("clip")
    config = CLIPConfig(text_config=tower, vision_config=vision, projection_dim=24)
    CLIPModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def briefly(monkeypatch):
    """Every part of the report, with less of each."""
    monkeypatch.setattr(inversion, "STEPS", 1)
    monkeypatch.setattr(inversion, "PICTURES_A_SET", 1)
    monkeypatch.setattr(regressors, "EPOCHS", 1)
    monkeypatch.setattr(regressors, "FOLDS", 2)
