/* Enough of the shell's grammar to tell which programs a script runs, and to copy its commands. */
#pragma once

#include "base/buf.h"
#include "base/list.h"

struct shell_command {
	struct list words;   /* without their quotes; there is at least one */
	struct list written; /* the same words, as the script has them */
	bool expands;        /* it holds a variable or a substitution */
	bool redirects;
	bool piped;        /* into the next command */
	bool has_fallback; /* the next command runs if it fails */
};

struct shell_script {
	struct shell_command *commands;
	size_t count;
	/* Its commands can run apart: only && joins them, and none changes the shell's state. */
	bool separable;
};

#define auto_script auto_with(shell_release)

/* Adds the commands of `text`, whatever it holds. */
void shell_parse(const char *text, struct shell_script *script);

void shell_release(struct shell_script *script);

/*
 * The position of the word at which the command runs one of the `programs`, directly or through a
 * wrapper such as `cross-env` or `uv run`; or -1.
 */
int shell_find(const struct shell_command *command, const char *programs);

/* The word at that position, or "". */
const char *shell_word(const struct shell_command *command, int at);

/* Whether one of the words is among `choices`. */
bool shell_has(const struct shell_command *command, const char *choices);

/* Adds the words from `first` up to `end` as they were written, each after a space if need be. */
void shell_copy(struct buf *out, const struct shell_command *command, size_t first, size_t end);

/* The whole command as it was written. The caller frees it. */
char *shell_text(const struct shell_command *command);

/* Adds `text` as one word, after a space if need be. */
void shell_quote(struct buf *out, const char *text);

/* `choices`, here and above, are separated by spaces. */
bool word_in(const char *word, const char *choices);
