/* Adds the App to the configuration as text, so that its comments and layout stay. */
#include "setup/setup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "config/document.h"

#define POLL_INTERVAL "30s"

/* Where a new key can go: at the end, or before the first key of `group` and indented like it. */
struct spot {
	size_t at, indent;
	bool has_group;
};

static size_t start_of_line(const struct buf *text, size_t line)
{
	const char *at = buf_text(text), *end;

	for (; line && (end = strchr(at, '\n')); line--)
		at = end + 1;
	return (size_t)(at - buf_text(text));
}

static struct spot find_spot(const struct buf *text, const char *group)
{
	auto_document struct document document = { 0 };
	struct spot end = { text->len, group ? 2 : 0 };
	const yaml_node_t *root;
	struct error err;

	if (!group || document_load(&document, "", text, &err) < 0 ||
	    !(root = document_root(&document)) || root->type != YAML_MAPPING_NODE)
		return end;
	for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
	     pair < root->data.mapping.pairs.top; pair++) {
		const yaml_node_t *key = document_node(&document, pair->key),
				  *value = document_node(&document, pair->value);

		if (!streq(node_text(key), group))
			continue;
		if (value->type != YAML_MAPPING_NODE)
			return (struct spot){ start_of_line(text, key->start_mark.line + 1), 2,
					      true };
		return (struct spot){ start_of_line(text, key->start_mark.line + 1),
				      value->start_mark.column, true };
	}
	return end;
}

/* A JSON string is a YAML one too. */
static void add_setting(struct buf *text, const char *group, const char *key, const char *value)
{
	const char *eol = strstr(buf_text(text), "\r\n") ? "\r\n" : "\n";
	auto_json json_t *string = json_from_text(value);
	auto_free char *quoted = json_dumps(string, JSON_ENCODE_ANY);
	auto_buf struct buf all = { 0 };
	struct spot spot;

	if (text->len && !ends_with(text->data, "\n"))
		buf_puts(text, eol);
	spot = find_spot(text, group);
	buf_add(&all, buf_text(text), spot.at);
	if (group && !spot.has_group)
		buf_printf(&all, "%s:%s", group, eol);
	buf_printf(&all, "%*s%s: %s%s%s", (int)spot.indent, "", key, quoted, eol,
		   buf_text(text) + spot.at);
	buf_release(text);
	buf_add(text, all.data, all.len);
}

/* Each is inserted at the top of its group, so they are added in reverse order. */
static void add_settings(const struct setup *setup, struct buf *text)
{
	const struct config *old = &setup->config;

	if (setup->public_url && !streq(setup->public_url, old->public_url))
		add_setting(text, NULL, "public_url", setup->public_url);
	if (setup->poll && !old->github.poll_interval)
		add_setting(text, "github", "poll_interval", POLL_INTERVAL);
	if (!streq(setup->api_url, old->github.api_url))
		add_setting(text, "github", "api_url", setup->api_url);
	if (!setup->poll && !streq(setup->secret_file, old->github.webhook_secret_file))
		add_setting(text, "github", "webhook_secret_file", setup->secret_file);
	add_setting(text, "github", "private_key_file", setup->key_file);
	add_setting(text, "github", "app_id", number_text(json_number_at(setup->app, "id")).text);
	if (setup->dispatch && !streq(old->actions.mode, "dispatch"))
		add_setting(text, "actions", "mode", "dispatch");
}

/* The draft takes the file's place only if it loads. It names secrets but holds none. */
static int try_draft(int fd, const char *draft, const char *path, const struct buf *text,
		     struct error *err)
{
	auto_config struct config config = { 0 };
	struct stat old = { .st_mode = 0644, .st_uid = (uid_t)-1, .st_gid = (gid_t)-1 };

	if (stat(path, &old) == 0 && (!S_ISREG(old.st_mode) || access(path, W_OK) < 0))
		return error_set(err, ERR_USAGE, "it is not a file that can be written");
	if (write_all(fd, text->data, text->len, err) < 0)
		return -1;
	if (config_load(draft, &config, err) < 0)
		return error_set(
			err, ERR_USAGE,
			"it has one of the keys already, or is not laid out a key to a line");
	if (fchown(fd, old.st_uid, old.st_gid) < 0 || fchmod(fd, old.st_mode & 0777) < 0 ||
	    fsync(fd) < 0 || rename(draft, path) < 0)
		return error_sys(err, "it cannot be replaced");
	return 0;
}

static int update(const struct setup *setup, struct error *err)
{
	auto_free char *real = realpath(setup->file, NULL);
	const char *path = real ? real : setup->file;
	auto_free char *draft = xasprintf("%s.XXXXXX", path);
	auto_buf struct buf text = { 0 };
	auto_close int fd = -1;

	if (read_file(path, &text, 1 << 20, err) < 0 && !error_is(err, ERR_NO_SUCH_FILE))
		return -1;
	add_settings(setup, &text);
	if ((fd = mkostemp(draft, O_CLOEXEC)) < 0)
		return error_sys(err, "nothing can be written beside it");
	if (try_draft(fd, draft, path, &text, err) == 0)
		return 0;
	unlink(draft);
	return -1;
}

bool setup_configure(const struct setup *setup)
{
	auto_buf struct buf settings = { 0 };
	struct error err;

	if (update(setup, &err) == 0) {
		printf("Added the App to %s\n", setup->file);
		return true;
	}
	add_settings(setup, &settings);
	printf("\n%s is unchanged, as %s. Give it these settings:\n\n%s\n", setup->file,
	       err.message, settings.data);
	return false;
}
