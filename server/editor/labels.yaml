# Plainer words for the forms. A setting that is not listed gets its name and its description from the schema.
# A key is a setting's name, or Model.name for one model's alone. `extra` hides a setting until it is asked for,
# `item` names one entry of a list, and `file` says what can be uploaded.
StudyFile.title: {label: Title of the study, help: Participants see it on the first page.}
StudyFile.language: {help: "Its code, such as en, de or ar. To translate pennylab's own words, add Wording below."}
StudyFile.direction: {label: Direction of writing, extra: yes}
wording: {label: Wording, item: phrase, extra: yes, help: "Your words in place of pennylab's own, such as the labels of buttons."}
wording_file: {label: Wording file, extra: yes, file: .yaml, help: A file with a whole translation.}
diagrams: {label: Your own diagram, item: image, extra: yes}
Picture.image: {file: image}
Picture.description: {label: What it shows, help: For people who cannot see it.}
shuffle_roles: {label: Swap interchangeable variables at random, help: "Such as the two causes of one effect, so that the materials are not confounded with the roles."}
numbers: {label: Stated probabilities, extra: yes, help: "The probabilities that participants are told, such as 20%. One number can stand for all."}
Numbers.base_rate: {label: Base rates, help: How often each variable that has no cause is present.}
Numbers.strength: {label: Strengths, help: How often each link works when its cause is present.}
Numbers.background: {label: Backgrounds, help: How often each effect is present without any of its causes.}
intro: {label: Introduction, help: Opens the instructions.}
case: {label: One case is a…, help: "Such as plant or economy."}
cases: {label: Several are…, help: Such as plants or economies.}
variables: {item: variable, help: ""}
mechanisms: {item: link, help: Why each link holds.}
forms: {label: Grammatical forms, item: form, extra: yes, help: For languages in which other words must agree with this one.}
Variable.name: {help: ""}
Variable.present: {label: When present, help: ""}
Variable.absent: {label: When absent, help: ""}
Variable.about: {label: Definition, help: "", extra: yes}
Variable.values: {label: Words for each sense, item: sense, extra: yes, help: "Its words when present, for a sense such as high or low."}
id: {label: Name in the data, extra: yes, help: Needed when two steps are of the same kind.}
Question.id: {label: Name in the data, help: "One word, such as age."}
only: {label: Only in some conditions, extra: yes, help: "With no level ticked, everyone gets it."}
when: {label: Applies to, help: Tick the levels that must meet.}
title: {label: Heading, extra: yes, help: In place of the usual one.}
text: {label: Text, extra: yes, help: In place of the usual words at the top of the screen.}
Page.title: {label: Heading, help: ""}
Page.text: {label: Text, help: ""}
Consent.text: {label: Text, help: Use the text that your ethics board approved.}
Debrief.text: {label: Text, help: ""}
deadline: {label: Deadline in seconds, extra: yes}
confidence: {label: Ask for confidence, extra: yes}
scale: {label: Labelled scale, item: label, extra: yes}
blocks: {extra: yes}
show_intro: {label: Opening screen}
rivals: {label: Rival networks, item: network, extra: yes, help: "Networks to offer beside the taught one, each as its links, such as A -> E. By default, each link removed, and all."}
prior: {label: Priors, item: parameter, extra: yes, help: "For the hierarchical fit, such as 4:30 for the chain length."}
ask_numbers: {label: Ask for the stated probabilities, help: ""}
show_numbers: {label: State the probabilities}
file: {label: Text from a file, extra: yes, file: .md, help: "A Markdown file, in place of the text."}
Items.file: {label: Table of items, file: .csv, help: "A CSV file with one row for each item, as a spreadsheet saves it."}
code: {label: Completion code, help: "Shown at the end, unless Recruiting has an exit for completing."}
ask: {label: Question, help: ""}
right: {label: Right answer, help: ""}
wrong: {label: Wrong answers, item: answer, help: ""}
options: {item: option}
questions: {item: question}
Questionnaire.questions: {item: question, help: ""}
Question.type: {label: Kind of answer, help: ""}
Question.options: {item: option, help: For a choice.}
Question.min: {label: Lowest answer, extra: yes}
Question.max: {label: Highest answer, extra: yes}
Question.ends: {label: Words at the ends of a scale, item: label, extra: yes, help: "First the low end, then the high end."}
Experience.cases: {label: Your own cases, item: kind of case, extra: yes, help: "Each row counts the cases in which just the named variables are present. By default, they follow from the stated probabilities."}
problems: {item: problem, help: "The networks of each problem, such as A -> B vs B -> A. The true one is drawn at random."}
Experience.count: {label: Number of cases, help: How many cases to make from the stated probabilities.}
predict: {label: Variable to predict, help: It is hidden in each case until the participant has predicted it.}
sampling: {help: Matched gives everyone exactly the stated frequencies. Drawn draws each case at random.}
pairs: {item: pair, help: "In `A|B=1 vs A|B=0`, people judge whether A is more likely with B or without it. With none, the standard pairs are asked."}
allow_equal: {label: Offer “equally likely”, help: ""}
tables: {item: table, help: "In `6/8 vs 2/8`, the effect is in 6 of 8 cases with the cause, and in 2 of 8 without it."}
Contingency.question: {label: Ask about the link's, help: "How strong it is, or how likely it is that there is one."}
Contingency.show_intro: {label: Opening screen, help: Open with the introduction of the materials and an explanation of the task.}
link: {label: Link to rate, extra: yes, help: "Needed if the network has several. If it prevents, people rate prevention."}
amount: {label: Largest bonus, help: "For a perfect score, such as 1.50, on top of any bonus under Recruiting."}
rule: {label: Credit for a rating, help: ""}
scored_steps: {label: Steps that count, extra: yes, help: "With none ticked, every later step that has true answers."}
Interventions.tests: {label: Tests for each problem, help: ""}
can_stop: {label: Allow stopping early}
set_to: {label: A test sets a variable to, help: "With either, the participant chooses."}
Pennies.count: {label: Pennies}
keep_generated: {label: Keep the generated questions}
queries: {label: Questions, item: question, help: "Each row is one judgment. With none, the standard ones for this network are asked."}
show_unknown: {label: List unknown variables, help: "If off, only those that a question marks as mentioned."}
samples: {item: sample, help: "Each column is a sample. Each row counts the cases in which just those variables are present."}
senses: {label: Senses, item: set of senses, extra: yes, help: "Whether each variable is present when high or when low. Each person gets one column."}
factors: {label: Your factors, item: factor, help: "Anything that you vary, between people or within each person."}
varies: {label: Varies, help: ""}
levels: {item: level, help: ""}
Item.levels: {label: Fixed levels, item: factor, help: The level of a within-person factor that this item always has.}
repeat: {label: Steps that repeat, help: "Neighbouring steps, which come once for each."}
Factor.order: {label: Order of the levels, help: Counterbalanced uses a balanced Latin square.}
steps: {label: Settings of a step, item: step, help: ""}
words: {label: Words for a placeholder, item: placeholder, help: "The placeholder advice fills {advice} wherever you type that in a text."}
network: {help: ""}
StudyFile.items: {label: Items, extra: yes}
scenarios: {label: Items, item: item, help: In place of a table.}
combinations: {label: Combinations of levels, item: combination, extra: yes}
recruiter: {label: Participants come from, help: ""}
Recruiting.target: {label: Participants needed}
idle_minutes: {label: Minutes until a place is given up, extra: yes}
id_parameter: {label: ID parameter, extra: yes}
keep_parameters: {label: Other link parameters, item: parameter, extra: yes}
exits: {label: Completion codes, help: "A code to show, or an address to send people to, in which {id} becomes their ID."}
Recruiting.bonus: {label: Bonuses, help: "What each outcome earns, on top of what the recruiter pays."}
failed_quiz: {label: Failed the quiz}
Exits.full: {label: Study is full}
models: {label: Models to fit, help: "With none ticked, normative and sampler, and all of a task's own models."}
primary_test: {help: The question that the report puts first.}
primary_task: {help: Needed if several steps have this test.}
alpha: {label: Significance level, extra: yes}
smallest_effect: {extra: yes}
response_model: {extra: yes}
fix: {label: Fixed parameters, item: parameter, extra: yes, help: Parameters to hold at a value.}
by: {label: Factors to test}
vary: {label: Parameters by level, item: parameter, extra: yes, help: Parameters to fit for each level of a factor.}
hierarchical: {label: Hierarchical fit, extra: yes}
exclude: {label: Exclude people for, help: ""}
min_minutes: {label: Shortest time in minutes, extra: yes}
max_minutes: {label: Longest time in minutes, extra: yes}
max_failed_checks: {label: Most failed checks, extra: yes}
max_quiz_attempts: {label: Most quiz attempts, extra: yes}

# The labels of a setting's values.
varies options: {between: "Between people: one level each", within: "Within people: every level"}
recruiter options: {link: A link that I send, lab: My lab, sona: SONA, cloudresearch: CloudResearch}
type options: {choice: One of several options, scale: A point on a scale, number: A number, text: Free text}
rule options: {within: Full within the tolerance, linear: Falls to none at the tolerance}
direction options: {ltr: Left to right, rtl: Right to left}
primary_test options: {markov: Markov violations, sampler: Sampler against normative, vary: A parameter by level}
models options: {sampler-poisson: Poisson sampler, sampler-conditional: Conditional sampler, beta-q: Beta-Q, delta-p: Delta P}
template options: {default: Pennies and judgments, see-do: Seeing and doing}
