title: Predicting a fish's colour
# C is the cause that is asked about, E its effect, and A a third variable.
factors:
  pair:
    levels: [confounder, side-effect]
  case:
    varies: within
    repeat: [instructions, ratings]
    order: fixed
    levels:
      before:
        intro: Biologists have studied the fish in a lake. This is what they believe so far.
      after:
        intro: The biologists have now found one more link. This is the whole picture.
combinations:
  - when: {pair: confounder, case: before}
    network: A -> E, C -> E
  - when: {pair: confounder, case: after}
    network: A -> C, A -> E, C -> E
  - when: {pair: side-effect, case: before}
    network: C -> E
  - when: {pair: side-effect, case: after}
    network: C -> A, C -> E
numbers:
  base_rate: 20%
  strength: {C -> E: 30%, A -> E: 90%, A -> C: 90%, C -> A: 90%}
  background: {C: 20%, A: 20%, E: 0}
steps:
  - kind: consent
    text: You will make two predictions. You can stop at any time.
  - kind: instructions
    brief: true
  - kind: ratings
    show_intro: false
    queries:
      - E|C=1
  - kind: debrief
domains:
  lake:
    case: fish
    cases: fish
    variables:
      A: {name: gut worms, present: gut worms, absent: no gut worms}
      C: {name: liver, present: a swollen liver, absent: a normal liver}
      E: {name: scales, present: pale scales, absent: dark scales}
    mechanisms:
      C -> E: A swollen liver makes less of the pigment that darkens the scales.
      A -> E: The worms use up the food from which the pigment is made.
      A -> C: The worms give off a poison that collects in the liver.
      C -> A: A swollen liver makes less bile, which lets worms settle in the gut.
