# Every class weighs the same.
