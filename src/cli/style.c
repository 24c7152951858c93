#include "cli/style.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"

bool is_terminal(FILE *out)
{
	return isatty(fileno(out)) && !streq(environment("TERM"), "dumb");
}

bool has_colour(FILE *out)
{
	return is_terminal(out) && !environment("NO_COLOR");
}

const char *style(FILE *out, enum style which)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m", [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
	};

	return has_colour(out) ? codes[which] : "";
}

void print_styled(FILE *out, enum style which, const char *text)
{
	fprintf(out, "%s%s%s", style(out, which), text, style(out, STYLE_PLAIN));
}
