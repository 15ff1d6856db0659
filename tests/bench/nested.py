"""A fixed amount of work, 30 calls deep, split 60/30/10. Prints the seconds that it took."""
import time


def slow_part() -> None:
    for _ in range(6000):
        pass


def middle_part() -> None:
    for _ in range(3000):
        pass


def fast_part() -> None:
    for _ in range(1000):
        pass


def nest(depth: int) -> None:
    if depth:
        nest(depth - 1)
        return
    for _ in range(25000):
        slow_part()
        middle_part()
        fast_part()


start = time.monotonic()
nest(27)
print(time.monotonic() - start)
