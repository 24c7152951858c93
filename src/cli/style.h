/* Colour, for a terminal whose user has not declined it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum style {
	STYLE_PLAIN, /* ends any other */
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_RED,
	STYLE_GREEN,
	STYLE_YELLOW,
};

/* Whether `out` is a terminal that can redraw a line. */
bool is_terminal(FILE *out);

bool has_colour(FILE *out);

/* What to write to `out` to begin a style. It is empty if there should be no colour. */
const char *style(FILE *out, enum style which);

void print_styled(FILE *out, enum style which, const char *text);
