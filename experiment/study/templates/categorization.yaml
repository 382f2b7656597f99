# Do causal links between features shape a category? It is modelled on Davis & Rehder (2020).
#include head
network: X -> A, X -> B

steps:
#include opening
  - kind: ratings
    id: membership
    repeats: 2
    queries:   # How well does a moth with these features fit the category?
      - member(X=1,A=1,B=1)
      - member(X=1,A=1,B=0)
      - member(X=1,A=0,B=1)
      - member(X=1,A=0,B=0)
      - member(X=0,A=1,B=1)
      - member(X=0,A=1,B=0)
      - member(X=0,A=0,B=1)
      - member(X=0,A=0,B=0)
  - kind: ratings
    id: joint
    text: The next {cases} are **all marsh moths**. Judge from 0 to 100 how likely each is to have the features asked about.
    queries:
      - X=1,A=1,B=1   # whole states
      - X=0,A=0,B=0
      - X=1,A=0,B=0
      - X=0,A=1,B=1
      - A=1,B=1|X=1   # joint events, given the cause
      - A=1,B=0|X=1
      - A=0,B=0|X=0
      - A=1,B=0|X=0
      - A|X=1,B=1     # the Markov condition
      - A|X=1,B=0
#include closing
wording:
  ratings_member_text: You will see {count} moths, one at a time. Each may or may not be a marsh moth. Judge how good an example of a marsh moth it is.
  rating_member_question: How good an example of a marsh moth is this moth?
  rating_question: How likely is it that this marsh moth has {asked}?
  rating_joint_question: How likely is it that this marsh moth has {first} and {last}, all at once?
  member_low: Very poor
  member_high: Very good

# The materials are pennylab's own, and unpiloted.
domains:
  moths:
    case: moth
    cases: moths
    intro: You will learn about one kind of moth, the marsh moth. It has three typical features, which are linked.
    variables:
      X:
        name: the body
        present: a plump body
        absent: a thin body
        about: Most marsh moths have a plump body. The others have a thin body.
      A:
        name: the wings
        present: glossy wings
        absent: dull wings
        about: Most marsh moths have glossy wings. The others have dull wings.
      B:
        name: the scent
        present: a strong scent
        absent: a faint scent
        about: Most marsh moths have a strong scent. The others have a faint scent.
    mechanisms:
      X -> A: In marsh moths, a plump body stores oil, which spreads over the wings.
      X -> B: In marsh moths, a plump body has room for large scent glands.
