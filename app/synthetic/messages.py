"""Synthetic support messages for four queues, put together from phrases.

Questions, greetings and goods are shared by all the queues, so that only the subject tells them apart.
"""

import random
import re
from typing import NamedTuple


class _Subjects(NamedTuple):
    complaints: tuple[str, ...]
    # These follow "how do I" and "a question about".
    tasks: tuple[str, ...]
    topics: tuple[str, ...]


# In a phrase, [a|b] is a choice, and ITEM is one of the goods.
_QUEUES = {
    "account": _Subjects(
        (
            "I [can't|cannot|am unable to] [log in|login|sign in|get in] "
            "[to my account|on the app|on the website|]",
            "I [forgot|lost|don't remember|have forgotten] my [password|username|login details]",
            "my [account|profile|login] [is|was|has been|got] [locked|blocked|suspended|hacked|disabled]",
            "the [password reset|verification|confirmation] [link|email|code|OTP] "
            "[is not working|expired|never came]",
            "[someone|somebody else] [logged into|is using|changed the email on] my account",
            "the [app|site|website] [keeps logging me out|crashes when I sign in|says my password is wrong]",
            "I am locked out [of my account|after too many attempts|]",
            "I get too many [marketing emails|newsletters|notifications]",
        ),
        (
            "[reset|change|recover] my [password|username]",
            "[update|change|verify] my [email address|phone number|profile name]",
            "[delete|close|create|unlock|reactivate] [my|an] account",
            "[turn on|turn off|set up] [two-factor authentication|2FA|notifications]",
            "[unsubscribe from the newsletter|register|sign up|erase my personal data]",
        ),
        ("my [account|profile|privacy] settings", "my [password|login|username|personal data]"),
    ),
    "billing": _Subjects(
        (
            "[I was|I have been|my card was|I got] [charged|billed|debited] "
            "[twice|two times|too much|the wrong amount]",
            "you [overcharged|double charged|billed] [me|my credit card] [for the ITEM|this month|]",
            "my [payment|card|credit card|debit card|PayPal|UPI transaction] "
            "[failed|was declined|is not accepted]",
            "there is [an unknown|a duplicate|an extra|a pending] "
            "[charge|fee|payment] on my [statement|bill|card]",
            "the [invoice|receipt|bill] [for my order|for the ITEM|] "
            "[is wrong|has the wrong VAT|shows the wrong total]",
            "the [coupon|promo code|discount|voucher|gift card] "
            "[was not applied|is not working|failed at checkout]",
            "money was [taken|deducted|debited] from my bank "
            "[but the payment failed|twice|without my consent]",
            "I paid [twice|more than the price shown|for a subscription that I had cancelled]",
        ),
        (
            "[get|download|correct] [an invoice|my invoice|a receipt|the bill] [for my order|]",
            "pay [by card|with PayPal|in instalments|by bank transfer|for my order]",
            "[update|change|remove] my [payment method|credit card|billing details]",
            "[dispute this charge|apply a discount code|stop the subscription payments]",
        ),
        (
            "[this|the extra] [charge|fee|tax]",
            "my [invoice|bill|payment]",
            "the [price|payment options|billing]",
        ),
    ),
    "delivery": _Subjects(
        (
            "my [order|parcel|package|shipment|ITEM] [has not|hasn't|still hasn't] "
            "[arrived|shipped|come|been delivered]",
            "[where is|where's|when will I get|I am still waiting for] my "
            "[order|parcel|package|delivery|ITEM]",
            "my [delivery|parcel|package|order] "
            "[is late|is delayed|is lost|is missing|never arrived|is stuck in transit]",
            "the tracking [number|link|page|] "
            "[has not updated|is not working|says delivered but nothing came]",
            "the [courier|driver|postman] "
            "[never came|left it at the wrong address|did not ring|lost my package]",
            "when will [my order|the ITEM|the parcel|it] [arrive|ship|be delivered|be dispatched]",
            "I [never received|have not received|didn't get] my [order|parcel|package|ITEM]",
            "how long does [shipping|delivery|express delivery] take",
        ),
        (
            "track my [order|parcel|package|shipment]",
            "[change|update|correct] [the|my] [delivery|shipping] [address|date|time]",
            "[reschedule the delivery|contact the courier|get faster shipping|have it shipped abroad]",
        ),
        ("the [delivery date|shipping time|tracking number]", "the status of my [order|shipment|delivery]"),
    ),
    "returns": _Subjects(
        (
            "the [ITEM|item|product] [arrived|came|is|was] "
            "[broken|damaged|faulty|defective|scratched|torn|cracked]",
            "the [ITEM|item] "
            "[does not fit|doesn't fit|is too small|is too big|is not as described|stopped working]",
            "[I received|you sent|I got] the wrong [size|colour|color|item|product|ITEM]",
            "I [returned|sent back] the [ITEM|item|order] [and have had no refund|but was never refunded|]",
            "[where is|I am still waiting for|I have not received|when will I get] my "
            "[refund|replacement|return label]",
            "I want [a refund|my money back|a replacement|an exchange] [for the ITEM|for my order|]",
            "I [changed my mind about|don't like|am unhappy with the quality of] the ITEM",
        ),
        (
            "[return|exchange|replace|send back] [the ITEM|my order|this item|it]",
            "get [a refund|my money back|a return label|a replacement|a different size]",
            "[claim on the warranty|start a return|arrange a return pickup]",
        ),
        ("[your|the] [return|returns|refund|exchange] policy", "my [refund|return|warranty]"),
    ),
}
_GOODS = ("shoes", "jacket", "phone", "laptop", "headphones", "lamp", "kettle", "dress", "book", "watch")
_BEFORE_TASK = (
    "[how do I|how can I|can I|where do I|I want to|I need to|I would like to|is it possible to|"
    "please help me|can you help me|tell me how to|what is the best way to|do you know how to]"
)
_BEFORE_TOPIC = (
    "[what is|what about|can you tell me about|I have a question about|there is a problem with|"
    "who can explain|something is wrong with|I need help with|are you able to check]"
)
_OPENING = "[||||Hi,|Hello,|Good morning.|Dear team,|Hey,|Sorry, but|Urgent:|I ordered last week and]"
_CLOSING = (
    "[|||||please help|thanks|thank you|what should I do?|this is the second time|it has been two weeks|"
    "why is that?|can you fix it today?|it is for a birthday|I am not happy|order 48213|since yesterday]"
)
_CHOICE = re.compile(r"\[([^\]]*)\]")
_TYPO_SHARE = 0.2
# Real queues hold some messages that were filed in the wrong place.
_MISFILED_SHARE = 0.02


def messages(count: int, seed: int) -> dict[str, list[str]]:
    chance, names = random.Random(seed), list(_QUEUES)
    subjects = chance.choices(names, k=count)
    return {
        "text": [_message(_QUEUES[name], chance) for name in subjects],
        "queue": [chance.choice(names) if chance.random() < _MISFILED_SHARE else name for name in subjects],
    }


def _message(subjects: _Subjects, chance: random.Random) -> str:
    complaint = chance.choice(subjects.complaints)
    request = f"{_BEFORE_TASK} {chance.choice(subjects.tasks)}"
    question = f"{_BEFORE_TOPIC} {chance.choice(subjects.topics)}"
    body = chance.choices(
        [f"{complaint}.", f"{request}?", f"{question}?", f"{complaint}, {request}?"], [5, 3, 2, 1]
    )[0]
    phrase = f"{_OPENING} {body} {_CLOSING}".replace("ITEM", chance.choice(_GOODS))
    text = " ".join(_CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), phrase).split())
    text = re.sub(r" (?=[.,?])", "", text)
    if chance.random() < _TYPO_SHARE:
        slip = chance.randrange(len(text))
        text = text[:slip] + text[slip + 1 :]
    return text[0].upper() + text[1:]
