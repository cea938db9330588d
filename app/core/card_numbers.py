"""Recognises payment card numbers, which must never be stored, logged or echoed."""

import re

# The issuer ranges and lengths of the large schemes. Thirteen-digit numbers are left out: shops'
# own identifiers and barcodes often have that length, and one in ten would pass the check digit.
_ISSUED = re.compile(r"3[47]\d{13}|3[068]\d{12}|(?:4\d|5[1-5]|2[2-7]|35|6\d)\d{14}(?:\d{3})?")
SHORTEST = 14


def is_card_number(text: str) -> bool:
    digits = text.strip().replace(" ", "").replace("-", "")
    if not _ISSUED.fullmatch(digits):
        return False
    # Luhn: double every second digit from the right, and add up all the digits.
    total = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return total % 10 == 0
