# Scenarios and instructed numbers
scenario_title: Scenario {number} of {count}
number_base_rate: "{number} out of 100 {cases} have {cause}."
number_background: "{number} out of 100 {cases} with {absent} have {effect}."
number_and: "{first} and {second}"
number_strength: This link brings about {effect} in {number} out of 100 {cases} with {cause}.
number_strength_prevents: This link prevents {effect} in {number} out of 100 {cases} with {cause}.
diagram_number: "{number}%"
diagram_key_numbers: A number on a line says how often that link works. A number in a box says how often that happens with none of the causes shown.
