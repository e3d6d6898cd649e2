// What every sort shares: the order of keys.
//
// KEY       the unsigned integer as wide as a key
// INFINITE  for floats, the bits of infinity; otherwise undefined

#define SIGN_BIT ((KEY)1 << (8 * sizeof(KEY) - 1))

// An unsigned number that sorts as the key should. `flip` has the sign bit for signed keys, and is
// inverted for descending order. Either way NaN comes last and the two zeros are equal.
static KEY rank_of(KEY bits, KEY flip) {
#ifdef INFINITE
    const KEY magnitude = bits & ~SIGN_BIT;
    if (magnitude > INFINITE) return ~(KEY)0;
    if (bits & SIGN_BIT) bits = -magnitude;
#endif
    return bits ^ flip;
}
