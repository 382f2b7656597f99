# Do people reason differently from numbers that they are told and from cases that they see? It is modelled on
# Rehder & Waldmann (2017).
#include head
network: YA -> X, YB -> X
numbers: {base_rate: 50%, strength: 50%, background: 20%}

factors:
  learning:
    levels:
      described:
      experienced:   # These people are never told the numbers.
        numbers: {show_in_diagram: false}
        steps: {instructions: {show_numbers: false}}

steps:
#include opening
  - kind: experience
    only: {learning: experienced}
    count: 40
    sampling: matched   # Everyone sees exactly the frequencies that the numbers imply. Or: drawn
    predict: X          # Remove this line to show each case whole.
  - kind: ratings
#include closing
shuffle_roles: true

# The materials are pennylab's own, and unpiloted.
domains:
  orchard:
    case: tree
    cases: trees
    intro: A grower wants to know why some apple trees drop their fruit early. You will learn about three things that she checks.
    variables:
      YA: {name: the soil, present: dry soil, absent: moist soil, about: She checks the soil around the roots.}
      YB: {name: moths, present: moths, absent: no moths, about: Some trees have small moths among their leaves.}
      X: {name: the fruit, present: fallen fruit, absent: no fallen fruit, about: She looks under each tree in July.}
    mechanisms:
      YA -> X: A thirsty tree saves water by letting go of its fruit.
      YB -> X: The moths' young eat into the stalks, which then break.

analysis:
  by: [learning]
