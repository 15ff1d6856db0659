#!/usr/bin/python3
"""Prices orders. It is slow, because it searches a list for each product."""


class Catalog:
    def __init__(self, size: int) -> None:
        self.products = [(f"product {number}", number % 90) for number in range(size)]

    def price_of(self, wanted: str) -> int:
        for name, price in self.products:
            if name == wanted:
                return price
        raise KeyError(wanted)


def total(catalog: Catalog, orders: int) -> int:
    amount = 0
    for order in range(orders):
        amount += catalog.price_of(f"product {order % 5000}")
    return amount


print(total(Catalog(5000), 20000))
