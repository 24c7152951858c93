/* Choices that look random, and are the same on every machine for the same seed. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

static inline void pick_seed(unsigned seed)
{
	srand48(seed);
}

/* A number below `count`, or 0 if that is 0. */
static inline size_t pick(size_t count)
{
	return (size_t)(drand48() * (double)count);
}
