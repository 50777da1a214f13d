import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau


def resume(path):
    return torch.load(path).eval()


def make_scheduler(optimizer):
    return ReduceLROnPlateau(optimizer, patience=3, verbose=False)


def predict(model, x):
    with torch.cuda.amp.autocast():
        return model(x)
