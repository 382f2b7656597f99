title: Why plants wilt
network: A -> W, D -> W        # aphids and drought each cause wilting

steps:
  - kind: consent
    text: This study takes about ten minutes. You can stop at any time.
  - kind: instructions
  - kind: quiz
  - kind: example
  - kind: pennies
    count: 40
  - kind: ratings
  - kind: questionnaire
    questions:
      - id: gardener
        type: choice
        ask: Do you grow plants yourself?
        options: [yes, no]
  - kind: debrief
    code: TOMATO7
    text: We study how people picture causes and effects.
counterbalance: [[example, pennies], ratings]

domains:
  tomatoes:
    case: plant
    cases: plants
    intro: A grower has asked for your help with a field of tomato plants.
    variables:
      A: {name: aphids, present: aphids, absent: no aphids}
      D: {name: soil, present: dry soil, absent: moist soil}
      W: {name: leaves, present: wilted leaves, absent: firm leaves}
    mechanisms:
      A -> W: Aphids suck the sap from the stems, so too little reaches the leaves.
      D -> W: The roots find too little water to keep the leaves firm.
