
# Each person gets one row of senses. A variable is either in its sense or normal.
senses:
  all-high: {YA: high, YB: high, X: high}
  all-low: {YA: low, YB: low, X: low}

# The mechanisms are pennylab's own, and unpiloted. Add a domain to make domain a factor.
domains:
  economics:
    case: economy
    cases: economies
    intro: Economists study how the parts of an economy affect each other. You will learn about three such parts.
