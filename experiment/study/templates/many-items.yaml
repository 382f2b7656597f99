# Prediction and diagnosis over 12 short scenarios, in which an alternative cause is strong or weak.
#include head
# C is the cause that is asked about, E its effect, and A the alternative cause.
factors:
  alternative:
    varies: within
    repeat: [instructions, ratings]
    order: shuffled   # Each person gets six scenarios of each kind, mixed. The next person gets the reverse.
    levels:
      strong:
        network: C -> E, A -strong-> E
      weak:
        network: C -> E, A -weak-> E
items:
  file: items.csv   # One row for each scenario. These materials are pennylab's own, and unpiloted.
  repeat: [instructions, ratings]

steps:
  - kind: consent
    text: |   # Replace this with the text that your ethics board approved.
      This is a study of how people reason about causes. It takes up to 15 minutes. Taking part is
      voluntary, and you can stop at any time by closing this page. We store your answers and how long
      they took, and any ID from a recruiting site, but not your name or IP address.
  - kind: page
    title: What you will do
    text: |
      You will read 12 short scenarios, such as one about trees. Read each with care, because you cannot go back to it.

      Four questions follow each scenario. Each is about a different case, such as another tree. You are told a fact
      or two about it, and you judge from 0 to 100 how likely something else is.
  - kind: instructions
    brief: true
    show_diagram: false
  - kind: ratings
    show_intro: false
    show_diagram: false   # Neither the diagram nor the list of unknowns may remind people of A.
    show_unknown: false
    shuffle: false        # Nor may the last two questions, so they stay last.
    queries:
      - E|C=1       # prediction
      - C|E=1       # diagnosis
      - E|C=0       # how strong the person takes the alternative to be
      - E|C=1,A=0   # and C
#include closing

analysis:
  by: [alternative]
