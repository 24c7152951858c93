/* Finds the reports in a file or a stream, and hands each to the reader of its format. */
#include "base/lines.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "reports/reader.h"
#include "reports/xml.h"

#define MAX_DOCUMENTS 10000

static void (*const line_readers[])(struct test_report *, const struct lines *) = {
	tap_read,
};

/* Reads the XML document that the input starts with, if it does. */
static enum xml_outcome read_leading_xml(struct test_report *report, const struct buf *input,
					 size_t *used)
{
	struct test_report before = *report;
	enum xml_outcome outcome = xml_read(report, buf_text(input), input->len, used);
	auto_buf struct buf masked = { 0 };

	if (outcome != XML_IS_DAMAGED)
		return outcome;
	buf_add(&masked, input->data, input->len);
	if (!xml_mask_controls(&masked))
		return outcome;
	report_restore(report, &before);
	if (xml_read(report, masked.data, masked.len, used) == XML_IS_READ)
		return XML_IS_READ;
	report_set_problem(report, NOT_WELL_FORMED);
	return XML_IS_DAMAGED;
}

/* Where a report in XML starts in the line, or NULL. */
static const char *find_xml(const char *line, size_t len)
{
	static const char mocha[] = "<testsuite name=\"Mocha Tests\"";
	const char *start = line;

	if (after_prefix(line, "<?xml ") && (start = memchr(line, '>', len)))
		start++;
	if (start && xml_starts_report(start))
		return start;
	/* Mocha's follows what the tests printed, which may lack a last newline. */
	return memmem(line, len, mocha, strlen(mocha));
}

/* Reads the XML reports that lie among other text, and blanks them out. */
static void take_xml(struct test_report *report, struct buf *text)
{
	auto_buf struct buf masked = { 0 };
	int count = 0;

	for (size_t at = 0, len; at < text->len; at += len + 1) {
		const char *start = find_xml(text->data + at, len = strcspn(text->data + at, "\n"));

		if (!start)
			continue;
		if (++count > MAX_DOCUMENTS) {
			report_set_problem(report, TOO_MANY_TESTS);
			return;
		}
		if (masked.len == 0) {
			buf_add(&masked, text->data, text->len);
			xml_mask_controls(&masked);
		}
		at = (size_t)(start - text->data);
		if (xml_read(report, masked.data + at, masked.len - at, &len) != XML_IS_READ) {
			report_set_problem(report, NOT_WELL_FORMED);
			buf_resize(text, at);
			return;
		}
		memset(text->data + at, ' ', len);
		text->data[at + --len] = '\n';
	}
}

static void read_text(struct test_report *report, const char *data, size_t len)
{
	auto_buf struct buf text = { 0 };
	size_t skipped = after_prefix(data, UTF8_BOM) ? strlen(UTF8_BOM) : 0;

	terminal_strip(&text, data + skipped, len - skipped);
	if (text.len == 0)
		return;
	take_xml(report, &text);
	for (char *end = text.data; (end = strchr(end, '\n'));)
		*end++ = '\0';
	for (size_t i = 0; i < COUNT(line_readers); i++)
		line_readers[i](report, &(struct lines){ text.data, text.data + text.len });
}

static void read_input(struct test_report *report, const struct buf *input, bool is_file)
{
	bool found = report->found;
	size_t used = 0;
	enum xml_outcome outcome;

	report->found = false;
	outcome = read_leading_xml(report, input, &used);
	if (outcome != XML_IS_DAMAGED && (outcome != XML_IS_FOREIGN || !is_file))
		read_text(report, buf_text(input) + used, input->len - used);
	report->found |= found;
}

void test_report_add_file(struct test_report *report, const struct buf *file)
{
	read_input(report, file, true);
}

void test_report_add_output(struct test_report *report, const struct buf *stream)
{
	read_input(report, stream, false);
}
