"""The Open Inference Protocol (V2) over REST, with its extension for binary tensors."""

from app.api.v2.routes import router

__all__ = ["router"]
