"""What a study shows for a wording key that its own wording, written for an earlier release, lacks."""

from collections.abc import Mapping

# Keys that replace a more general key in some situations. A study that rewords only the general key keeps its text.
VARIANT_OF = {
    "starting": "start",
    "decline_title": "consent_title",
    "decline_confirm": "consent_decline",
    "decline_cancel": "resume",
    "erased_title": "unknown_link_title",
    "erased": "unknown_link",
    "choice_needed": "answer_needed",
    "number_ambiguous": "number_needed",
    "number_unreadable": "number_needed",
    "pennies_whole": "whole_number_needed",
    "text_over_limit": "text_too_long",
    "pennies_how_touch": "pennies_how",
    "ratings_round_title": "ratings_title",
    "ratings_round_text": "ratings_text",
    "ratings_single_text": "ratings_text",
}
# Keys that add a sentence next to another key. They are omitted where that key is translated and they are not.
SUPPLEMENT_OF = {
    "decline_text": "consent_decline",
    "value_key": "variables_text",
    "pennies_boxes": "pennies_text",
    "quiz_ahead": "quiz_attempt",
    "quiz_limit": "quiz_attempt",
    "quiz_last_attempt": "quiz_attempt",
    "quiz_passed": "quiz_attempt",
    "likelihood_intro": "likelihood_question",
    "choice_intro": "choice_question",
}


def merge_wording(defaults: Mapping[str, str], overrides: Mapping[str, str], language: str) -> dict[str, str]:
    """Returns a text for every key. An omitted supplement is "", and any other missing key has its default."""
    reworded = {key for key, text in overrides.items() if text != defaults.get(key)}
    fallbacks = {key: overrides[general] for key, general in VARIANT_OF.items() if general in reworded}
    if language.partition("-")[0].lower() != "en":
        fallbacks |= {key: "" for key, neighbor in SUPPLEMENT_OF.items() if neighbor in reworded}
    return {**defaults, **fallbacks, **overrides}
