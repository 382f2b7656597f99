title: Gardens
network: R -> W, S & T -> W, H -| W
steps:
  - kind: consent
    text: Take part **if you like**.
  - kind: page
    title: Gardens
    file: welcome.md
  - kind: instructions
  - kind: quiz
    attempts: 2
    keep_generated: true
    questions:
      - {ask: "What is this about?", right: Gardens, wrong: [Cars, no]}
  - kind: attention
    ask: To show that you are reading, choose "on".
    options: [off, on]
    right: on
  - kind: ratings
    blocks: 2
    queries:
      - W|R=1,H=0
      - R=0|W=1
  - kind: questionnaire
    questions:
      - {id: garden, type: choice, ask: "Do you have a garden?", options: [yes, no]}
      - {id: effort, type: scale, ask: "How hard was this?", ends: [Very easy, Very hard]}
      - {id: age, type: number, ask: "How old are you?", min: 18, max: 120}
      - {id: remarks, type: text, ask: "Any remarks?", optional: true}
  - kind: debrief
    code: 007
domains:
  garden:
    case: garden
    cases: gardens
    variables:
      R: {name: rain, present: rain, absent: no rain}
      S: {name: the sprinkler, present: a sprinkler, absent: no sprinkler}
      T: {name: the tap, present: an open tap, absent: a closed tap}
      H: {name: heat, present: heat, absent: no heat}
      W: {name: the lawn, present: a wet lawn, absent: a dry lawn}
    mechanisms:
      R -> W: Rain falls on it.
      S & T -> W: The sprinkler sprays it, but only if the tap is open.
      H -| W: Heat dries it.
