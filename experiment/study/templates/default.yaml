# The pennies task of Davis & Rehder (2017, Task 3), with the 20 judgments of their Task 1.
#include head
network: YA -> X, YB -> X

steps:
#include opening
  - kind: example
  - kind: pennies
    count: 50
  - kind: ratings
#include closing
counterbalance: [[example, pennies], ratings]   # Half the people judge first.
#include collider-materials
