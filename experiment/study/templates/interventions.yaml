# Do people choose the test that tells two networks apart, or the one that makes most happen? It is modelled on
# Coenen, Rehder & Gureckis (2015).
#include head
network: A, B, C   # Only the variables. Each problem has its own links.

steps:
  - kind: consent
    text: |   # Replace this with the text that your ethics board approved.
      This is a study of how people find out what causes what. You will test some small
      machines. It takes up to 15 minutes.

      Taking part is voluntary, and you can stop at any time by closing this page.
      We store your answers and how long they took, but not your name or IP address.
      If a recruiting site sent you here, we also store the ID that it gave you.
  - kind: interventions
    tests: 3
    strength: 80%
    problems:   # In most of these, the two strategies prefer different tests.
      chain-or-fork: A -> B, B -> C vs A -> B, A -> C
      two-chains: B -> A, A -> C vs B -> C, C -> A
      fork-or-chain: C -> A, C -> B vs C -> A, A -> B
      extra-link: A -> C, C -> B vs A -> C, C -> B, A -> B
      fork-or-triangle: B -> A, B -> C vs B -> A, B -> C, C -> A
      two-triangles: C -> A, C -> B, A -> B vs C -> A, C -> B, B -> A
      reversed-chain: A -> B, B -> C vs C -> B, B -> A
      collider-or-link: A -> C, B -> C vs B -> C
#include closing
shuffle_roles: true
wording:
  tests_question: Which lamp do you want to switch on?
  tests_limit: You get {tests} tests for each machine.
  tests_strength: Each arrow is a wire. When its lamp is on, a wire lights the next lamp {number} times out of 100.
  tests_no_background: A lamp never lights by itself, and all lamps go off between tests.

# The materials are pennylab's own, and unpiloted.
domains:
  machines:
    case: machine
    cases: machines
    intro: A workshop has mixed up its wiring diagrams. Each of its machines has a red, a blue and a gold lamp, and hidden wires let one lamp light another.
    variables:
      A: {name: red, present: red on, absent: red off}
      B: {name: blue, present: blue on, absent: blue off}
      C: {name: gold, present: gold on, absent: gold off}
