inherit_from: ../../tests/.rubocop.yml
