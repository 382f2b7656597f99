# The 20 probability judgments of Davis & Rehder (2017, Task 1).
#include head
network: YA -> X, YB -> X

steps:
#include opening
  - kind: ratings
    repeats: 1
#include closing
#include collider-materials
