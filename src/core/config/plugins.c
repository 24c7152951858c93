#include "config/plugins.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"

#define MAX_NAME 32

static const char *const ours[] = { "actions", "namespace", "wasm", "docker", "e2b" };

struct entry {
	char *command;
	struct list args;
};

static const struct setting entry_settings[] = {
	{ "command", SETTING_PATH, offsetof(struct entry, command) },
	{ "args", SETTING_LIST, offsetof(struct entry, args) },
	{ NULL },
};

static void entry_release(struct entry *entry)
{
	schema_release(entry_settings, entry);
}

static int read_entry(struct document *document, yaml_node_t *key, yaml_node_t *value,
		      void *plugins, struct error *err)
{
	const char *name = node_text(key);
	auto_free char *path = xasprintf("plugins.%.64s", name);
	auto_with(entry_release) struct entry entry = { 0 };

	if (!made_of(name, LOWERCASE DIGITS "-_") || strlen(name) > MAX_NAME)
		return document_error(document, key, err,
				      "'%s' needs a name of at most %d of a-z, 0-9, - and _", path,
				      MAX_NAME);
	if (name_index(name, ours, COUNT(ours)) >= 0)
		return document_error(document, key, err,
				      "'%s' is a built-in provider; give the plug-in another name",
				      name);
	if (schema_read(document, value, path, entry_settings, &entry, err) < 0)
		return -1;
	if (!entry.command)
		return document_error(document, key, err, "'%s' needs a 'command'", path);
	list_addf(plugins, "%s=%s", name, entry.command);
	for (size_t i = 0; i < entry.args.len; i++)
		list_addf(plugins, "%s=%s", name, entry.args.items[i]);
	return 0;
}

int plugins_read(struct document *document, yaml_node_t *node, void *member, struct error *err)
{
	list_release(member);
	return schema_each(document, node, "plugins", read_entry, member, err);
}

json_t *plugins_show(const void *member)
{
	const struct list *words = member;
	json_t *json = json_object();

	for (size_t i = 0; i < words->len; i++) {
		auto_free char *name = pair_name(words->items[i]);
		char *word = words->items[i] + strlen(name) + 1;
		json_t *entry = json_object_get(json, name);

		if (entry)
			json_array_append_new(json_at(entry, "args"), json_from_text(word));
		else if (name_index(name, ours, COUNT(ours)) < 0)
			json_put(json, name, schema_show(entry_settings, &(struct entry){ word }));
	}
	return json;
}
