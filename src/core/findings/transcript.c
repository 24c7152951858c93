#include "findings/transcript.h"

#include <string.h>

#include "base/buf.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"
#include "findings/excerpt.h"

#define MAX_LINE 4000
#define MAX_DEPTH 32
#define MAX_REMEMBERED 200

struct pair {
	const char *key, *dir;
};

/* The last MAX_REMEMBERED that were added. */
struct pairs {
	struct pair items[MAX_REMEMBERED];
	size_t added;
};

struct reader {
	struct transcript *transcript;
	const char *entered[MAX_DEPTH]; /* the directories that make is in */
	size_t depth;
	const char *dir, *workspace; /* of the script that npm or its like last announced */
	const char *npm_path;
	struct pairs makes;      /* by a name such as "make[1]" */
	struct pairs workspaces; /* by a package's name */
	struct pairs prefixes;   /* by what pnpm puts before a script's lines */
	struct pairs ava_titles; /* of failed tests, with no directories */
};

size_t indent_of(const char *text)
{
	return (size_t)(skip_blanks(text) - text);
}

static char *keep(struct transcript *transcript, const char *text, size_t len)
{
	auto_free char *copy = xstrndup(text, len);

	list_add(&transcript->strings, copy);
	return transcript->strings.items[transcript->strings.len - 1];
}

static void remember(struct pairs *pairs, const char *key, const char *dir)
{
	pairs->items[pairs->added++ % MAX_REMEMBERED] = (struct pair){ key, dir };
}

/* The newest whose key starts with the `len` bytes of `text`; with `whole`, whose key is them. */
static const struct pair *recall(const struct pairs *pairs, const char *text, size_t len,
				 bool whole)
{
	for (size_t back = 1; back <= pairs->added && back <= MAX_REMEMBERED; back++) {
		const struct pair *pair = &pairs->items[(pairs->added - back) % MAX_REMEMBERED];

		if (strncmp(pair->key, text, len) == 0 &&
		    (!pair->key[len] || (!whole && pair->key[len] == ' ')))
			return pair;
	}
	return NULL;
}

static void add_dir(struct list *dirs, const char *dir)
{
	if (list_has(dirs, dir))
		return;
	if (dirs->len == TRANSCRIPT_MAX_DIRS) {
		free(dirs->items[0]);
		memmove(dirs->items, dirs->items + 1, dirs->len-- * sizeof(*dirs->items));
	}
	list_add(dirs, dir);
}

/* "make[1]: Entering directory '/a'", and the same for leaving it or from ninja. */
static void read_entering(struct reader *reader, const char *text)
{
	const char *quoted = strstr(text, " directory ") + strlen(" directory "), *dir;

	if (strstr(text, ": Leaving ")) {
		reader->depth -= reader->depth > 0;
		return;
	}
	if (strlen(quoted) < 3)
		return;
	dir = keep(reader->transcript, quoted + 1, strlen(quoted) - 2);
	add_dir(&reader->transcript->dirs, dir);
	remember(&reader->makes, keep(reader->transcript, text, strcspn(text, ":")), dir);
	/* ninja never says that it has left. */
	if (after_prefix(text, "ninja"))
		reader->dir = dir;
	else if (reader->depth < MAX_DEPTH)
		reader->entered[reader->depth++] = dir;
}

/* Of "NAME@VERSION", where the name may start with "@". */
static const char *package_name(struct transcript *transcript, const char *text)
{
	return keep(transcript, text, *text ? 1 + strcspn(text + 1, "@") : 0);
}

static void read_directory(struct reader *reader, const char *text)
{
	struct transcript *transcript = reader->transcript;
	const char *path = strstr(text, " /");

	if (FITS(text, "*: Entering directory *", "*: Leaving directory *")) {
		read_entering(reader, text);
	} else if (take_prefix(&text, "npm error workspace ")) {
		remember(&reader->workspaces, package_name(transcript, text), reader->npm_path);
	} else if (FITS(text, "npm *", "Directory: *")) {
		reader->npm_path = path + 1;
		add_dir(&transcript->dirs, path + 1);
		add_dir(&transcript->failed_dirs, path + 1);
	} else if (!after_prefix(text, "FAIL")) {
		if (take_prefix(&text, "> "))
			reader->workspace = package_name(transcript, text);
		reader->dir = path ? path + 1 : NULL;
		if (path)
			add_dir(&transcript->dirs, path + 1);
	}
}

