"""The numbers printed in Icard & Goodman (2015), to set beside ours. No result is computed from them."""

GLOVES_SETTINGS = ["P(C)", "P(A)", "theta1", "theta2", "theta3"]
# The settings, then Table 1's KL divergence and Table 2's difference in utility.
TABLES_1_AND_2 = [
    (0.5, 0.5, 1, 1, 1, 0.594, -0.097),
    (0.5, 0.5, 1, 0.5, 0.9, 0.467, -0.074),
    (0.5, 0.5, 1, 0.5, 0.5, 0.270, -0.087),
    (0.5, 0.5, 1, 0.9, 0.5, 0.261, -0.096),
    (0.3, 0.1, 1, 1, 1, 0.121, -0.073),
    (0.5, 0.5, 0.9, 0.1, 0.5, 0.081, -0.007),
    (0.3, 0.1, 0.9, 0.1, 0.5, 0.023, 0.011),
    (0.5, 0.5, 0.1, 0.1, 0.1, 0.000, 0.006),
]

ELEMENTAL_SETTINGS = ["P(C)", "theta1", "theta2"]
# The settings, then the difference in utility for prediction and for diagnosis.
TABLE_3 = [
    (0.1, 0.3, 0.9, 1.083, 1.345),
    (0.5, 0.9, 0.9, 0.176, -0.041),
    (0.5, 0.5, 0.1, 0.010, -0.144),
    (0.2, 0.3, 0.2, -0.034, 0.345),
    (0.1, 0.3, 0.1, -0.036, 0.550),
]

IN_THE_TEXT = {
    "Table 1, row 1: P(B|D=1)": 0.673,
    "Table 1, row 1: P(B|D=1) without A": 0.955,
    "Figure 4: mean KL": 0.060,
    "Figure 4: mean KL, both priors .5": 0.059,
    "Figure 4: mean utility lost, one sample": 0.024,
    # The paper gives prediction no leak, so its one figure stands beside both of ours.
    "Figure 5: mean KL, prediction, leak 0.05": 0.357,
    "Figure 5: mean KL, prediction, leak 0.01": 0.357,
    "Figure 5: mean KL, diagnosis, leak 0.05": 0.916,
    "Figure 5: mean KL, diagnosis, leak 0.01": 1.740,
    "Figure 5: mean utility lost, one sample, prediction": 0.198,
    "Figure 5: mean utility lost, one sample, diagnosis": 0.044,
    "Figure 5: mean utility lost, maximising, prediction": 0.174,
    "Figure 5: mean utility lost, maximising, diagnosis": 0.378,
    "HMM: price above which 1 node is best": 0.148,
}
