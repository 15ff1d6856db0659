/** A fixed amount of work, 30 calls deep, split 60/30/10. Prints the seconds that it took. */
public class Nested {
    static volatile long sink;

    static long slow_part(long x) { for (long i = 0; i < 6000; i++) x = x * 31 + (x >> 7); return x; }
    static long middle_part(long x) { for (long i = 0; i < 3000; i++) x = x * 31 + (x >> 7); return x; }
    static long fast_part(long x) { for (long i = 0; i < 1000; i++) x = x * 31 + (x >> 7); return x; }

    static void nest(int depth) {
        if (depth > 0) nest(depth - 1);
        else for (int i = 0; i < 300000; i++) sink = fast_part(middle_part(slow_part(sink)));
    }

    public static void main(String[] args) {
        long start = System.nanoTime();
        nest(27);
        System.out.println((System.nanoTime() - start) / 1e9);
    }
}
