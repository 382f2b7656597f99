# The pennies task of Davis & Rehder (2017, Task 3).
#include head
network: YA -> X, YB -> X

steps:
#include opening
  - kind: example
  - kind: pennies
    count: 50
#include closing
#include collider-materials
