Money = Data.define(:cents, :unit)
def subject(money) = (money in { unit: :yen })
round = 0
subject(Money.new(round, :yen)) while (round += 1) < 60