/* pnpm writes "DIR SCRIPT: " before each line, Yarn "[NAME]: " and Turborepo "NAME:SCRIPT: ". */
static void take_runner_prefix(struct reader *reader, struct line *line)
{
	const char *text = line->text, *space = text + strcspn(text, " ");
	size_t len = (size_t)(space - text),
	       second = *space ? len + 1 + strcspn(space + 1, " :$") : len;
	const struct pair *known;

	if (!len)
		return;
	if (after_prefix(text + second, "$ ")) {
		remember(&reader->prefixes, keep(reader->transcript, text, second),
			 keep(reader->transcript, text, len));
	} else if (text[second] == ':' && (known = recall(&reader->prefixes, text, second, true))) {
		line->dir = known->dir;
		line->text += second + 1 + (text[second + 1] == ' ');
	} else if (space[-1] == ':' && (*text == '@' || (*text == '[' && space[-2] == ']'))) {
		text += *text == '[';
		line->workspace = keep(reader->transcript, text, strcspn(text, "]:"));
		line->text = space + (*space == ' ');
	}
}

/* ava lists the failed tests, and later gives each one's details under its title alone. */
static bool is_ava_title(struct reader *reader, const struct line *line)
{
	const char *text = skip_blanks(line->text);

	if (take_prefix(&text, "✘ [fail]: "))
		remember(&reader->ava_titles, text, NULL);
	return indent_of(line->text) == 2 && recall(&reader->ava_titles, text, strlen(text), false);
}

static void read_line(struct reader *reader, struct line *line)
{
	const struct pair *make;

	if (streq(line->text, EXCERPT_NEXT_STREAM)) {
		reader->depth = 0;
		reader->dir = reader->workspace = NULL;
	}
	if (streq(line->text, EXCERPT_NEXT_STREAM) || streq(line->text, EXCERPT_GAP)) {
		*line = (struct line){ "", LINE_SUMMARY };
		return;
	}
	take_runner_prefix(reader, line);
	line->kind = is_ava_title(reader, line) ? LINE_FAILED_TEST : line_kind(line->text);
	if (line->kind == LINE_DIRECTORY)
		read_directory(reader, skip_blanks(line->text));
	if (strstr(line->text, ": *** ") &&
	    (make = recall(&reader->makes, line->text, strcspn(line->text, ":"), true))) {
		/* The innermost make fails first; those above it only pass that on. */
		if (!reader->transcript->failed_dirs.len)
			add_dir(&reader->transcript->failed_dirs, make->dir);
	}
	if (!line->dir && !line->workspace) {
		line->dir = reader->dir || !reader->depth ? reader->dir
							  : reader->entered[reader->depth - 1];
		line->workspace = reader->workspace;
	}
}

/*
 * Go names a package after its tests' output, and npm a workspace's directory after its script's.
 */
static void read_backwards(struct reader *reader)
{
	struct transcript *transcript = reader->transcript;
	const char *package = NULL;

	for (size_t i = transcript->count; i-- > 0;) {
		struct line *line = &transcript->lines[i];
		const char *text = line->text;
		const struct pair *known;

		if (take_prefix(&text, "FAIL\t") || take_prefix(&text, "ok  \t"))
			package = keep(transcript, text, strcspn(text, " \t"));
		line->go_package = package;
		if (!line->dir && line->workspace &&
		    (known = recall(&reader->workspaces, line->workspace, strlen(line->workspace),
				    true)))
			line->dir = known->dir;
	}
}

void transcript_read(struct transcript *transcript, const char *excerpt)
{
	struct reader reader = { transcript };

	for (const char *at = excerpt; at && *at;) {
		size_t whole = strcspn(at, "\n");
		size_t len = whole > MAX_LINE ? utf8_whole_end(at, MAX_LINE) : whole;
		struct line *line = append(transcript->lines, transcript->count);

		while (len && strchr(" \t\r", at[len - 1]))
			len--;
		line->text = keep(transcript, at, len);
		read_line(&reader, line);
		at += whole + (at[whole] == '\n');
	}
	read_backwards(&reader);
}

void transcript_release(struct transcript *transcript)
{
	free(transcript->lines);
	list_release(&transcript->dirs);
	list_release(&transcript->failed_dirs);
	list_release(&transcript->strings);
	*transcript = (struct transcript){ 0 };
}
