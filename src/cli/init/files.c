#include "init/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"
#include "base/utf8.h"

#define MAX_FILE ((size_t)64 << 20) /* lock files are large */
#define MAX_FILES 200000

static bool holds_own_files(const struct draft *draft, const char *name, const char *base)
{
	auto_free char *path = xasprintf("%s/%s", draft->dir, name);

	return (base[0] != '.' || streq(name, ".github")) && !streq(base, "node_modules") &&
	       !exists_in(path, "pyvenv.cfg") && !exists_in(path, "CACHEDIR.TAG");
}

/* `dir` is empty, or ends with a slash. Links to directories are not followed. */
static void list_directory(struct draft *draft, const char *dir, struct list *pending)
{
	auto_free char *path = xasprintf("%s/%s", draft->dir, dir);
	auto_free struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		auto_free struct dirent *entry = entries[i];
		auto_free char *name = xasprintf("%s%s", dir, entry->d_name);
		auto_free char *whole = xasprintf("%s%s", path, entry->d_name);
		struct stat status;

		if (lstat(whole, &status) < 0)
			continue;
		if (!S_ISDIR(status.st_mode))
			list_add(&draft->files, name);
		else if (holds_own_files(draft, name, entry->d_name))
			list_addf(pending, "%s/", name);
	}
}

void files_list(struct draft *draft)
{
	auto_list struct list dirs = { 0 };

	list_add(&dirs, "");
	for (size_t i = 0; i < dirs.len; i++) {
		if (draft->files.len > MAX_FILES) {
			draft_note(draft, "Only the %zu files nearest to the top were looked at.",
				   draft->files.len);
			draft_install_builds(draft, "not every file was looked at");
			return;
		}
		list_directory(draft, dirs.items[i], &dirs);
	}
}

bool files_has(const struct draft *draft, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", draft->dir, name);
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *files_first(const struct draft *draft, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (files_has(draft, names[i]))
			return names[i];
	return NULL;
}

char *files_read(struct draft *draft, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", draft->dir, name);
	auto_buf struct buf bytes = { 0 }, text = { 0 };
	const char *at;
	struct error err;

	if (!files_has(draft, name))
		return xstrdup("");
	if (read_file(path, &bytes, MAX_FILE, &err) < 0) {
		draft_note(draft, "%s was not read: %s.", name, err.message);
		return xstrdup("");
	}
	at = buf_text(&bytes);
	if (strlen(at) != bytes.len) {
		draft_note(draft, "%s was not read, as it holds NUL bytes; save it as UTF-8.",
			   name);
		return xstrdup("");
	}
	for (at += after_prefix(at, UTF8_BOM) ? strlen(UTF8_BOM) : 0; *at; at++)
		if (at[0] != '\r' || at[1] != '\n')
			buf_putc(&text, *at == '\r' ? '\n' : *at);
	return xstrdup(buf_text(&text));
}

static bool match(const char *text, const char *pattern, size_t count, regmatch_t *groups)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | (count ? 0 : REG_NOSUB)) != 0)
		abort();
	found = regexec(&compiled, text, count, groups, 0) == 0;
	regfree(&compiled);
	return found;
}

bool files_text_matches(const char *text, const char *pattern)
{
	return match(text, pattern, 0, NULL);
}

char *files_capture(const char *text, const char *pattern)
{
	regmatch_t groups[2];

	if (!match(text, pattern, COUNT(groups), groups))
		return NULL;
	return xstrndup(text + groups[1].rm_so, (size_t)(groups[1].rm_eo - groups[1].rm_so));
}

bool files_finds(struct draft *draft, const char *name, const char *pattern)
{
	auto_free char *text = files_read(draft, name);

	return files_text_matches(text, pattern);
}

bool files_glob_matches(const char *glob, const char *name)
{
	const char *slash = strchr(glob, '/') ? NULL : strrchr(name, '/');

	return fnmatch(glob, slash ? slash + 1 : name, 0) == 0;
}

const char *files_search(struct draft *draft, const char *globs, const char *pattern)
{
	auto_list struct list each = { 0 };

	list_split(&each, globs, " ");
	for (size_t i = 0; i < draft->files.len; i++) {
		const char *name = draft->files.items[i];

		for (size_t j = 0; j < each.len; j++)
			if (files_glob_matches(each.items[j], name) &&
			    (!pattern || files_finds(draft, name, pattern)))
				return name;
	}
	return NULL;
}

yaml_node_t *files_yaml(struct draft *draft, const char *name, struct yaml_file *file)
{
	auto_free char *text = files_read(draft, name);
	struct error err;

	buf_puts(&file->text, text);
	if (document_load(&file->document, name, &file->text, &err) == 0)
		return document_root(&file->document);
	draft_note(draft, "A file was not read: %s.", err.message);
	return NULL;
}

static const char *pair_key(struct yaml_file *file, const yaml_node_t *node, size_t index)
{
	return node_text(document_node(&file->document, node->data.mapping.pairs.start[index].key));
}

yaml_node_t *files_yaml_item(struct yaml_file *file, const yaml_node_t *node, size_t index)
{
	if (node && node->type == YAML_SEQUENCE_NODE &&
	    index < (size_t)(node->data.sequence.items.top - node->data.sequence.items.start))
		return document_node(&file->document, node->data.sequence.items.start[index]);
	if (node && node->type == YAML_MAPPING_NODE &&
	    index < (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start))
		return document_node(&file->document, node->data.mapping.pairs.start[index].value);
	return NULL;
}

yaml_node_t *files_yaml_member(struct yaml_file *file, const yaml_node_t *node, const char *key)
{
	yaml_node_t *value;

	if (!node || node->type != YAML_MAPPING_NODE)
		return NULL;
	for (size_t i = 0; (value = files_yaml_item(file, node, i)); i++)
		if (streq(pair_key(file, node, i), key))
			return value;
	return NULL;
}

const char *files_yaml_text(struct yaml_file *file, const yaml_node_t *node, const char *key)
{
	const yaml_node_t *value = files_yaml_member(file, node, key);

	return value ? node_text(value) : NULL;
}

void files_yaml_names(struct yaml_file *file, const yaml_node_t *node, struct list *names)
{
	const yaml_node_t *item;

	if (node && node_text(node))
		list_add(names, node_text(node));
	for (size_t i = 0; node && (item = files_yaml_item(file, node, i)); i++) {
		const char *name =
			node->type == YAML_MAPPING_NODE ? pair_key(file, node, i) : node_text(item);

		if (name)
			list_add(names, name);
	}
}

void files_yaml_release(struct yaml_file *file)
{
	document_release(&file->document);
	buf_release(&file->text);
}
