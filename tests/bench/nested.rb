# A fixed amount of work, 30 calls deep, split 60/30/10. Prints the seconds that it took.
def slow_part = (i = 0; nil while (i += 1) < 6000)
def middle_part = (i = 0; nil while (i += 1) < 3000)
def fast_part = (i = 0; nil while (i += 1) < 1000)
def nest(depth) = depth > 0 ? nest(depth - 1) : 15_000.times { slow_part; middle_part; fast_part }

start = Time.now
nest(25)
puts Time.now - start
