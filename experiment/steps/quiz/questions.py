"""Multiple-choice questions generated from the network and the materials."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

from ...causal.graph_analysis import find_competing_causes, find_independences
from ...causal.network import GRADES, Link
from ...content.markdown import capitalize_sentence
from ...content.stimulus_context import StimulusContext
from .influence import can_cause_without, find_path_signs

MAX_GENERATED_QUESTIONS = 12
OPPOSITE_SENSE = {"high": "low", "low": "high"}


@dataclass(frozen=True)
class Question:
    """An option that is neither `right` nor in `defensible` is false of the whole network."""

    key: str
    ask: str
    options: tuple[str, ...]  # stored seeds shuffle these, so their order and number must not change
    right: str
    defensible: frozenset[str] = frozenset()  # other options that an indirect path makes true

    @property
    def wrong(self) -> tuple[str, ...]:
        others = list(self.options)
        others.remove(self.right)
        return tuple(option for option in others if option not in self.defensible)


def build_question(key: str, ask: str, right: str, others: Iterable[str], defensible: Iterable[str] = ()) -> Question:
    return Question(key, ask, (right, *others), right, frozenset(defensible))


@lru_cache(maxsize=256)
def generate_questions(context: StimulusContext) -> list[Question]:
    """Returns at most MAX_GENERATED_QUESTIONS: the link questions, then the other types in round-robin order."""
    batches = zip_longest(
        _generate_unlinked_pair_questions(context),
        _generate_sufficiency_questions(context),
        _generate_value_questions(context),
    )
    return [*_generate_link_questions(context), *(question for batch in batches for question in batch if question)][
        :MAX_GENERATED_QUESTIONS
    ]


def _generate_link_questions(context: StimulusContext) -> Iterator[Question]:
    links = context.network.links
    ungraded = {replace(link, grade="") for link in links}
    for link in links:
        causes, effect = context.describe_conjunction(link.causes), context.describe_value(link.effect)
        contrary = Link(link.causes, link.effect, not link.inhibits)
        distractors = [] if contrary in ungraded else [contrary]
        distractors += [replace(link, grade=other) for other in GRADES if link.grade not in ("", other)]
        others = [
            capitalize_sentence(context.format_message("causes", cause=effect, effect=causes)),
            context.format_message("quiz_unlinked"),
        ]
        # Any other path changes how often the effect follows, which makes every grade defensible.
        signs = find_path_signs((other for other in links if other != link), link.causes, link.effect)
        defensible = [claim for claim in distractors if (signs if claim.grade else _get_sign(claim) in signs)]
        yield build_question(
            f"link {link}",
            context.format_message("quiz_link", first=causes, second=effect),
            context.describe_link(link),
            [*others, *map(context.describe_link, distractors)],
            map(context.describe_link, defensible),
        )


def _generate_unlinked_pair_questions(context: StimulusContext) -> Iterator[Question]:
    links = context.network.links
    for first, second, _ in find_independences(context.network):
        distractors = (Link((first,), second), Link((second,), first), Link((first,), second, inhibits=True))
        defensible = [c for c in distractors if _get_sign(c) in find_path_signs(links, c.causes, c.effect)]
        yield build_question(
            f"unlinked {first} {second}",
            context.format_message(
                "quiz_link", first=context.describe_value(first), second=context.describe_value(second)
            ),
            context.format_message("quiz_unlinked"),
            map(context.describe_link, distractors),
            map(context.describe_link, defensible),
        )


def _generate_sufficiency_questions(context: StimulusContext) -> Iterator[Question]:
    network, yes, no = (
        context.network,
        context.format_message("quiz_alone_yes"),
        context.format_message("quiz_alone_no"),
    )
    candidates = [(*triple, (yes, no)) for triple in find_competing_causes(network)]
    for link in network.links:
        cause, *others = link.causes
        if (
            others
            and not link.inhibits
            and sum(cause in other.causes for other in network.get_incoming_links(link.effect)) == 1
        ):
            candidates.insert(0, (cause, others[0], link.effect, (no, yes)))
    for cause, other, effect, options in candidates:
        ask = context.format_message(
            "quiz_alone",
            cause=context.describe_value(cause),
            other=context.describe_value(other),
            effect=context.describe_value(effect),
        )
        possible = can_cause_without(network.links, cause, effect, absent=other)
        defensible = frozenset([yes] if possible is None else [])
        yield Question(f"alone {cause} {other} {effect}", ask, options, yes if possible else no, defensible)


def _get_sign(link: Link) -> int:
    return -1 if link.inhibits else 1


def _generate_value_questions(context: StimulusContext) -> Iterator[Question]:
    """Skips a variable that has no phrase for its opposite sense, which the distractors need."""
    for role in context.network.variables:
        variable, opposite = context.get_variable(role), OPPOSITE_SENSE.get(context.get_sense(role))
        if opposite and (opposite in variable.values or not (variable.present or variable.values)):
            present, absent, other = (
                context.describe_value(role),
                context.describe_value(role, 0),
                context.describe_value(role, 1, opposite),
            )
            right, *wrong = (
                capitalize_sentence(context.format_message("either", first=first, second=second))
                for first, second in ((present, absent), (other, absent), (present, other))
            )
            yield build_question(
                f"values {role}", context.format_message("quiz_values", name=variable.name), right, wrong
            )
