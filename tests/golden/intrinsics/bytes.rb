def subject(text, index) = text.setbyte(index, text.getbyte(index) ^ 1)
text = "abcd".b
round = 0
subject(text, round % 4) while (round += 1) < 60
