# Factors, items, a deadline, an accuracy bonus and every task, in as few screens as possible.
title: Ponds and lawns
network: A -> E, B -> E
numbers: {base_rate: 50%, strength: 50%, background: 20%}
factors:
  reminder:
    levels:
      shown:
      hidden:
        steps: {forced-choice: {show_diagram: false}}
  pace:
    varies: within
    repeat: [scenario, ratings]
    levels:
      timed:
        steps: {ratings: {deadline: 600, confidence: true}}
      untimed:
items:
  repeat: [scenario, ratings]
  scenarios:
    north: {intro: These ponds are in the north.}
    south: {intro: These ponds are in the south.}

steps:
  - {kind: consent, text: Do you agree?}
  - {kind: instructions, brief: true}
  - {kind: quiz, attempts: 2}
  - {kind: pennies, count: 50}
  - {kind: accuracy_bonus, amount: 2, currency: £}
  - {kind: experience, cases: {none: 1, A E: 1}, predict: E}
  - {kind: instructions, id: scenario, brief: true}
  - {kind: ratings, show_intro: false, queries: ["A|E=1,B=0", "A|E=1,B=1", E|A=1]}
  - {kind: forced-choice, show_intro: false, pairs: [A|B=1 vs A|B=0, A|E=1 vs A|E=0]}
  - {kind: contingency, show_intro: false, link: A -> E, tables: [6/8 vs 2/8, 3/8 vs 3/8]}
  - kind: interventions
    tests: 3
    can_stop: true
    feedback: true
    problems:
      chain-or-fork: A -> B, B -> E vs A -> B, A -> E
  - {kind: debrief, text: Thank you.}

domains:
  ponds:
    case: pond
    cases: ponds
    variables:
      A: {name: the banks, present: bare banks, absent: grassy banks}
      B: {name: the fish, present: many carp, absent: few carp}
      E: {name: the water, present: cloudy water, absent: clear water}
    mechanisms:
      A -> E: Rain washes soil from bare banks into the pond.
      B -> E: Carp stir up the mud as they search for food.
