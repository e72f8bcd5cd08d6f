/* Takes the spec's arguments in order, and leaves the total where the steps leave it. */
void reference(float *sums, float *spare, const float *values, int count)
{
    (void)spare;
    double total = 0;
    for (int i = 0; i < count; i++)
        total += values[i];
    sums[0] = (float)total;
}
