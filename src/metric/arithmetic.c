#include "metric/arithmetic.h"

#include <math.h>

static inline double unless_missing(double a, double b, double result)
{
    return isunordered(a, b) ? NAN : result;
}

static inline __attribute__((always_inline)) double apply(enum operation operation, double a, double b, double c)
{
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / (b == 0 ? NAN : b);
    case OP_LESS:
        return unless_missing(a, b, a < b);
    case OP_LESS_EQUAL:
        return unless_missing(a, b, a <= b);
    case OP_GREATER:
        return unless_missing(a, b, a > b);
    case OP_GREATER_EQUAL:
        return unless_missing(a, b, a >= b);
    case OP_EQUAL:
        return unless_missing(a, b, a == b);
    case OP_NOT_EQUAL:
        return unless_missing(a, b, a != b);
    case OP_MIN:
        return unless_missing(a, b, a < b ? a : b);
    case OP_MAX:
        return unless_missing(a, b, a > b ? a : b);
    case OP_KNOWN:
        return isnan(a) ? b : a;
    case OP_FLOOR:
        return floor(a);
    case OP_CEIL:
        return ceil(a);
    case OP_SQRT:
        return sqrt(a);
    case OP_CBRT:
        return cbrt(a);
    case OP_IF:
        return unless_missing(a, 0, a != 0 ? b : c);
    default: /* each() */
        return a;
    }
}

double arithmetic_apply(enum operation operation, double a, double b, double c)
{
    return apply(operation, a, b, c);
}

static inline __attribute__((always_inline)) void apply_to_all(enum operation operation, const double *a,
                                                               const double *b, const double *c, double *restrict out)
{
    for (size_t row = 0; row < BLOCK_ROWS; row++)
        out[row] = apply(operation, a[row], b[row], c[row]);
}

void arithmetic_apply_columns(enum operation operation, const double *a, const double *b, const double *c,
                              double *restrict out)
{
    /* With the operation a constant, the compiler makes a tight loop of each common one. */
#define APPLY_CONSTANT(constant)                                                                                       \
    case constant:                                                                                                     \
        apply_to_all(constant, a, b, c, out);                                                                          \
        break
    switch (operation) {
        APPLY_CONSTANT(OP_ADD);
        APPLY_CONSTANT(OP_SUBTRACT);
        APPLY_CONSTANT(OP_MULTIPLY);
        APPLY_CONSTANT(OP_DIVIDE);
        APPLY_CONSTANT(OP_LESS);
        APPLY_CONSTANT(OP_LESS_EQUAL);
        APPLY_CONSTANT(OP_GREATER);
        APPLY_CONSTANT(OP_GREATER_EQUAL);
        APPLY_CONSTANT(OP_EQUAL);
        APPLY_CONSTANT(OP_MIN);
        APPLY_CONSTANT(OP_MAX);
        APPLY_CONSTANT(OP_KNOWN);
        APPLY_CONSTANT(OP_IF);
        APPLY_CONSTANT(OP_EACH);
    default:
        apply_to_all(operation, a, b, c, out);
    }
}
