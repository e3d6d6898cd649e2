// Integer operators that need more than an expression. Included once for each type in use.
//
// T, U     the type and its unsigned twin, in which arithmetic wraps
// SIGNED   whether T has a sign
// FN(name) the name with the type's suffix

static T FN(truncate_div)(T x, T y, uint *fault) {
    if (y == 0) *fault = DIVISION_BY_ZERO;
    // The least value over -1 traps on some processors; here it wraps.
    const bool negate = SIGNED && y == (T)-1;
    const T quotient = x / (y == 0 || negate ? 1 : y);
    return negate ? (T)-(U)x : quotient;
}

static T FN(truncate_mod)(T x, T y, uint *fault) {
    return (U)x - (U)FN(truncate_div)(x, y, fault) * (U)y;
}

static T FN(floor_div)(T x, T y, uint *fault) {
    const T rest = FN(truncate_mod)(x, y, fault);
    return (U)FN(truncate_div)(x, y, fault) - (rest != 0 && (rest < 0) != (y < 0));
}

static T FN(floor_mod)(T x, T y, uint *fault) {
    return (U)x - (U)FN(floor_div)(x, y, fault) * (U)y;
}

static T FN(power)(T x, T y, uint *fault) {
    if (y < 0) *fault = NEGATIVE_POWER;
    U result = 1;
    for (U square = x; y > 0; y >>= 1, square *= square)
        if (y & 1) result *= square;
    return result;
}

static T FN(shift_count)(T y) {
    return clamp(y, (T)0, (T)(8 * sizeof(T) - 1));
}
