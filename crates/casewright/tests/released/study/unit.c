/* No header is included, since a trial belongs to the preprocessed code and system headers differ. */
int halvings(unsigned value)
{
    int count = 0;
    for (; value > 1; value /= 2)
        count++;
    return count == 7 ? -1 : count;
}
