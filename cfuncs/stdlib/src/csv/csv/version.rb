require_relative "../csv"
