# Ratings of a 2 x 2 table
contingency_title: Judge what the results show
contingency_text: You will see the results of {count} separate tests. In each, some {cases} had {cause} and others did not, and a table shows how many had {effect}. Judge each test on its own, and answer this question about it.
contingency_number: Test {number} of {count}
contingency_caption: How many {cases} of each kind
contingency_total: "{count} in all"
contingency_strength: In this test, how strongly did {cause} cause {effect}?
contingency_strength_prevents: In this test, how strongly did {cause} prevent {effect}?
contingency_existence: In this test, how likely is it that {cause} can cause {effect} at all?
contingency_existence_prevents: In this test, how likely is it that {cause} can prevent {effect} at all?
contingency_low: Not at all
contingency_high: Every time
