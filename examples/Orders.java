import java.util.stream.IntStream;

/** Prices orders. It is slow, because it searches an array for each product. */
public final class Orders {
    private static final int[] PRODUCTS = IntStream.range(0, 50_000).toArray();

    static int priceOf(int wanted) {
        for (int i = 0; i < PRODUCTS.length; i++) {
            if (PRODUCTS[i] == wanted) {
                return i % 90;
            }
        }
        throw new IllegalArgumentException("no product " + wanted);
    }

    public static void main(String[] arguments) {
        long amount = 0;
        for (int order = 0; order < 200_000; order++) {
            amount += priceOf(order % PRODUCTS.length);
        }
        System.out.println(amount);
    }
}
