"""Small tables whose least-squares and logistic fits are known to many digits."""

DELIVERY = [
    {"distance_km": km, "weight_kg": kg, "days": days}
    for km, kg, days in [
        (100, 1, 2),
        (200, 5, 3.5),
        (300, 2, 4.5),
        (400, 8, 6.5),
        (500, 3, 6.5),
        (600, 10, 9),
    ]
]
DISTANCE_ALONE = [{"distance_km": km, "days": days} for km, days in [(100, 2), (200, 3), (300, 5), (400, 6)]]

_OLD = [(5000, 0), (10000, 0), (20000, 0), (25000, 1), (30000, 0), (40000, 0), (50000, 1), (60000, 1)]
_NEW = [(5000, 0), (10000, 1), (15000, 0), (20000, 1), (30000, 0), (40000, 1)]
FRAUD = [
    {"amount": amount, "new_account": new, "fraud": fraud}
    for new, rows in ((False, _OLD), (True, _NEW))
    for amount, fraud in rows
]


def as_csv(rows):
    return "\n".join(",".join(map(str, line)) for line in [rows[0], *(row.values() for row in rows)]) + "\n"
