# One cause of two effects, which it should screen off from each other.
#include head
network: X -> YA, X -> YB

steps:
#include opening
  - kind: example
  - kind: pennies
    count: 50
  - kind: ratings
#include closing
counterbalance: [[example, pennies], ratings]   # Half the people judge first.
shuffle_roles: true   # For half the people, the two effects swap the roles YA and YB.
#include two-senses
    variables:
      X:
        name: interest rates
        about: Interest rates are what banks charge for loans and pay on deposits.
      YA:
        name: trade deficits
        about: A trade deficit is the amount by which a country's imports exceed its exports.
      YB:
        name: retirement savings
        about: Retirement savings are the money that people put aside for their old age.
    mechanisms:
      high X -> high YA: Foreign investors buy the currency, and it grows strong. Imports become cheap and exports dear, so the deficit widens.
      low X -> low YA: Foreign investors sell the currency, and it grows weak. Imports become dear and exports cheap, so the deficit narrows.
      high X -> high YB: Money in the bank grows quickly, so people find it worth putting more aside for old age.
      low X -> low YB: Money in the bank hardly grows, so people spend it instead of putting it aside for old age.
