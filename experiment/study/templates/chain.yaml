# A chain of three variables, whose middle should screen off its ends.
#include head
network: YA -> X, X -> YB

steps:
#include opening
  - kind: example
  - kind: pennies
    count: 50
  - kind: ratings
#include closing
counterbalance: [[example, pennies], ratings]   # Half the people judge first.
#include two-senses
    variables:
      YA:
        name: interest rates
        about: Interest rates are what banks charge for loans and pay on deposits.
      X:
        name: trade deficits
        about: A trade deficit is the amount by which a country's imports exceed its exports.
      YB:
        name: retirement savings
        about: Retirement savings are the money that people put aside for their old age.
    mechanisms:
      high YA -> high X: Foreign investors buy the currency, and it grows strong. Imports become cheap and exports dear, so the deficit widens.
      low YA -> low X: Foreign investors sell the currency, and it grows weak. Imports become dear and exports cheap, so the deficit narrows.
      high X -> high YB: Shops fill with cheap imported goods. Households spend less on what they need, and save the rest.
      low X -> low YB: Few cheap imported goods reach the shops. Households pay more for what they need, and have little left to save.
