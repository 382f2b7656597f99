# Quiz questions about instructed numbers
quiz_base_rate: How many {cases} have {cause}?
quiz_background: How many {cases} with {absent} have {effect}?
quiz_strength: In how many {cases} with {cause} does this bring about {effect}?
quiz_strength_prevents: In how many {cases} with {cause} does this prevent {effect}?
quiz_number: "{number} out of 100"
