/* Triangle classification, the oldest subject in test generation. */

enum triangle { INVALID, SCALENE, ISOSCELES, EQUILATERAL };

enum triangle classify(int a, int b, int c)
{
    if (a <= 0 || b <= 0 || c <= 0)
        return INVALID;
    if (a + b <= c || a + c <= b || b + c <= a)
        return INVALID;
    if (a == b) {
        if (b == c)
            return EQUILATERAL;
        return ISOSCELES;
    }
    if (a == c || b == c)
        return ISOSCELES;
    return SCALENE;
}
