"""From a DataFrame of ratings to tests, a report, and the size of the next study. Run: python docs/example.py"""

import numpy as np
import pandas as pd

from pennylab.analysis import Design, fit, power, predict

NETWORK = "YA->X, YB->X"
design = Design.of(NETWORK, sheets=[])  # the 20 usual judgments, and no pennies
queries = design.forms[0].queries

# A made-up pilot, in which hurried people run shorter chains. Put your own table here.
rng, tables = np.random.default_rng(1), []
for participant in range(16):
    pace, length = ("hurried", 4) if participant % 2 else ("calm", 20)
    beliefs = {"base_rate": 0.5, "strength": rng.uniform(0.4, 0.8), "background": 0.2, "chain_length": length}
    expected = 100 * predict(NETWORK, "sampler", beliefs, queries)["probability"]
    answers = rng.normal(expected, 10).clip(0, 100).round()
    tables.append(pd.DataFrame({"participant": participant, "pace": pace, "query": queries, "rating": answers}))
ratings = pd.concat(tables)

results = fit(ratings, NETWORK, by="pace", simulated=True)
print(results.answers[["question", "answer"]].to_string(index=False))
print(results.effects[["effect", "condition", "n", "mean", "low", "high", "p"]])
print(results.differences[["effect", "conditions", "difference", "p"]])
print(results.comparison[["model", "aic", "aicc", "bic", "p"]])
results.write("example-results")

# A few studies keep this quick. Plan with the default of 500.
plan = power(design, [5, 15], studies=10, pilot=results.fits)
print(plan.power.query("true_model == 'sampler'")[["test", "n", "power", "low", "high"]])
