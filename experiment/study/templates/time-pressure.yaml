# Does time pressure shorten the sampler's chain? Each person gives the same 20 judgments under two deadlines.
#include head
network: YA -> X, YB -> X

factors:
  pace:
    varies: within
    repeat: [ratings]   # Once at each level. Half the people begin with the fast one.
    levels:
      fast:
        steps: {ratings: {deadline: 6}}   # seconds for each judgment
      slow:
        steps: {ratings: {deadline: 20}}

steps:
#include opening
  - kind: ratings
    confidence: true   # asked after each judgment, with no deadline
    show_diagram: false
#include closing
shuffle_roles: true

# The materials are pennylab's own, and unpiloted. The phrases are short, so that they are quick to read.
domains:
  ponds:
    case: pond
    cases: ponds
    intro: Park keepers study why some ponds turn murky. You will learn about three things that they check.
    variables:
      YA:
        name: the fish
        present: carp
        absent: no carp
        about: Carp are large fish that feed at the bottom of a pond.
      YB:
        name: the plants
        present: algae
        absent: no algae
        about: Algae are tiny plants that float in the water.
      X:
        name: the water
        present: murky water
        absent: clear water
        about: In clear water you can see the bottom of the pond. In murky water you cannot.
    mechanisms:
      YA -> X: Carp dig for food, which stirs up the mud.
      YB -> X: Algae multiply until they block the light.

analysis:
  by: [pace]
  vary: {chain_length: pace}
  exclude: [timeouts]
