"""What a label says, in a file to train on and in a file of outcomes alike. Words are level keys."""

from app.training.tables.words import FALSE, TRUE

FRAUD = (*TRUE, "fraud", "fraudulent", "chargeback")
GOOD = (*FALSE, "not fraud", "legit", "legitimate", "genuine", "cleared")
UNLABELLED = ("", "na", "n/a", "#n/a", "nan", "null", "unknown", "?", "-")
