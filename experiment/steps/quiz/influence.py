"""What one variable can do to another through all of a network's paths, and not only through a direct link."""

from collections.abc import Collection, Iterable

from ...causal.network import Link


def find_path_signs(links: Iterable[Link], causes: Collection[str], effect: str) -> set[int]:
    """The signs of the directed paths from `causes` to `effect`: -1 for an odd number of inhibitory links, else 1.

    `links` must be in topological order of their effects, as in `Network.links`.
    """
    signs = {cause: {1} for cause in causes}
    for link in links:
        incoming = {sign for cause in link.causes for sign in signs.get(cause, ())}
        signs.setdefault(link.effect, set()).update(-sign if link.inhibits else sign for sign in incoming)
    return signs.get(effect, set())


def can_cause_without(links: Iterable[Link], cause: str, effect: str, absent: str) -> bool | None:
    """Whether `cause` can produce `effect` while `absent` is 0. `links` is ordered as for `find_path_signs`.

    None means that either answer is defensible: `cause` helps only together with a third variable, or by
    inhibiting an inhibitor.
    """
    usable = [link for link in links if absent not in (*link.causes, link.effect)]
    produced = {cause}
    for link in usable:
        if not link.inhibits and produced.issuperset(link.causes):
            produced.add(link.effect)
    if effect in produced:
        return True
    return None if 1 in find_path_signs(usable, [cause], effect) else False
