/* How many standard errors a mean may be off. @alpha is the chance that it is off by more. */
#pragma once

/* If the standard error is known: the normal distribution. */
double critical_z(double alpha);

/* If it is estimated with so many degrees of @freedom: Student's t. Infinite with none. */
double critical_t(double alpha, double freedom);

/*
 * The same if one looks after every value, and stops when one likes: @alpha is
 * the chance that the mean is ever off by more. Infinite for the first few values.
 */
double critical_t_sequential(double alpha, double freedom);
