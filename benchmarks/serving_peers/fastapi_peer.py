"""FastAPI and scikit-learn at their fastest: `async def`, and a bare probability."""

import os

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

model = joblib.load(os.environ["MODEL_FILE"])
app = FastAPI()


class Rows(BaseModel):
    rows: list[list[float]]


@app.get("/ready")
async def ready() -> bool:
    return True


@app.post("/predict")
async def predict(body: Rows) -> list[float]:
    return model.predict_proba(np.array(body.rows))[:, 1].tolist()
