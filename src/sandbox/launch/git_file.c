#include "launch/git_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/lines.h"
#include "base/text.h"

#define MAX_FILE ((size_t)1 << 20)
#define BLANKS " \t\r"

bool git_file_read(const char *dir, const char *name, struct buf *text)
{
	auto_free char *path = xasprintf("%s/%s", dir, name);
	auto_close int fd = -1;
	struct stat status;
	struct error unread;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd >= 0 && read_all(fd, text, MAX_FILE, &unread) == 0;
}

char *git_file_line(const char *dir, const char *name)
{
	auto_buf struct buf text = { 0 };

	if (!git_file_read(dir, name, &text))
		return NULL;
	buf_trim_end(&text, "\r\n");
	return xstrdup(buf_text(&text));
}

/* Reads what follows an "=", and returns where that ends. */
static const char *read_value(const char *at, struct buf *value)
{
	size_t kept = 0; /* blanks at the end count only in quotes */
	bool quoted = false;

	for (at += strspn(at, BLANKS); *at && *at != '\n'; at++) {
		if (!quoted && (*at == '#' || *at == ';'))
			break;
		if (*at == '"') {
			quoted = !quoted;
		} else if (*at == '\\' && at[1]) {
			at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
			if (*at != '\n')
				buf_putc(value, *at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
		} else {
			buf_putc(value, *at);
			if (!quoted && strchr(BLANKS, *at))
				continue;
		}
		kept = value->len;
	}
	if (kept < value->len)
		buf_resize(value, kept);
	return at;
}

/* Returns what follows a section's header, whose subsection may hold a "]". */
static const char *skip_header(const char *at)
{
	for (bool quoted = false; *at && *at != '\n' && (quoted || *at != ']'); at++) {
		quoted ^= *at == '"';
		at += *at == '\\' && at[1];
	}
	return at + (*at == ']');
}

void git_config_values(const char *text, const char *section, const char *key, struct list *values)
{
	size_t section_len = strlen(section);
	bool in_section = false;

	take_prefix(&text, "\xef\xbb\xbf");
	while (*(text += strspn(text, BLANKS "\n"))) {
		auto_buf struct buf value = { 0 };
		size_t len = strspn(text, ALPHANUMERIC "-");
		bool wanted = in_section && len == strlen(key) && !strncasecmp(text, key, len);

		if (*text == '[') {
			in_section = !strncasecmp(text + 1, section, section_len) &&
				     (ends_with(section, " ") || text[1 + section_len] == ']');
			text = skip_header(text);
			continue;
		}
		text += len + strspn(text + len, BLANKS);
		if (*text == '=') {
			text = read_value(text + 1, &value);
			if (wanted)
				list_add(values, buf_text(&value));
		}
		text += strcspn(text, "\n");
	}
}
