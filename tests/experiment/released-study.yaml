Title: Why plants wilt
network: design -> W
steps:
  - Kind: Consent
    text: Approved as protocol #2024-17. You can stop at any time.
  - kind: instructions
  - kind: pennies
    Count: 40
  - kind: questionnaire
    questions:
      - id: gardener
        type: choice
        ask: &unused Do you grow plants?
        options:
          - Never
          - Sometimes
            - Often
      - {id: weeds, type: choice, ask: Weeds, options: [Yes, often, No]}
  - kind: debrief
    text: debrief.md
senses:
  only: {design: hihg, W: high}
wording: {rating_question: How likely}
domains:
  tomatoes:
    case: plant
    intro: ![Field](map.png) A grower asks.
    variables:
      design: aphids
      W: {name: leaves, absent: firm leaves}
    mechanisms:
      design -> W: Aphids suck the sap.
