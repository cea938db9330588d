"""pandas and scikit-learn for score_file.py, run in the peers' own environment.

python score_file_peer.py train|score MODEL FILE
"""

import sys

import joblib
import pandas as pd

CATEGORIES = ("category", "payment_method", "email_kind", "device_kind")
FLAGS = ("new_account", "address_matches", "express_shipping")
NUMBERS = ("amount", "items", "failed_payments", "ip_distance_km", "checkout_seconds")


def read(path: str, *also: str) -> pd.DataFrame:
    """Only the columns in use, with their types given: pandas at its quickest without Arrow."""
    kinds = dict.fromkeys(CATEGORIES, "category") | dict.fromkeys((*FLAGS, *NUMBERS, *also), "float64")
    return pd.read_csv(path, usecols=list(kinds), dtype=kinds)


if __name__ == "__main__":
    step, model, file = sys.argv[1:]
    if step == "train":
        from accuracy_peers import fit_linear

        table = read(file, "fraud")
        target = table.pop("fraud")
        joblib.dump(fit_linear(table, target, {"task": "binary"}), model)
    else:
        probabilities = joblib.load(model).predict_proba(read(file))[:, 1]
        pd.DataFrame({"probability": probabilities}).to_csv(sys.stdout, index=False)
