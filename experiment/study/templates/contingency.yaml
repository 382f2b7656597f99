# How strong is a cause, judging by a 2 x 2 table? It is modelled on Griffiths & Tenenbaum (2005).
#include head
network: C -> E   # With C -| E, people are asked how strongly C prevents E.

steps:
  - kind: consent
    text: |   # Replace this with the text that your ethics board approved.
      You will see the results of some tests and judge what they show. It takes about 5 minutes.
      Taking part is voluntary, and you can stop at any time by closing this page.
      We store your answers and how long they took, but not your name or IP address.
  - kind: contingency
    question: strength   # or existence
    tables:   # The cases that have the effect: with the cause, and then without it.
      # Each three have the same difference, at a rising base rate.
      - 2/8 vs 0/8
      - 5/8 vs 3/8
      - 8/8 vs 6/8
      - 4/8 vs 0/8
      - 6/8 vs 2/8
      - 8/8 vs 4/8
      - 0/8 vs 0/8
      - 3/8 vs 3/8
      - 6/8 vs 6/8
      # The same proportions as above, in larger groups
      - 8/32 vs 0/32
      - 20/32 vs 12/32
      - 24/32 vs 8/32
      # A strong cause
      - 6/8 vs 0/8
      - 8/8 vs 0/8
  - kind: debrief
    code: NEW_CODE
    text: We study how people judge causes from data. The sprays and their results were made up.

# The materials are pennylab's own, and unpiloted.
domains:
  greenhouse:
    case: seedling
    cases: seedlings
    intro: >
      A grower tries out new sprays, each in a test of its own. Seedlings are put into two groups at random, and only
      one group is sprayed. Some seedlings flower even with no spray.
    variables:
      C: {name: spray, present: the spray, absent: no spray}
      E: {name: flowers, present: flowers, absent: no flowers}
