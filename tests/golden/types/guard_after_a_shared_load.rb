class Account
  def initialize(balance)
    @balance = balance
  end

  def subject
    @balance.positive? ? @balance + 1 : 0
  end
end

account = Account.new(5)
100.times { account.subject }
