/* The state never reaches 0, which no compiler works out, so the loop stays. */
unsigned state = i + 1;
for (int t = 0; t < turns; t++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
}
y[i] = state != 0 ? i : 0;
