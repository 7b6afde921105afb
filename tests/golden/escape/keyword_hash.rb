def inner(**options) = options.fetch(:size, 1) + options[:extra]
def outer(**options) = inner(extra: 2, **options)
def subject(size) = outer(size:)
round = 0
subject(round) while (round += 1) < 60
