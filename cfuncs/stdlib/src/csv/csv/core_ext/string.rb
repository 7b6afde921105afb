require_relative "../../csv"
