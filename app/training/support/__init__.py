"""Learning the support router from labelled messages."""

from app.training.support.train import Routers, train_router

__all__ = ["Routers", "train_router"]
