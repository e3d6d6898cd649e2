// Float operators that need more than an expression. Included once for each type in use.
//
// T         the type
// C(number) a constant of that type
// EPSILON   its precision
// FN(name)  the name with the type's suffix

#define PI C(3.14159265358979323846)
#define HALF_ROOT_PI C(0.88622692545275801365)
#define DOUBLE (sizeof(T) == 8)

static T FN(floor_mod)(T x, T y) {
    const T rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

// The z with erf(z) = y. `tail` is 1 - |y|, which the caller knows more exactly.
static T FN(inverse_erf)(T y, T tail) {
    if (!(tail > 0)) return tail == 0 ? copysign((T)INFINITY, y) : (T)NAN;
    // Giles's polynomials are good to single precision while w < 16.
    const T w = -log(tail * (2 - tail));
    T z;
    if (w < 5) {
        const T t = w - C(2.5);
        z = fma(C(2.81022636e-08), t, C(3.43273939e-07));
        z = fma(fma(fma(z, t, C(-3.5233877e-06)), t, C(-4.39150654e-06)), t, C(0.00021858087));
        z = fma(fma(z, t, C(-0.00125372503)), t, C(-0.00417768164));
        z = fma(fma(z, t, C(0.246640727)), t, C(1.50140941)) * fabs(y);
    } else if (w < 16) {
        const T t = sqrt(w) - 3;
        z = fma(C(-0.000200214257), t, C(0.000100950558));
        z = fma(fma(fma(z, t, C(0.00134934322)), t, C(-0.00367342844)), t, C(0.00573950773));
        z = fma(fma(z, t, C(-0.0076224613)), t, C(0.00943887047));
        z = fma(fma(z, t, C(1.00167406)), t, C(2.83297682)) * fabs(y);
    } else {
        const T t = -log(tail);
        z = sqrt(t - log(PI * t) / 2);
    }
    // Newton's method: on erf near zero, and on the logarithm of erfc in the tail.
    if (DOUBLE && tail > C(0.5)) z -= (erf(z) - fabs(y)) * HALF_ROOT_PI * exp(z * z);
    const int steps = w >= 16 ? 3 : DOUBLE && tail <= C(0.5);
    for (int step = 0; step < steps; step++) {
        const T rest = erfc(z);
        if (rest > 0) z += log(rest / tail) * HALF_ROOT_PI * exp(z * z + log(rest));
    }
    return copysign(z, y);
}

static T FN(digamma)(T x) {
    if (x == 0) return -INFINITY;
    T sum = 0;
    if (x < 0) {
        const T fraction = x - rint(x);
        if (!(fabs(fraction) > 0)) return NAN;
        sum = -PI * cospi(fraction) / sinpi(fraction);
        x = 1 - x;
    }
    // digamma(x) = digamma(x + 1) - 1 / x. The steps add up as one fraction, to divide only once.
    T above = 0, below = 1;
    for (; x < (DOUBLE ? 12 : 4); x += 1) {
        above = fma(above, x, below);
        below *= x;
    }
    const T r = 1 / x, s = r * r;
    T series = fma(fma(C(-691.0) / 32760, s, C(1.0) / 132), s, C(-1.0) / 240);
    series = fma(fma(fma(series, s, C(1.0) / 252), s, C(-1.0) / 120), s, C(1.0) / 12);
    return sum + (log(x) - above / below - fma(series, s, r / 2));
}

// Hurwitz's zeta for s > 1 and q > 0: the first terms, then the Euler-Maclaurin formula.
static T FN(zeta_positive)(T s, T q) {
    T sum = 0;
    for (; q < s + (DOUBLE ? 10 : 3); q += 1) {
        const T term = pow(q, -s);
        sum += term;
        if (term <= sum * (EPSILON / 4)) return sum;
    }
    const T integral = pow(q, 1 - s);
    if (integral == 0) return sum;
    // Bernoulli numbers over factorials: B(2k) / (2k)!.
    const T weights[8] = {C(8.3333333333333333e-2), C(-1.3888888888888889e-3), C(3.3068783068783069e-5),
                          C(-8.2671957671957672e-7), C(2.0876756987868099e-8), C(-5.2841901386874932e-10),
                          C(1.3382536530684679e-11), C(-3.3896802963225829e-13)};
    const T r = 1 / q;
    T rising = s * r, correction = C(0.5);
#pragma unroll
    for (int k = 0; k < (DOUBLE ? 8 : 4); k++) {
        correction = fma(weights[k], rising, correction);
        rising *= (s + (2 * k + 1)) * r * (s + (2 * k + 2)) * r;
    }
    return sum + integral * fma(correction, r, 1 / (s - 1));
}

static T FN(zeta)(T s, T q) {
    if (s == 1) return INFINITY;
    if (!(s > 1) || isnan(q)) return NAN;
    if (q > 0) return FN(zeta_positive)(s, q);
    if (q == floor(q)) return INFINITY;
    if (s != floor(s)) return NAN;
    // The terms below zero mirror a difference of two sums above it.
    const T mirror = fmod(s, 2) == 1 ? -1 : 1;
    return FN(zeta_positive)(s, q - floor(q)) + mirror * FN(zeta_positive)(s, ceil(q) - q) -
           mirror * FN(zeta_positive)(s, 1 - q);
}

static T FN(polygamma)(T n, T x) {
    if (n < 0 || n != floor(n)) return NAN;
    if (n == 0) return FN(digamma)(x);
    T factorial = 1;
    for (T k = 2; k <= n && factorial < INFINITY; k += 1) factorial *= k;
    return (fmod(n, 2) == 0 ? -factorial : factorial) * FN(zeta)(n + 1, x);
}

// u - log(1 + u) for u = (x - a) / a, without the cancellation near zero.
static T FN(log_gap)(T a, T x) {
    const T u = (x - a) / a;
    if (fabs(u) > C(0.25)) return u - log(x / a);
    const T v = u / (2 + u);
    T series = 0;
    for (int k = 21; k >= 3; k -= 2) series = fma(series, v * v, C(1.0) / k);
    return v * (u - 2 * v * v * series);
}

// x^a e^-x / gamma(a + 1). For large a, Stirling's series cancels the large logarithms on paper.
static T FN(gamma_weight)(T a, T x) {
    if (a < 15) return exp(a * log(x) - x - lgamma(a + 1));
    const T s = 1 / (a * a);
    T stirling = fma(fma(C(1.0) / 1188, s, C(-1.0) / 1680), s, C(1.0) / 1260);
    stirling = fma(fma(stirling, s, C(-1.0) / 360), s, C(1.0) / 12) / a;
    return exp(-a * FN(log_gap)(a, x) - stirling) * rsqrt(2 * PI * a);
}

// The regularised incomplete gamma function: the lower one, or the upper one.
static T FN(incomplete_gamma)(T a, T x, bool upper) {
    if (x == 0 && !upper) return 0;
    if (!(a > 0 && x >= 0) || (isinf(a) && isinf(x))) return NAN;
    if (x == 0 || isinf(a)) return upper;
    if (isinf(x)) return !upper;
    if (a > (DOUBLE ? 100000 : 1000)) {
        // Temme's expansion, where the sums below would take thousands of terms.
        const T gap = FN(log_gap)(a, x), eta = copysign(sqrt(2 * gap), x - a), side = upper ? 1 : -1;
        const T decay = exp(-a * gap);
        if (decay == 0) return upper == (x < a);
        T series = fma(fma(C(-139.0) / 777600, eta, C(1.0) / 2835), eta, C(1.0) / 864);
        series = fma(fma(fma(series, eta, C(-2.0) / 135), eta, C(1.0) / 12), eta, C(-1.0) / 3);
        series += fma(fma(C(1.0) / 378, eta, C(-1.0) / 288), eta, C(-1.0) / 540) / a;
        return erfc(side * eta * sqrt(a / 2)) / 2 + side * decay * rsqrt(2 * PI * a) * series;
    }
    const T weight = FN(gamma_weight)(a, x);
    const int most_terms = 5000;
    if (x < a + 1) {
        T term = 1, sum = 1;
        for (int k = 1; k < most_terms && term > sum * (EPSILON / 4); k++) {
            term *= x / (a + k);
            sum += term;
        }
        const T lower = min(weight * sum, C(1.0));
        return upper ? 1 - lower : lower;
    }
    if (weight == 0) return !upper;
    // Legendre's continued fraction, by Lentz's method.
    T b = x + 1 - a, c = INFINITY, d = 1 / b, fraction = d;
    for (int k = 1; k < most_terms; k++) {
        const T numerator = k * (a - k);
        b += 2;
        d = 1 / fma(numerator, d, b);
        c = b + numerator / c;
        fraction *= c * d;
        if (fabs(c * d - 1) <= 2 * EPSILON) break;
    }
    return upper ? a * weight * fraction : 1 - a * weight * fraction;
}
