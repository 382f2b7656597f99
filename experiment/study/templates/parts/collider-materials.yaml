
# Each person gets one domain and one row of senses. A variable is either in its sense or normal.
senses:
  all-high: {YA: high, YB: high, X: high}
  all-low: {YA: low, YB: low, X: low}
  high-low-low: {YA: high, YB: low, X: low}
  low-high-high: {YA: low, YB: high, X: high}
shuffle_roles: true   # For half the people, the two causes swap the roles YA and YB.

# The variables are those of Davis & Rehder (2017). The mechanisms are pennylab's own, and unpiloted.
domains:
  economics:
    case: economy
    cases: economies
    intro: Economists study how the parts of an economy affect each other. You will learn about three such parts.
    variables:
      YA:
        name: interest rates
        about: Interest rates are what banks charge for loans and pay on deposits.
      YB:
        name: trade deficits
        about: A trade deficit is the amount by which a country's imports exceed its exports.
      X:
        name: retirement savings
        about: Retirement savings are the money that people put aside for their old age.
    mechanisms:
      high YA -> high X: Money in the bank grows quickly, so people find it worth putting more aside for old age.
      low YA -> low X: Money in the bank hardly grows, so people spend it instead of putting it aside for old age.
      high YA -> low X: Mortgages and other loans cost more each month, which leaves people little to put aside.
      low YA -> high X: Mortgages and other loans cost less each month, which leaves people more to put aside.
      high YB -> high X: Shops fill with cheap imported goods. Households spend less on what they need, and save the rest.
      low YB -> low X: Few cheap imported goods reach the shops. Households pay more for what they need, and have little left to save.

  meteorology:
    case: weather system
    cases: weather systems
    intro: Meteorologists study how the parts of a weather system affect each other. You will learn about three such parts.
    variables:
      YA:
        name: ozone levels
        about: Ozone is a form of oxygen. Its level is how much of it there is in the air near the ground.
      YB:
        name: air pressure
        about: Air pressure is the weight of the air that presses down on the ground.
      X:
        name: humidity
        about: Humidity is the amount of water vapour in the air near the ground.
    mechanisms:
      high YA -> high X: Ozone traps heat. The warmer air draws more water out of lakes and soil, and becomes damp.
      low YA -> low X: With little ozone to trap heat, the air cools. Less water evaporates from lakes and soil, and the air stays dry.
      high YA -> low X: Plants close the pores of their leaves to keep ozone out. They then give off less water, and the air dries.
      low YA -> high X: With little ozone to harm them, plants open the pores of their leaves wide. They then give off more water, and the air becomes damp.
      high YB -> high X: The heavy air acts like a lid. Water vapour cannot rise and drift away, so it builds up near the ground.
      low YB -> low X: The light air rises and carries water vapour up with it, which leaves the air near the ground dry.

  sociology:
    case: society
    cases: societies
    intro: Sociologists study how the features of a society affect each other. You will learn about three such features.
    variables:
      YA:
        name: urbanization
        about: Urbanization is the share of people who live in cities.
      YB:
        name: interest in religion
        about: Interest in religion is how much people care about religion and take part in it.
      X:
        name: socioeconomic mobility
        about: Socioeconomic mobility is how easily people can improve their income and standing.
    mechanisms:
      high YA -> high X: Cities put many schools and employers within reach, so people have many chances to move up.
      low YA -> low X: Villages have few schools and employers, so most people stay in the kind of work that their parents did.
      high YA -> low X: Crowded cities push up rents. People have nothing left for training or a business, and stay where they are.
      low YA -> high X: Outside cities, land and housing are cheap. People of modest means can start a business and move up.
      high YB -> high X: Congregations bring rich and poor together, and those contacts help people into better jobs.
      low YB -> low X: Without congregations, rich and poor seldom meet, so people lack the contacts that lead to better jobs.
