# The data-likelihood task of Davis & Rehder (2017, Task 2), and the choice among networks of their footnote 3.
#include head
network: YA -> X, YB -> X

steps:
#include opening
  - kind: likelihood
    repeats: 2   # A person needs six ratings to get an AIC.
    # Each count names the variables that are present. In every sample each cause is present in half
    # the cases and works half the time. Only the correlation between the causes differs: -.5, 0, .5.
    samples: &samples
      negative: {none: 4, YA: 6, YA X: 6, YB: 6, YB X: 6, YA YB: 1, YA YB X: 3}
      zero: {none: 8, YA: 4, YA X: 4, YB: 4, YB X: 4, YA YB: 2, YA YB X: 6}
      positive: {none: 12, YA: 2, YA X: 2, YB: 2, YB X: 2, YA YB: 3, YA YB X: 9}
  - kind: network-choice
    samples: *samples
#include closing
#include collider-materials
