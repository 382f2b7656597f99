# In which of two situations is a variable more likely? It is modelled on Rehder (2014).
#include head
network: A -> E, B -> E

steps:
#include opening
  - kind: forced-choice
    repeats: 3
    allow_equal: true
    pairs:
      # The Markov condition: while the effect is unknown, one cause says nothing about the other.
      - A|B=1 vs A|B=0
      - B|A=1 vs B|A=0
      - A=0|B=1 vs A=0|B=0
      # Explaining away: once the effect is known, one cause makes the other less likely.
      - A|E=1,B=0 vs A|E=1,B=1
      - B|E=1,A=0 vs B|E=1,A=1
      - A|E=1 vs A|E=1,B=1
      # Without the effect, the causes are independent again if each link works on its own.
      - A|E=0,B=1 vs A|E=0,B=0
      - B|E=0,A=1 vs B|E=0,A=0
      # The links themselves
      - A|E=1,B=0 vs A|E=0,B=0
      - B|E=1,A=1 vs B|E=0,A=1
      - E|A=1,B=0 vs E|A=0,B=0
      - E|A=1,B=1 vs E|A=1,B=0
#include closing

# The materials are pennylab's own, and unpiloted.
domains:
  ponds:
    case: pond
    cases: ponds
    intro: A park has hundreds of ponds. You will learn about three things that differ between them.
    variables:
      A: {name: the banks, present: bare banks, absent: grassy banks, about: The banks are the ground around the pond.}
      B: {name: the fish, present: many carp, absent: few carp, about: Carp are fish that feed at the bottom.}
      E: {name: the water, present: cloudy water, absent: clear water, about: The water is checked once a week.}
    mechanisms:
      A -> E: Rain washes soil from bare banks into the pond.
      B -> E: Carp stir up the mud as they search for food.
