# Do people tell setting a variable from observing it? It is modelled on Sloman & Lagnado (2005).
#include head
network: A -> B, B -> C

steps:
#include opening
  - kind: ratings   # Its first screen explains the difference between an observed and a set value.
    repeats: 2
    queries:
      # An observed effect says something about its cause. An effect that was set says nothing.
      - A|B=0
      - A|do(B=0)
      - A|B=1
      - A|do(B=1)
      - B|C=0
      - B|do(C=0)
      - B|C=1
      - B|do(C=1)
      # From cause to effect, observing and setting give the same answer here.
      - C|B=0
      - C|do(B=0)
      - C|B=1
      - C|do(B=1)
      # The Markov condition
      - C|B=1,A=0
      - C|B=1,A=1
#include closing
wording:
  rating_set: Set by a technician
  rating_intervention: A technician stepped in and gave this fountain {value}.
  intervention_title: Observed, or set by a technician?
  intervention_text: >
    Other facts were **set by a technician**, who picked a fountain at random and used special equipment to make it
    so. That always works, and the technician touches nothing else. Such a fact is shown like this:

# The materials are pennylab's own, and unpiloted.
domains:
  fountains:
    case: fountain
    cases: fountains
    intro: A city looks after hundreds of fountains. You will learn about three things that differ between them.
    variables:
      A:
        name: the pump
        present: a fast pump
        absent: a slow pump
        about: Each fountain has a pump, hidden below the ground.
      B:
        name: the pressure
        present: high pressure
        absent: low pressure
        about: This is the pressure of the water in the fountain's pipe.
      C:
        name: the jet
        present: a tall jet
        absent: a short jet
        about: The jet is the stream of water that rises from the fountain.
    mechanisms:
      A -> B: A fast pump forces more water into the pipe.
      B -> C: High pressure drives the water out of the nozzle with more force.

analysis:
  models: [normative, sampler, doing-as-seeing]
