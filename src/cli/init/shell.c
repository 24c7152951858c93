#include "init/shell.h"

#include <string.h>

#include "base/text.h"
#include "job/names.h"

#define WORD_ENDS " \t\r\n;&|()"

/* Commands that mean nothing without their neighbours. */
#define STATEFUL                                                                                   \
	"cd pushd export unset set . source eval exec exit trap if for while until case { !"

/* Programs that run another, which is named among their arguments. */
#define WRAPPERS                                                                                    \
	"env sudo time timeout xvfb-run if then do cross-env dotenv nyc c8 istanbul npx pnpm yarn " \
	"uv uvx pipx poetry pdm pipenv hatch coverage bundle"

/* A wrapper's flags whose value may look like a program's name. */
#define VALUED_FLAGS "--group --only-group --with --extra --from --package --exclude --require -e"

/* After these, a program's name is only an argument. */
#define NOT_WRAPPERS "install uninstall add remove i tox nox pre-commit make invoke rake"

bool word_in(const char *word, const char *choices)
{
	size_t len = strlen(word);

	while (*choices) {
		size_t choice = strcspn(choices, " ");

		if (choice == len && strncmp(choices, word, len) == 0)
			return true;
		choices += choice + (choices[choice] == ' ');
	}
	return false;
}

/* The length of the $(…), ${…} or `…` at `text`. */
static size_t substitution_length(const char *text)
{
	size_t len = 1;
	int depth = 0;

	if (text[0] == '`') {
		len += strcspn(text + 1, "`");
		return len + (text[len] == '`');
	}
	if (text[1] != '(' && text[1] != '{')
		return 1;
	do {
		depth += (text[len] == '(' || text[len] == '{') -
			 (text[len] == ')' || text[len] == '}');
		len++;
	} while (depth && text[len]);
	return len;
}

/* Adds the word at `text` to the command, and returns what follows it. */
static const char *read_word(const char *text, struct shell_command *command)
{
	auto_buf struct buf word = { 0 };
	const char *at = text;
	char quote = 0;

	while (*at && (quote || !strchr(WORD_ENDS, *at))) {
		size_t len = 1;

		if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else if (quote != '\'' && *at == '\\' && at[1]) {
			len = 2;
			buf_add(&word, at + 1, at[1] != '\n');
		} else if (quote != '\'' && (*at == '$' || *at == '`')) {
			len = substitution_length(at);
			buf_add(&word, at, len);
			command->expands = true;
		} else {
			if (!quote && (*at == '<' || *at == '>')) {
				len += at[1] == '&';
				command->redirects = true;
			}
			buf_add(&word, at, len);
		}
		at += len;
	}
	/* GitHub fills in its own expressions, whatever the quotes. */
	command->expands |= strstr(buf_text(&word), "${{") != NULL;
	list_add(&command->words, buf_text(&word));
	list_addf(&command->written, "%.*s", (int)(at - text), text);
	return at;
}

/* The position of the first word that does not set a variable. */
static int first_program(const struct shell_command *command)
{
	int at = 0;

	while (is_assignment(shell_word(command, at)))
		at++;
	return at;
}

void shell_parse(const char *text, struct shell_script *script)
{
	struct shell_command *command = NULL;
	size_t first = script->count;

	script->separable = true;
	while (*text) {
		if (strchr(" \t\r", *text)) {
			text++;
		} else if (after_prefix(text, "\\\n")) {
			text += 2;
		} else if (*text == '#') {
			text += strcspn(text, "\n");
		} else if (after_prefix(text, "&&") || after_prefix(text, "||")) {
			script->separable &= *text == '&';
			if (command)
				command->has_fallback = *text == '|';
			command = NULL;
			text += 2;
		} else if (*text == '|' && command) {
			command->piped = true;
			command = NULL;
			text++;
		} else if (strchr(WORD_ENDS, *text)) {
			script->separable = false;
			command = NULL;
			text++;
		} else {
			if (!command)
				command = append(script->commands, script->count);
			text = read_word(text, command);
		}
	}
	for (size_t i = first; i < script->count; i++) {
		const char *program =
			shell_word(&script->commands[i], first_program(&script->commands[i]));

		script->separable &= program[0] && !word_in(program, STATEFUL);
	}
}

void shell_release(struct shell_script *script)
{
	for (size_t i = 0; i < script->count; i++) {
		list_release(&script->commands[i].words);
		list_release(&script->commands[i].written);
	}
	free(script->commands);
	*script = (struct shell_script){ 0 };
}

const char *shell_word(const struct shell_command *command, int at)
{
	return at >= 0 && (size_t)at < command->words.len ? command->words.items[at] : "";
}

/* A program may be given by its path, as a script, or with a version for npx to get. */
static bool names_program(const char *word, const char *programs)
{
	const char *slash = strrchr(word, '/'), *base = slash ? slash + 1 : word;
	auto_free char *name = xstrndup(base, strcspn(base, "@"));

	if (word[0] == '-')
		return false;
	if (strstr(word, "node_modules/"))
		name[strcspn(name, ".")] = '\0';
	return word_in(name, programs);
}

int shell_find(const struct shell_command *command, const char *programs)
{
	int first = first_program(command);
	const char *wrapper = shell_word(command, first);
	bool wraps = names_program(wrapper, WRAPPERS);

	if (names_program(wrapper, programs))
		return first;
	for (int at = first + 1; (size_t)at < command->words.len; at++) {
		const char *word = shell_word(command, at), *before = shell_word(command, at - 1);
		bool is_module = streq(before, "-m") && names_program(wrapper, "python python3");
		bool is_script = streq(wrapper, "node") && strstr(word, "node_modules/");

		if (word_in(before, VALUED_FLAGS) || !(wraps || is_module || is_script))
			continue;
		if (names_program(word, programs))
			return at;
		if (word_in(word, NOT_WRAPPERS))
			break;
		wraps |= names_program(word, WRAPPERS);
	}
	return -1;
}

bool shell_has(const struct shell_command *command, const char *choices)
{
	for (size_t i = 0; i < command->words.len; i++)
		if (word_in(command->words.items[i], choices))
			return true;
	return false;
}

static void separate(struct buf *out)
{
	if (out->len && !strchr(" \n", out->data[out->len - 1]))
		buf_putc(out, ' ');
}

void shell_copy(struct buf *out, const struct shell_command *command, size_t first, size_t end)
{
	for (size_t i = first; i < end && i < command->written.len; i++) {
		separate(out);
		buf_puts(out, command->written.items[i]);
	}
}

char *shell_text(const struct shell_command *command)
{
	return list_join(&command->written, " ");
}

void shell_quote(struct buf *out, const char *text)
{
	separate(out);
	if (made_of(text, ALPHANUMERIC "-_./:=@,+")) {
		buf_puts(out, text);
		return;
	}
	buf_putc(out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buf_puts(out, "'\\''");
		else
			buf_putc(out, *text);
	}
	buf_putc(out, '\'');
}
