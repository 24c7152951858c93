#include "job/names.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"

static bool is_repo_part(const char *text)
{
	return made_of(text, ALPHANUMERIC "-_.") && strlen(text) <= 100 && !streq(text, ".") &&
	       !streq(text, "..");
}

bool is_repo_name(const char *text)
{
	const char *slash = text ? strchr(text, '/') : NULL;
	auto_free char *owner = slash ? xstrndup(text, (size_t)(slash - text)) : NULL;

	return slash && is_repo_part(owner) && is_repo_part(slash + 1);
}

bool is_ref_name(const char *text)
{
	if (!text || !text[0] || strchr("-/.", text[0]) || strlen(text) > 255 ||
	    strstr(text, "..") || strstr(text, "/.") || strstr(text, "//") || strstr(text, "@{") ||
	    ends_with(text, "/"))
		return false;
	for (; *text; text++)
		if ((unsigned char)*text <= ' ' || strchr("\x7f~^:?*[\\", *text))
			return false;
	return true;
}

bool is_commit_id(const char *text)
{
	return text && strlen(text) == 40 && made_of(text, HEX_DIGITS);
}

bool is_task_name(const char *text)
{
	return text && strlen(text) <= 64 && strspn(text, ALPHANUMERIC) &&
	       made_of(text, ALPHANUMERIC "-_.:");
}

bool is_assignment(const char *text)
{
	size_t len = text ? strspn(text, ALPHANUMERIC "_") : 0;

	return len && text[len] == '=' && !strspn(text, DIGITS);
}

bool is_relative_path(const char *text)
{
	auto_list struct list parts = { 0 };

	if (!text || !text[0] || text[0] == '/')
		return false;
	list_split(&parts, text, "/");
	return !list_has(&parts, "..");
}
